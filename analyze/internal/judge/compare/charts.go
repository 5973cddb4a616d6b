package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
)

// charts shows both distributions of the first headline metrics, the lead
// among them, and their executions in time order.
func (p *pair) charts() []report.Chart {
	if !p.settings.Charts {
		return nil
	}
	const most = 3
	baseline, candidate := "baseline", "candidate"
	if p.withinRun() {
		baseline, candidate = p.names()
	}
	headlines, lead := p.headlines(), p.lead()
	slices.SortStableFunc(headlines, func(a, b *change) int { return lists.TrueFirst(a == lead, b == lead) })
	var charts []report.Chart
	for _, c := range lists.First(headlines, most) {
		if !c.Bounded {
			continue
		}
		name := c.to.name()
		axis := chart.Axis{Label: c.to.Name, Unit: c.to.Unit}
		charts = append(charts, chart.Distribution{
			Caption: chart.Caption{Title: "Distributions of " + name}, Axis: axis,
			Groups: []chart.Group{
				{Name: baseline, Values: c.from.samples()}, {Name: candidate, Values: c.to.samples()},
			},
		}, chart.Plot{
			Caption: chart.Caption{
				Title: name + " in time order", Note: "What moves both sides at once is the host, not the change.",
			},
			X: chart.Axis{Label: "execution"}, Y: axis,
			Series: []chart.Series{p.baseline.inTime(baseline, c.from), p.candidate.inTime(candidate, c.to)},
		})
	}
	return charts
}

// inTime places each sample at the number of its execution, or of its repetition.
func (m *Measurement) inTime(name string, f figure) chart.Series {
	ids := map[int]int{}
	for _, execution := range m.Executions {
		if execution.Pass == cmp.Or(f.section.Pass, resolved.CleanPass) {
			ids[execution.Round] = execution.ID
		}
	}
	series := chart.Series{Name: name, Y: f.samples(), Dots: true}
	for i := range series.Y {
		position := i + 1
		if i < len(f.Rounds) {
			position = ids[f.Rounds[i]]
		}
		series.X = append(series.X, float64(position))
	}
	return series
}

func (m matrix) charts(columns []report.Column) []report.Chart {
	var charts []report.Chart
	for _, column := range columns {
		caption := chart.Caption{Title: column.Name + " by " + m.axis}
		if m.numeric {
			charts = append(charts, m.plot(caption, column))
		} else {
			charts = append(charts, m.bars(caption, column))
		}
	}
	return charts
}

func (m matrix) bars(caption chart.Caption, column report.Column) chart.Bars {
	bars := chart.Bars{Caption: caption, Unit: column.Unit, Parts: []string{column.Name}}
	for _, l := range m.lines {
		for _, point := range l.points {
			if metric := point.cleanMetric(column.Name); metric != nil {
				name := strings.TrimSpace(l.name + " " + point.Params[m.axis])
				bars.Rows = append(bars.Rows, chart.Group{Name: name, Values: []float64{metric.Value}})
			}
		}
	}
	return bars
}

func (m matrix) plot(caption chart.Caption, column report.Column) chart.Plot {
	const wideRange = 30 // times, from where a linear axis squeezes the small values together
	along := m.lines[0].points
	least, most := m.at(along[0]), m.at(along[len(along)-1])
	plot := chart.Plot{
		Caption: caption, X: chart.Axis{Label: m.axis, Log: least > 0 && most >= wideRange*least},
		Y: chart.Axis{Label: column.Name, Unit: column.Unit},
	}
	for _, l := range m.lines {
		series := chart.Series{Name: cmp.Or(l.name, column.Name)}
		for _, point := range l.points {
			metric := point.cleanMetric(column.Name)
			if metric == nil {
				continue
			}
			series.X = append(series.X, m.at(point))
			series.Y = append(series.Y, metric.Value)
			series.Low = append(series.Low, *cmp.Or(metric.Low, &metric.Value))
			series.High = append(series.High, *cmp.Or(metric.High, &metric.Value))
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}
