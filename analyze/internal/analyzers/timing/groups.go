package timing

import (
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// listed is how many names a finding gives.
const listed = 3

// group is executions of which the same is to be said, in order of time.
type group []*rundir.Execution

func (g group) String() string {
	return units.Plural(len(g), "execution") + " of " + units.List(g.series(), listed)
}

func (g group) series() []string { return lists.Distinct(lists.Map(g, seriesLabel)) }

func seriesLabel(execution *rundir.Execution) string {
	if execution.Host != "" && execution.Host != rundir.LocalHost {
		return execution.Label() + " on " + execution.Host
	}
	return execution.Label()
}

// withoutDigits makes texts equal that differ only in a pid, a time or a count.
func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, text)
}
