package compare

import (
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

// charts shows both distributions of the first headline metrics, and their
// executions in time order.
func (p *pair) charts() []report.Chart {
	const most = 3
	baseline, candidate := "baseline", "candidate"
	if p.withinRun() {
		baseline, candidate = p.names()
	}
	var charts []report.Chart
	for _, r := range p.rows[:min(len(p.rows), most)] {
		if !r.headline || !r.Bounded {
			continue
		}
		name := qualified(r.to.Name, r.section)
		axis := chart.Axis{Label: r.to.Name, Unit: r.to.Unit}
		charts = append(charts,
			chart.Distribution{
				Caption: chart.Caption{Title: "Distributions of " + name}, Axis: axis,
				Groups: []chart.Group{{Name: baseline, Values: r.from.Samples}, {Name: candidate, Values: r.to.Samples}},
			},
			chart.Plot{
				Caption: chart.Caption{Title: name + " in time order", Note: "What moves both sides at once is the host, not the change."},
				X:       chart.Axis{Label: "execution"}, Y: axis,
				Series: []chart.Series{p.baseline.inTime(baseline, r.section.Pass, r.from), p.candidate.inTime(candidate, r.section.Pass, r.to)},
			})
	}
	return charts
}

// inTime places each sample at the number of its execution.
func (s *Side) inTime(name, pass string, metric *report.Metric) chart.Series {
	ids := map[int]int{}
	for _, execution := range s.Executions {
		if execution.Pass == pass || pass == "" && execution.Pass == resolved.CleanPass {
			ids[execution.Round] = execution.ID
		}
	}
	series := chart.Series{Name: name, Y: metric.Samples, X: make([]float64, len(metric.Samples)), Dots: true}
	for i := range series.X {
		series.X[i] = float64(i + 1)
		if i < len(metric.Rounds) {
			series.X[i] = float64(ids[metric.Rounds[i]])
		}
	}
	return series
}
