package grammar

import (
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/document"
)

// Known is what other parts of perfrig offer. Nil checks nothing.
type Known struct {
	Captures, Knobs, Metrics []string
	CheckCapture             func(name string, options map[string]any) error
	CheckKnob                func(name, value string) error
}

// Preset is the knob that `host: NAME` stands for.
const Preset = "preset"

// Knobs returns the entries of a host key, where a bare word is a preset.
func Knobs(host *document.Node) []document.Entry {
	if host.Is(document.Scalar) {
		return []document.Entry{{At: host.At, Name: Preset, Value: host}}
	}
	return host.Pairs()
}

// KnobValue returns the value of a knob in either of its forms.
func KnobValue(knob *document.Node) *document.Node {
	if knob.Is(document.Map) {
		return knob.Get("value")
	}
	return knob
}

func knownKnobs(c *Checker, _ string, n *document.Node) {
	for _, knob := range Knobs(n) {
		value := KnobValue(knob.Value)
		switch {
		case knob.Name != Preset && c.known.Knobs != nil && !slices.Contains(c.known.Knobs, knob.Name):
			c.problems.Addf(knob.At, "unknown knob %q%s", knob.Name, suggest.Hint(knob.Name, c.known.Knobs))
		case c.known.CheckKnob != nil && value != nil && (c.filled || !isOpen(value)):
			if err := c.known.CheckKnob(knob.Name, value.Text); err != nil {
				c.problems.Addf(knob.At, "%v", err)
			}
		}
	}
}

// CaptureOf reads a capture in either of its forms.
func CaptureOf(n *document.Node) resolved.Capture {
	if len(n.Entries) == 0 {
		return resolved.Capture{Name: n.Text}
	}
	options, _ := n.Entries[0].Value.JSON().(map[string]any)
	return resolved.Capture{Name: n.Entries[0].Name, Options: options}
}

func knownCapture(c *Checker, _ string, n *document.Node) {
	if n.Kind == document.Map && len(n.Entries) != 1 {
		c.problems.Addf(n.At, "a capture is a name or one {name: options}; "+
			"make several a list, and indent options under their name")
		return
	}
	capture := CaptureOf(n)
	c.noteEvents(capture.Options["events"])
	open := !c.filled && isOpen(n)
	switch {
	case open && n.Kind == document.Scalar:
	case c.known.Captures != nil && !slices.Contains(c.known.Captures, capture.Name):
		c.problems.Addf(n.At, "unknown capture %q%s", capture.Name, suggest.Hint(capture.Name, c.known.Captures))
	case c.known.CheckCapture != nil && !open:
		if err := c.known.CheckCapture(capture.Name, capture.Options); err != nil {
			c.problems.Addf(culprit(n, err), "%v", err)
		}
	}
}

// culprit is the place of the innermost key or value that an error quotes, and
// else that of the node.
func culprit(n *document.Node, err error) document.Position {
	var find func(n *document.Node) (document.Position, bool)
	find = func(n *document.Node) (document.Position, bool) {
		for _, item := range n.Items {
			if at, found := find(item); found {
				return at, true
			}
		}
		for _, entry := range n.Entries {
			if at, found := find(entry.Value); found {
				return at, true
			} else if strings.Contains(err.Error(), "option "+strconv.Quote(entry.Name)) {
				return entry.At, true
			}
		}
		return n.At, n.Kind == document.Scalar && strings.Contains(err.Error(), strconv.Quote(n.Text))
	}
	at, _ := find(n)
	return at
}

// noteEvents lets limits name the events that the recipe counts, which no list can know.
func (c *Checker) noteEvents(events any) {
	switch events := events.(type) {
	case string:
		c.events[events] = true
	case []any:
		for _, event := range events {
			c.noteEvents(event)
		}
	}
}
