package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/scores"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/scoreline"
	"github.com/perfrig/perfrig/internal/units"
)

// curves draws latency and bandwidth by working set, and noise.
type curves struct{}

var (
	latencyTable = analyzer.Keyed("latency", "Best latency by working set",
		column.Text("size"), column.Time("latency"), column.Detail(column.Size("working_set")),
	).Uncut()
	levelTable = analyzer.Keyed("cache_levels", "Best latency of each cache level",
		column.Text("level"), column.Time("latency"), column.Size("read_at"),
		column.Size("reported_size"), column.Size("measured_size"),
	).Uncut()
	bandwidthTable = analyzer.Keyed("bandwidth", "Best bandwidth by working set",
		column.Text("size"), report.Column{Name: "*", Unit: "GB/s"},
	).Uncut()
	noiseTable = analyzer.Keyed("noise", "Time of equal slices of work, in the worst execution",
		column.Text("percentile"), column.Time("time"), column.Share("over_fastest"),
	).Uncut()

	cacheLevels   = analyzer.Advice("cache_levels", levelTable, "")
	machineNoise  = analyzer.Advice("machine_noise", noiseTable, "")
	machineShared = analyzer.Warning("machine_shared", "run it again on a quiet host")
)

func (curves) About() analyzer.About {
	return analyzer.About{
		Name: "machine", Title: "Machine",
		Reads:    []string{scores.Format},
		Metrics:  []analyzer.Metric{latencyMetric, bandwidthMetric, noiseMetric},
		Tables:   []analyzer.Table{latencyTable, levelTable, bandwidthTable, noiseTable},
		Findings: []analyzer.Finding{cacheLevels, machineNoise, machineShared},
	}
}

// curve maps a working set, or a percentile, to a result.
type curve map[float64]float64

func (c curve) keep(x, y float64, better func(old, y float64) float64) {
	if old, known := c[x]; known {
		y = better(old, y)
	}
	c[x] = y
}

func (c curve) xs() []float64 { return slices.Sorted(maps.Keys(c)) }

// largest is the last x, or 0 for an empty curve.
func (c curve) largest() float64 { return slices.Max(append(c.xs(), 0)) }

func (c curve) at(x float64) (float64, bool) {
	y, known := c[x]
	return y, known
}

// excess is how many percent a percentile of noise lies above the fastest.
func (c curve) excess(rank float64) float64 { return 100 * (c[rank]/c[0] - 1) }

func (c curve) series(name string) chart.Series {
	series := chart.Series{Name: name, X: c.xs()}
	for _, x := range series.X {
		series.Y = append(series.Y, c[x])
	}
	return series
}

// undisturbed is the least share of CPU time at which a curve shows the machine alone.
const undisturbed = 0.9

// readings are the curves of a subject, or of one execution.
type readings struct {
	latency, noise curve
	bandwidth      map[string]curve
}

func newReadings() readings {
	return readings{latency: curve{}, noise: curve{}, bandwidth: map[string]curve{}}
}

func (r readings) kinds() []string { return slices.Sorted(maps.Keys(r.bandwidth)) }

func (r readings) hasNoise() bool { return r.noise[0] > 0 && r.noise[99] > 0 }

func (r readings) add(score scoreline.Score) {
	size, badSize := units.ParseBytes(score.Setting("size"))
	rank, badRank := strconv.ParseFloat(score.Setting("percentile"), 64)
	kind, isStream := strings.CutPrefix(score.Workload, "stream-")
	switch {
	case score.Value <= 0:
	case score.Workload == "noise" && badRank == nil && rank >= 0 && rank <= 100:
		if rank == 0 {
			r.noise.keep(rank, score.Value, math.Min)
		} else {
			r.noise.keep(rank, score.Value, math.Max)
		}
	case badSize != nil || size == 0:
	case score.Workload == "pointer-chase":
		r.latency.keep(size, score.Value, math.Min)
	case isStream:
		if threads := score.Setting("threads"); threads != "1" {
			kind += "_" + threads + "_threads"
		}
		if r.bandwidth[kind] == nil {
			r.bandwidth[kind] = curve{}
		}
		r.bandwidth[kind].keep(size, score.Value, math.Max)
	}
}

