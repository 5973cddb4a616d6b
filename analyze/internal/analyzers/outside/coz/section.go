package coz

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/read/coz"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

const mostCurves = 8

func (p *pool) sections(options analyzer.Options) []report.Section {
	if len(p.parts) == 0 {
		return nil
	}
	points := map[coz.Point]bool{}
	for _, e := range p.experiments {
		for _, v := range e.Visits {
			points[v.Point] = true
		}
	}
	var sections []report.Section
	byLabel := func(a, b coz.Point) int { return cmp.Compare(label(a), label(b)) }
	for _, at := range slices.SortedFunc(maps.Keys(points), byLabel) {
		sections = append(sections, p.section(at, options))
	}
	if len(sections) == 0 {
		sections = append(sections, p.empty())
	}
	sections[0].Findings = append(sections[0].Findings, p.damage...)
	return sections
}

func label(at coz.Point) string {
	if at.Latency {
		return at.Name + " (latency)"
	}
	return at.Name
}

func (p *pool) empty() report.Section {
	what := "no experiment"
	if len(p.experiments) > 0 {
		what = "no progress point"
	}
	message := fmt.Sprintf("%s is empty: coz recorded %s.", p.parts[0].path, what)
	return report.Section{
		Source:      p.parts[0].path,
		Metrics:     []report.Metric{experimentCount.Of(float64(len(p.experiments)))},
		Unavailable: []report.Unavailable{bestGain.Absent("coz recorded "+what, "")},
		Findings:    []report.Finding{emptyProfile.Of(message, "")},
	}
}

func (p *pool) section(at coz.Point, options analyzer.Options) report.Section {
	asLatency := at.Latency && knowsInFlight(p.experiments, at)
	lines := trialsAt(p.experiments, at, asLatency)
	rank(lines)
	recorded := 0
	for _, line := range lines {
		recorded += line.recorded
	}
	section := report.Section{
		Source: p.parts[0].path, Labels: map[string]string{"point": label(at)},
		Metrics: []report.Metric{experimentCount.Of(float64(recorded))},
		Tables:  []report.Table{table(lines, at)}, Findings: findings(lines, at, recorded),
	}
	if best := lines[0]; best.verdict == tooFew || best.verdict == unclear {
		section.Unavailable = []report.Unavailable{bestGain.Absent("too few experiments", "")}
	} else {
		gain := bestGain.Of(best.gain)
		gain.Low, gain.High = &best.low, &best.high
		section.Metrics = append(section.Metrics, gain)
	}
	if metric, ok := p.baseline(at, asLatency); ok {
		section.Metrics = append(section.Metrics, metric)
	}
	if at.Latency && !asLatency {
		const reason = "coz's count of work in flight is zero or absurd, so the lines are ranked by the rate of COZ_END"
		section.Unavailable = append(section.Unavailable, latency.Absent(reason, ""))
	}
	plot := curves(lines, at)
	if options.Charts && len(plot.Series) > 0 {
		section.Charts = append(section.Charts, plot)
	}
	return section
}

// baseline is the point's own figure with nothing sped up, a sample from each execution.
func (p *pool) baseline(at coz.Point, asLatency bool) (report.Metric, bool) {
	measure := func(experiments []coz.Experiment) (report.Metric, bool) {
		var still []trial
		for _, line := range trialsAt(experiments, at, asLatency) {
			still = append(still, line.bySpeedup()[0]...)
		}
		if asLatency {
			return latency.Of(pooled(still)), len(still) > 0
		}
		return throughput.Of(1e9 / pooled(still)), len(still) > 0
	}
	metric, ok := measure(p.experiments)
	first := p.parts[0].execution
	if !ok || first.Record == nil {
		return metric, ok
	}
	var samples analyzer.Samples
	for _, part := range p.parts {
		if own, ok := measure(part.experiments); ok {
			samples.Add(part.execution.Record, own.Value)
		}
	}
	return samples.Mean(metric, first.Series), true
}

func table(lines []*prediction, at coz.Point) report.Table {
	t := lineTable.Of()
	t.Title = "Program speed-up at " + label(at) + " if a line took half its time"
	for _, p := range lines {
		row := report.Row{"line": p.line, "experiments": p.recorded, "used": len(p.trials), "verdict": p.verdict}
		if p.verdict != tooFew {
			row["gain"], row["gain_low"], row["gain_high"] = p.gain, p.low, p.high
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func findings(lines []*prediction, at coz.Point, recorded int) []report.Finding {
	evidence := func(p *prediction) string {
		return fmt.Sprintf("%s to %s, from %s",
			units.Percent(p.low), units.Percent(p.high), units.Plural(len(p.trials), "experiment"))
	}
	first := func(verdict string) *prediction {
		line, _ := lists.Find(lines, func(p *prediction) bool { return p.verdict == verdict })
		return line
	}
	var chief report.Finding
	switch best := lines[0]; {
	case best.verdict == gains:
		chief = bestLine.Of(fmt.Sprintf("If %s took half its time, the program would take %s less to reach %s.",
			best.line, units.Percent(best.gain), label(at)), evidence(best))
	case best.verdict == tooFew || first(unclear) != nil:
		chief = tooFewExperiments.Of("Too few experiments to say which line is worth speeding up for "+label(at)+".",
			fmt.Sprintf("%s on %s", units.Plural(recorded, "experiment"), units.Plural(len(lines), "line")))
	default:
		chief = nothingGains.Of("No line with enough experiments would speed up "+label(at)+".", "")
	}
	line := first(slows)
	if line == nil {
		return []report.Finding{chief}
	}
	message := fmt.Sprintf("Speeding up %s would slow the program down, which points to contention.", line.line)
	return []report.Finding{chief, contention.Of(message, evidence(line))}
}

func curves(lines []*prediction, at coz.Point) chart.Plot {
	plot := chart.Plot{
		Caption: chart.Caption{
			Title: "Causal curves for " + label(at),
			Note: "A rising curve is a line worth speeding up. " +
				fmt.Sprintf("Shown are the first %d lines with enough experiments.", mostCurves),
		},
		X:     chart.Axis{Label: "line speed-up", Unit: report.Percent},
		Y:     chart.Axis{Label: "program speed-up", Unit: report.Percent},
		Rules: []chart.Rule{{At: 0, Label: "no change"}},
	}
	for _, p := range lists.First(lines, mostCurves) {
		if p.verdict != tooFew {
			plot.Series = append(plot.Series, chart.Series{Name: path.Base(p.line), X: p.speedups, Y: p.gains})
		}
	}
	return plot
}
