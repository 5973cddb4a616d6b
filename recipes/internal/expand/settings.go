package expand

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/recipes/internal/document"
)

// setting returns the value of a key that later layers replace, filled in and
// checked. A value that uses something unset gives way to an earlier layer's.
func (s *scope) setting(key string, layers stack) *document.Node {
	for _, l := range slices.Backward(layers) {
		if value := s.filledKey(key, l.Get(key)); value != nil {
			return value
		}
	}
	return nil
}

func (s *scope) filledKey(key string, raw *document.Node) *document.Node {
	if raw == nil {
		return nil
	}
	values := s.fillTree(key, key, raw)
	if len(values) == 0 {
		return nil
	}
	value := values[0]
	if len(values) > 1 {
		value = &document.Node{At: raw.At, Kind: document.List, Items: values}
	}
	if value != raw {
		before := s.problems.Count()
		if s.checker.CheckFilled(key, value); s.problems.Count() > before {
			return nil
		}
	}
	return value
}

// fillTree returns the node itself if it holds no reference, nothing if it is
// dropped, and several nodes for a list param.
func (s *scope) fillTree(key, name string, n *document.Node) []*document.Node {
	if n.Kind == document.Scalar {
		return s.fillScalar(key, name, n)
	}
	filled := &document.Node{At: n.At, Kind: n.Kind}
	for _, item := range n.Items {
		filled.Items = append(filled.Items, s.fillTree(key, name, item)...)
	}
	for _, entry := range n.Entries {
		values := s.fillTree(key, entry.Name, entry.Value)
		switch len(values) {
		case 0:
			if isEssential(key, entry.Name) {
				return nil
			}
			continue
		case 1:
			entry.Value = values[0]
		default:
			entry.Value = &document.Node{At: entry.At, Kind: document.List, Items: values}
		}
		filled.Entries = append(filled.Entries, entry)
	}
	if slices.Equal(filled.Items, n.Items) && slices.Equal(filled.Entries, n.Entries) {
		return []*document.Node{n}
	}
	return []*document.Node{filled}
}

// isEssential reports whether a map means nothing without this entry.
func isEssential(key, name string) bool {
	return slices.Contains([]string{"require.file", "require.output", "metrics.pattern", "host.value", "attach.duration"}, key+"."+name)
}

// syntaxOf says whether a place in a key holds a glob or a regular expression.
func syntaxOf(key, name string) (quote func(string) string, isGlob bool) {
	switch key + "." + name {
	case "collect.collect", "require.require", "require.file", "stop.file":
		return fresh.Escape, true
	case "require.output", "stop.output", "companion.ready", "services.output":
		return regexp.QuoteMeta, false
	case "metrics.unit", "metrics.better", "metrics.reduce", "metrics.service":
		return nil, false
	}
	if key == "metrics" {
		return regexp.QuoteMeta, false
	}
	return nil, false
}

// fillScalar leaves a glob and the address of a service as a resolved.Text, and all else as plain text.
func (s *scope) fillScalar(key, name string, n *document.Node) []*document.Node {
	if !strings.Contains(n.Text, "{{") {
		return []*document.Node{n}
	}
	filled, complete := s.fill(n)
	if !complete {
		return nil
	}
	quote, isGlob := syntaxOf(key, name)
	var nodes []*document.Node
	for _, word := range filled.Words() {
		if quote != nil && !filled.Sole() {
			word = word.Quoted(quote)
		}
		node := &document.Node{At: n.At, Kind: document.Scalar, Text: word.String(), Quoted: !filled.Sole()}
		if isGlob || key == "services" && (name == "port" || name == "http") {
			node.Text = string(word.Text())
		} else if len(word.Text().Ports()) > 0 && name != "hint" {
			s.problems.Addf(n.At, `%s cannot use a {{port.NAME}} here; in a regular expression, \d+ matches one`, key)
		} else if word.Open() && name != "hint" {
			s.problems.Addf(n.At, "%s cannot use {{out}} or {{perfrig}}; they work in commands, hooks, env and globs",
				key)
		}
		nodes = append(nodes, node)
	}
	return nodes
}
