package timing

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	outlierPull = 0.02 // outliers are worth a finding when they move the mean by this share
	noisySpread = 0.15 // a standard deviation above this share of the mean is noisy
)

// fewestWithShape is how many executions it takes for their spread to be worth a chart or a note.
const fewestWithShape = 5

var (
	spreadTable = analyzer.Listing("spread", "Spread of wall_time", column.Count("runs"),
		column.Time("median"), column.Time("stddev"), column.Time("min"), column.Time("max"), column.Count("outliers"))
	warmupTrend = analyzer.Finding{
		Code: "warmup_trend", Level: report.Warning, Chart: chart.PlotKind,
		Next: "raise --warmup until the times settle",
	}
	slowingTrend = analyzer.Finding{
		Code: "slowing_trend", Level: report.Warning, Chart: chart.PlotKind,
		Next: "look for rising load or heat, or for files that pile up; a before: hook can reset them",
	}
	outliersMoved = analyzer.Note("outliers",
		"if the workload does the same each time, perfrig host check looks for what disturbed it").In(spreadTable)
	noisyTimes = analyzer.Note("noisy",
		"perfrig host check looks for the cause; --precision 2% runs until the mean is known that well").In(spreadTable)
)

// describeShape tells how the wall times are spread. They are the result's first metric.
func describeShape(result *analyzer.Result, warmup int, withCharts bool) {
	wall := result.Metrics[0]
	if len(wall.Samples) < 2 {
		return
	}
	summary := stats.Summarize(wall.Samples)
	result.Show(spreadTable.Of(report.Row{
		"runs": len(wall.Samples), "median": summary.Median, "stddev": summary.Deviation,
		"min": summary.Min, "max": summary.Max, "outliers": len(stats.Outliers(wall.Samples)),
	}))
	result.Findings = shapeFindings(wall.Samples, warmup)
	if withCharts && len(wall.Samples) >= fewestWithShape {
		result.Charts = charts(wall)
	}
}

// shapeFindings says why the mean may mislead. A slow start also looks like
// outliers and noise, so each cause is sought in what the one before leaves.
func shapeFindings(samples []float64, warmup int) []report.Finding {
	var findings []report.Finding
	if slow := stats.SlowStart(samples); slow > 0 {
		findings = append(findings, slowStart(samples, slow, warmup))
		samples = samples[slow:]
	}
	if first, last, found := stats.Trend(samples); found {
		return append(findings, trend(first, last))
	}
	if finding, found := outliers(samples); found {
		return append(findings, finding)
	}
	summary := stats.Summarize(samples)
	if len(findings) > 0 || len(samples) < fewestWithShape || summary.Deviation <= noisySpread*summary.Mean {
		return findings
	}
	variation := units.Percent(stats.Share(summary.Deviation, summary.Mean))
	return []report.Finding{noisyTimes.Of("wall_time varies by "+variation+" between executions.", extent(summary))}
}

func extent(summary stats.Summary) string {
	return fmt.Sprintf("from %s to %s", units.Duration(summary.Min), units.Duration(summary.Max))
}

func slowStart(samples []float64, slow, warmup int) report.Finding {
	which := "The first execution was"
	if slow > 1 {
		which = fmt.Sprintf("The first %d executions were", slow)
	}
	later := stats.Median(samples[slow:])
	next := fmt.Sprintf("--warmup %d leaves the slow start out of the mean", warmup+slow)
	return warmupTrend.Try(next).Of(which+" slower than all later ones, as with cold caches.",
		fmt.Sprintf("%s at first, then a median of %s", units.Duration(samples[0]), units.Duration(later)))
}

func trend(first, last float64) report.Finding {
	evidence := fmt.Sprintf("a median of %s in the first third, and %s in the last",
		units.Duration(first), units.Duration(last))
	if last < first {
		return warmupTrend.Of("Executions kept getting faster, so the mean depends on how many ran.", evidence)
	}
	return slowingTrend.Of("Executions kept getting slower, so the mean depends on how many ran.", evidence)
}

func outliers(samples []float64) (finding report.Finding, found bool) {
	positions := stats.Outliers(samples)
	if len(positions) == 0 {
		return finding, false
	}
	var usual []float64
	for i, sample := range samples {
		if _, unusual := slices.BinarySearch(positions, i); !unusual {
			usual = append(usual, sample)
		}
	}
	all, rest := stats.Summarize(samples), stats.Summarize(usual)
	message := fmt.Sprintf("%s among %d executions moved the mean from %s to %s.",
		units.Plural(len(positions), "outlier"), len(samples), units.Duration(rest.Mean), units.Duration(all.Mean))
	finding = outliersMoved.Of(message, extent(all)+", around a median of "+units.Duration(all.Median))
	return finding, math.Abs(all.Mean-rest.Mean) > outlierPull*rest.Mean
}

func charts(wall report.Metric) []report.Chart {
	axis := chart.Axis{Label: wall.Name, Unit: wall.Unit}
	rounds := lists.Map(wall.Rounds, func(round int) float64 { return float64(round) })
	return []report.Chart{
		chart.Distribution{
			Caption: chart.Caption{Title: "Distribution of wall_time"}, Axis: axis,
			Groups: []chart.Group{{Name: wall.Name, Values: wall.Samples}},
		},
		chart.Plot{
			Caption: chart.Caption{Title: "Executions in time order"},
			X:       chart.Axis{Label: "round"}, Y: axis,
			Series: []chart.Series{{Name: wall.Name, X: rounds, Y: wall.Samples, Dots: true}},
			Rules:  []chart.Rule{{At: wall.Value, Label: "mean"}},
		},
	}
}
