// Package counters counts events for the whole process tree, from its exec on.
//
// It stores what the kernel gave, unscaled and with the times for which each
// event ran. An event that gave nothing is stored as unavailable, never as 0.
package counters

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{
		Name: "counters",
		New: func(given probe.Options) (probe.Capture, error) {
			parsed, err := parseOptions(given)
			if err != nil {
				return nil, err
			}
			return newCapture(parsed)
		},
	}
}

// Limits on the options.
const (
	maxEvents   = 512
	minInterval = time.Millisecond
)

type options struct {
	groups   [][]string // nil for the default events
	interval time.Duration
}

// defaultGroups fit any PMU at once, also beside the NMI watchdog, so that no
// default figure is an estimate.
func defaultGroups(wholeSystem bool) [][]string {
	clock := "task-clock"
	if wholeSystem {
		clock = "cpu-clock"
	}
	return [][]string{
		{clock}, {"context-switches"}, {"cpu-migrations"}, {"page-faults"},
		{"cycles", "instructions"}, {"branches", "branch-misses"},
	}
}

func parseOptions(given probe.Options) (options, error) {
	var parsed options
	var events any
	if err := given.Decode(map[string]any{"events": &events, "interval": &parsed.interval}); err != nil {
		return parsed, err
	}
	if _, set := given["interval"]; set && parsed.interval < minInterval {
		return parsed, fmt.Errorf(`option "interval": the least is %v`, minInterval)
	}
	if events == nil {
		return parsed, nil
	}
	var err error
	if parsed.groups, err = parseEvents(events); err != nil {
		return parsed, fmt.Errorf(`option "events": %w`, err)
	}
	return parsed, nil
}

// parseEvents takes a list of names and groups, or text as for perf stat -e.
func parseEvents(value any) ([][]string, error) {
	entries, isList := value.([]any)
	if !isList {
		entries = []any{value}
	}
	var groups [][]string
	for _, entry := range entries {
		members, isGroup := entry.([]any)
		if !isGroup {
			members = []any{entry}
		}
		var found [][]string
		for _, member := range members {
			text, isText := member.(string)
			if !isText {
				return nil, fmt.Errorf("%v is not the name of an event; write [page-faults, [cycles, instructions]]",
					member)
			}
			split, err := splitEvents(text)
			if err != nil {
				return nil, err
			}
			found = append(found, split...)
		}
		if isGroup {
			found = [][]string{slices.Concat(found...)}
		}
		groups = append(groups, found...)
	}
	return groups, checkGroups(groups)
}

// splitEvents cuts text at the commas outside slashes. Braces make a group.
func splitEvents(text string) ([][]string, error) {
	var groups [][]string
	var inTerms, inGroup bool
	names := strings.FieldsFuncSeq(text, func(r rune) bool {
		inTerms = inTerms != (r == '/')
		return r == ',' && !inTerms
	})
	for name := range names {
		name, opens := strings.CutPrefix(strings.TrimSpace(name), "{")
		name, closes := strings.CutSuffix(name, "}")
		if opens && inGroup || closes && !opens && !inGroup || strings.ContainsAny(name, "{}") {
			return nil, fmt.Errorf("%q: write a group as {cycles,instructions}, with modifiers on each event", text)
		}
		if !inGroup {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], strings.TrimSpace(name))
		inGroup = (inGroup || opens) && !closes
	}
	if inGroup {
		return nil, fmt.Errorf("%q lacks a closing brace", text)
	}
	return groups, nil
}

func checkGroups(groups [][]string) error {
	switch count := len(slices.Concat(groups...)); {
	case count == 0:
		return errors.New("it names no event; leave it out for the default ones")
	case count > maxEvents:
		return fmt.Errorf("it names %d events, and the most is %d", count, maxEvents)
	}
	for _, group := range groups {
		for i, name := range group {
			if slices.Contains(group[:i], name) {
				return fmt.Errorf("%s is twice in one group", name)
			}
		}
	}
	return nil
}
