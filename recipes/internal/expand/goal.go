package expand

import (
	"cmp"

	"github.com/perfrig/perfrig/internal/resolved"
)

// openForLimits lets the runner add rounds to each pass whose limits may need them.
// Its variants and matrix points take turns, so they all get more rounds or none does.
func (p *planner) openForLimits() {
	type phase struct{ workload, pass string }
	needed, counted := map[phase]bool{}, map[phase]bool{}
	clean := map[string]*resolved.Series{}
	for i := range p.series {
		series := &p.series[i]
		at := phase{series.Workload, series.Pass}
		needed[at] = needed[at] || needsRounds(series, p.Goal)
		counted[at] = counted[at] || p.counted[series.Label()]
		if series.Pass == resolved.CleanPass {
			clean[series.Workload] = series
		}
	}
	for i := range p.series {
		series := &p.series[i]
		at := phase{series.Workload, series.Pass}
		series.UntilDecided = needed[at] && !counted[at]
		if series.UntilDecided && series.Runs == 1 && series.Pass == resolved.CleanPass {
			series.Runs = runsToCompare
		}
		// A limited metric may come from any pass. One that has none still runs only once.
		main := clean[series.Workload]
		if main != nil && !counted[at] && series.Pass != resolved.CleanPass &&
			len(series.Limits)+len(p.Goal.Limits) > 0 {
			series.Precision = cmp.Or(series.Precision, main.Precision)
			series.Budget = cmp.Or(series.Budget, main.Budget)
		}
	}
}

// needsRounds is false for a min or max on a single execution, which decides it.
func needsRounds(series *resolved.Series, goal resolved.Goal) bool {
	switch {
	case resolved.LimitsChange(series.Limits), resolved.LimitsChange(goal.Limits):
		return true
	case goal.FailOnRegression && series.Pass == resolved.CleanPass:
		return true
	}
	return series.Runs != 1 && len(series.Limits)+len(goal.Limits) > 0
}
