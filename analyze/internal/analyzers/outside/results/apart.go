package results

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/perfrig/perfrig/internal/lists"
)

// runLabel numbers the runs that were joined in one log.
const runLabel = "run"

// setting is what a figure was measured under.
type setting struct {
	// config holds Go's configuration lines. Figures share it, so it is never changed.
	config map[string]string
	// run counts from 1 in each file. It is 0 for JSON Lines, which show no start and no end.
	run int
}

// part is the figures that may be reduced together.
type part struct {
	labels  map[string]string
	figures []figure
}

// apart splits figures, so that no name has values from two configurations or two runs in one part.
//
// A comparison of loose files needs repetitions. Where a loop has appended more runs
// to a file than a run has repetitions, those runs are the repetitions.
func apart(figures []figure, needsRepetitions bool) []part {
	keys := differingKeys(figures)
	byConfig := func(f figure) map[string]string {
		labels := map[string]string{}
		for key := range keys {
			if value := f.config[key]; value != "" {
				labels[key] = value
			}
		}
		return labels
	}
	parts := split(figures, byConfig)
	runs, repetitions := mostRunsAndRepetitions(parts)
	if runs == 1 || needsRepetitions && runs > repetitions {
		return parts
	}
	return split(figures, func(f figure) map[string]string {
		labels := byConfig(f)
		if f.run > 0 {
			labels[runLabel] = strconv.Itoa(f.run)
		}
		return labels
	})
}

// differingKeys are those in which two figures of one name differ. Any other
// would be a label that tells nothing apart, and may change in each execution.
func differingKeys(figures []figure) map[string]bool {
	keys := map[string]bool{}
	latest := map[string]map[string]string{}
	for _, f := range figures {
		earlier, seen := latest[f.name]
		latest[f.name] = f.config
		if !seen || maps.Equal(earlier, f.config) {
			continue
		}
		for _, config := range []map[string]string{earlier, f.config} {
			for key := range config {
				if earlier[key] != f.config[key] {
					keys[key] = true
				}
			}
		}
	}
	return keys
}

// split keeps the order of first sight.
func split(figures []figure, labelsOf func(figure) map[string]string) []part {
	groups := lists.GroupBy(figures, func(f figure) string { return fmt.Sprintf("%q", labelsOf(f)) })
	return lists.Map(groups, func(same []figure) part { return part{labelsOf(same[0]), same} })
}

// mostRunsAndRepetitions gives the most runs that a name has in a part, and the most values that it has in a run.
func mostRunsAndRepetitions(parts []part) (runs, repetitions int) {
	for _, p := range parts {
		values := map[string]map[int]int{}
		for _, f := range p.figures {
			if values[f.name] == nil {
				values[f.name] = map[int]int{}
			}
			values[f.name][f.run] += max(1, len(f.repetitions))
			runs = max(runs, len(values[f.name]))
			repetitions = max(repetitions, values[f.name][f.run])
		}
	}
	return runs, repetitions
}