func (curves) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	r := newReadings()
	var executions []measured
	var series *resolved.Series
	var faults error
	share := 0.0 // of its wall time that the luckiest execution ran
	for i, execution := range subject.Executions {
		if execution.Record != nil && execution.Record.Pass != resolved.CleanPass {
			continue
		}
		scores, err := scoresOf(execution)
		faults = errors.Join(faults, err)
		own := measured{newReadings(), cmp.Or(execution.Record, &rundir.Execution{Round: i})}
		for _, score := range scores {
			r.add(score)
			own.add(score)
		}
		executions = append(executions, own)
		series = execution.Series
		if record := execution.Record; record != nil && len(scores) > 0 {
			share = max(share, cpuTime(record)/float64(record.Times.Wall))
		}
	}
	var result analyzer.Result
	caches := cachesOf(subject.Host)
	addLatency(&result, r.latency, caches)
	r.addBandwidth(&result, caches)
	if len(result.Tables) > 0 && share > 0 && share < undisturbed {
		finding := machineShared.Of("The machine looks slower than it is: the workload had to share its CPU.",
			"it ran for at most "+units.Percent(100*share)+" of the time")
		finding.Table = result.Tables[0].Name
		result.Say(finding)
	}
	if r.hasNoise() {
		addNoise(&result, r.noise)
	}
	if len(result.Tables) == 0 {
		return nil, faults
	}
	result.Metrics = metricsOf(r, caches, executions, series)
	result.SelfTimed = len(result.Metrics) > 0
	return []analyzer.Result{result}, faults
}

func bySize(title string, y chart.Axis, caches []cache) chart.Plot {
	const note = "The best execution at each size. The lines mark the cache sizes that the host reports."
	plot := chart.Plot{
		Caption: chart.Caption{Title: title, Note: note},
		X:       chart.Axis{Label: "working set", Unit: report.Bytes, Log: true}, Y: y,
	}
	for _, c := range caches {
		plot.Rules = append(plot.Rules, chart.Rule{At: c.size, Label: c.name, Vertical: true})
	}
	return plot
}

func addLatency(result *analyzer.Result, latency curve, caches []cache) {
	table := latencyTable.Of()
	for _, size := range latency.xs() {
		table.Rows = append(table.Rows, report.Row{
			"size": units.Bytes(size), "working_set": size, "latency": latency[size],
		})
	}
	if levels := levelsOf(latency, caches); len(levels) > 1 {
		table.Detail = true
		addLevels(result, levels)
	}
	result.Show(table)
	if len(latency) > 1 {
		axis := chart.Axis{Label: "latency", Unit: report.Nanoseconds, Log: true}
		plot := bySize("Latency by working set", axis, caches)
		plot.Series, plot.Spark = []chart.Series{latency.series("best")}, true
		result.Draw(plot)
	}
}

func (r readings) addBandwidth(result *analyzer.Result, caches []cache) {
	table := bandwidthTable.Of()
	plot := bySize("Bandwidth by working set", chart.Axis{Label: "bandwidth", Unit: "GB/s"}, caches)
	rows := map[float64]report.Row{}
	for _, kind := range r.kinds() {
		table.Columns = append(table.Columns, report.Column{Name: kind, Unit: "GB/s"})
		plot.Series = append(plot.Series, r.bandwidth[kind].series(kind))
		for size, value := range r.bandwidth[kind] {
			if rows[size] == nil {
				rows[size] = report.Row{"size": units.Bytes(size)}
			}
			rows[size][kind] = value
		}
	}
	for _, size := range slices.Sorted(maps.Keys(rows)) {
		table.Rows = append(table.Rows, rows[size])
	}
	result.Show(table)
	if len(rows) > 1 {
		result.Draw(plot)
	}
}

func addNoise(result *analyzer.Result, noise curve) {
	const disturbed = 10 // percent at the 99th percentile; a timer tick alone stays below
	table := noiseTable.Of()
	bars := chart.Bars{
		Caption: chart.Caption{Title: "Noise: the time of equal slices of work, by percentile"},
		Unit:    report.Nanoseconds, Parts: []string{"work", "noise"},
	}
	for _, rank := range noise.xs() {
		name := strconv.FormatFloat(rank, 'f', -1, 64)
		table.Rows = append(table.Rows, report.Row{
			"percentile": name, "time": noise[rank], "over_fastest": noise.excess(rank),
		})
		if rank < 100 { // the slowest would dwarf the rest
			bars.Rows = append(bars.Rows, chart.Group{
				Name: "p" + name, Values: []float64{noise[0], noise[rank] - noise[0]},
			})
		}
	}
	finding := machineNoise.Of(
		"99% of equal slices of work took at most "+units.Percent(noise.excess(99))+" longer than the fastest.",
		fmt.Sprintf("fastest %s, median %s, slowest %s",
			units.Duration(noise[0]), units.Duration(noise[50]), units.Duration(noise[100])))
	if noise.excess(99) > disturbed {
		finding.Next = "perfrig host check looks for the cause"
	}
	result.Show(table)
	result.Draw(bars)
	result.Say(finding)
}
