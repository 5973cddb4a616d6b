package compare

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
)

// MeanFlames averages the flame graphs of a section's executions. The graph of any one execution
// would disagree with the tables beside it, which are means. The graphs of one section each weigh another thing.
func MeanFlames(executions [][]report.Chart) []chart.Flame {
	var flames []*chart.Flame
	for _, c := range slices.Concat(executions...) {
		if flame, isFlame := chart.As[chart.Flame](c); isFlame && flame.Profile != nil {
			flames = append(flames, flame)
		}
	}
	var means []chart.Flame
	for _, kind := range lists.GroupBy(flames, func(f *chart.Flame) string { return f.Profile.Type }) {
		mean := *kind[0]
		if len(executions) > 1 {
			mean = chart.Flame{Caption: mean.Caption, Measure: mean.Measure}
			mean.Profile = meanProfile(kind, len(executions))
		}
		means = append(means, mean)
	}
	return means
}

func meanProfile(flames []*chart.Flame, executions int) *stacks.Profile {
	mean := stacks.New(flames[0].Profile.Type, flames[0].Profile.Unit)
	for _, flame := range flames {
		for node, merged := range mean.Graft(flame.Profile) {
			mean.AddAt(merged, flame.Profile.Self(stacks.Node(node)))
		}
	}
	// The remainder is carried on, or many small weights would all round to nothing.
	var carried int64
	for node := range stacks.Node(mean.Len()) {
		sum := mean.Self(node) + carried
		carried = sum % int64(executions)
		mean.AddAt(node, sum/int64(executions)-mean.Self(node))
	}
	return mean
}

// differentialFlames pairs flame graphs in their order, where they weigh the same thing.
func differentialFlames(baseline, candidate []chart.Flame) []report.Chart {
	waiting := slices.Clone(baseline)
	var charts []report.Chart
	for _, flame := range candidate {
		at := slices.IndexFunc(waiting, func(f chart.Flame) bool { return f.Profile.Type == flame.Profile.Type })
		if at < 0 {
			continue
		}
		charts = append(charts, chart.Flame{
			Caption: chart.Caption{Title: flame.Title + ", against the baseline"},
			Profile: flame.Profile, Baseline: waiting[at].Profile, Measure: flame.Measure, Origins: flame.Origins,
		})
		waiting = slices.Delete(waiting, at, at+1)
	}
	return charts
}
