package frames

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// mostIntervals is how many rows are shown whatever --top says.
const mostIntervals = 30

// soak is one long run: its interval lines, and its bench file if there is one.
type soak struct {
	lines []*summary.Line
	bench *summary.Bench
}

func (r request) soakSections(runs [][]*summary.Line, benches []*summary.Bench) []analyzer.Result {
	soaks := lists.Map(runs, func(run []*summary.Line) soak { return soak{lines: run} })
	for _, bench := range benches {
		if i := slices.IndexFunc(soaks, func(s soak) bool { return s.bench == nil && bench.Covers(s.lines) }); i >= 0 {
			soaks[i].bench = bench
		} else {
			soaks = append(soaks, soak{bench.Lines, bench})
		}
	}
	sections := lists.Map(soaks, r.soakSection)
	if len(runs) > 1 {
		sections[0].Say(appended(runs))
	}
	return sections
}

func appended(runs [][]*summary.Line) report.Finding {
	var parts []string
	for i, run := range lists.First(runs, defaultListed) {
		part := fmt.Sprintf("run %d from line %d, %s", i+1, run[0].Number,
			units.Duration((run[len(run)-1].EndS-*run[0].StartS)*1e9))
		if differences := summary.Differences(runs[0][0], run[0]); len(differences) > 0 {
			part += ", with another " + strings.Join(differences, " and ")
		}
		parts = append(parts, part)
	}
	return appendedRuns.Of(
		fmt.Sprintf("The intervals are from %d runs, which are reported apart.", len(runs)),
		strings.Join(parts, "; "))
}

func (r request) soakSection(s soak) analyzer.Result {
	section := newSection("intervals", "AnyPS5 long run", s.lines[0].Source)
	section.Label("kind", section.Kind)
	sayDropped(section, s.lines...)
	s.sayBenchLosses(section)
	s.sayChange(section)
	sayDiagnostics(section, s.lines[0])

	// Percentiles of intervals cannot be merged, so without a bench file those of the run stay unknown.
	typical := pacing.Stats{P50: int64(stats.Median(s.values(p50Of))), P90: int64(stats.Median(s.values(p90Of)))}
	whole := pacing.Stats{}
	for _, line := range s.lines {
		whole.Count += line.Presents
		whole.Total += int64(line.Window.Length)
		whole.Max = max(whole.Max, int64(line.Frame.Max))
	}
	measure(section, frameCount, whole.Count)
	measure(section, meanFPS, whole.MeanFPS())
	measure(section, intervalP50, typical.P50)
	measure(section, intervalP99, slices.Max(s.values(p99Of)))
	measure(section, frameMax, whole.Max)
	if s.bench != nil {
		frames, _ := pacing.Of(s.bench.Frames) // every interval has passed this test
		frames.Hitches = len(s.bench.Hitches)
		measure(section, frameP50, frames.P50)
		measure(section, frameP90.InDetail(), frames.P90)
		measure(section, frameP99, frames.P99)
		measureLows(section, frames)
	} else {
		lack(section, "interval lines have no single frame times",
			"set APS5_TRACE_BENCH=1, and analyze the whole folder",
			frameP50, frameP90, frameP99, lowMean, hitchCount)
	}
	s.measureDrift(section)
	judge(section, typical, s.measureLoad(section, whole), intervalsTable)
	section.Show(s.intervals(r.Top), recording(s.lines[0]))
	section.Draw(s.plot())
	if r.Charts && s.bench != nil {
		section.Draw(benchPlot(s.bench))
	}
	return *section
}

func p50Of(line *summary.Line) float64   { return float64(line.Frame.P50) }
func p90Of(line *summary.Line) float64   { return float64(line.Frame.P90) }
func p99Of(line *summary.Line) float64   { return float64(line.Frame.P99) }
func gpuOf(line *summary.Line) float64   { return float64(*line.GPUBusy) }
func startOf(line *summary.Line) float64 { return *line.StartS }

func (s soak) values(of func(*summary.Line) float64) []float64 { return lists.Map(s.lines, of) }

func (s soak) hasGPU() bool {
	return !slices.ContainsFunc(s.lines, func(line *summary.Line) bool { return line.GPUBusy == nil })
}

// measureLoad weighs each interval by its length.
func (s soak) measureLoad(section *analyzer.Result, whole pacing.Stats) load {
	total := load{atMost: true, hasGPU: s.hasGPU()}
	var busiest, gpuTime float64
	for _, line := range s.lines {
		l, share := lineLoad(line), float64(line.Window.Length)/float64(whole.Total)
		total.stalled += share * l.stalled
		total.cpu += share * l.cpu
		if l.cpu > busiest {
			total.thread, busiest = l.thread, l.cpu
		}
		if total.hasGPU {
			total.gpu += share * l.gpu
			gpuTime += gpuOf(line) * float64(line.Presents)
		}
	}
	if total.hasGPU {
		measure(section, gpuPerFrame, gpuTime/float64(whole.Count))
	}
	return total
}

func (s soak) measureDrift(section *analyzer.Result) {
	d, ok := pacing.DriftOf(s.values(startOf), s.values(p50Of))
	if !ok {
		lack(section, fmt.Sprintf("drift needs %d intervals", pacing.MinIntervals), "", drift)
		return
	}
	measure(section, drift, d.Percent)
	measure(section, driftRate, d.PerMinute)
	if !d.Clear {
		return
	}
	finding := frameDrift.Of(
		fmt.Sprintf("Frames drift: they became %s slower over the run.", units.Percent(d.Percent)),
		fmt.Sprintf("p50 went from %s in the first quarter to %s in the last", units.Duration(d.Early),
			units.Duration(d.Late)))
	if d.Percent < 0 {
		finding.Message = fmt.Sprintf("Frames drift: they became %s shorter over the run.", units.Percent(-d.Percent))
		finding.Next = "if this is warm-up, start measured windows later"
	}
	if s.hasGPU() {
		if gpu, ok := pacing.DriftOf(s.values(startOf), s.values(gpuOf)); ok {
			finding.Evidence += fmt.Sprintf(", and GPU time from %s to %s", units.Duration(gpu.Early),
				units.Duration(gpu.Late))
		}
	}
	section.Say(finding)
}

func (s soak) sayBenchLosses(section *analyzer.Result) {
	if s.bench == nil {
		return
	}
	if s.bench.Damage != nil {
		cause := fmt.Sprintf("%s: %v", s.bench.Source, s.bench.Damage)
		section.Say(benchDamaged.Cut("The bench file", cause))
	}
	if held := s.bench.Lines; s.bench.Dropped > 0 || len(held) < len(s.lines)-1 {
		section.Say(benchPartial.Of(
			fmt.Sprintf("Percentiles, 1%% lows and hitches describe only the %s in the bench file.",
				units.Plural(len(held), "interval")),
			fmt.Sprintf("from %g s to %g s; AnyPS5 dropped %d earlier ones", *held[0].StartS, held[len(held)-1].EndS,
				s.bench.Dropped)))
	}
}

func (s soak) sayChange(section *analyzer.Result) {
	for i, line := range s.lines {
		if differences := summary.Differences(s.lines[0], line); len(differences) > 0 {
			section.Say(identityChanged.Of(
				fmt.Sprintf("The %s changed during the run, at interval %d.", strings.Join(differences, " and "), i+1),
				fmt.Sprintf("from %s to %s", s.lines[0].Text(differences[0]), line.Text(differences[0]))))
			return
		}
	}
}

func (s soak) intervals(top int) report.Table {
	table := intervalsTable.Of()
	table.Whole = len(s.lines) <= mostIntervals
	if table.Whole {
		top = 0
	}
	return analyzer.Fill(table, s.lines, top, func(line *summary.Line) report.Row {
		row := lineRow(line)
		row["start"], row["end"] = nanoseconds(*line.StartS), nanoseconds(line.EndS)
		if worker, ok := line.BusiestWorker(); ok {
			row["busiest_worker"], row["worker_share"] = worker.Name, worker.Value
		}
		if phases := line.Phases(); len(phases) > 0 {
			row["top_phase"], row["top_phase_per_frame"] = phases[0].Name, nanoseconds(phases[0].Value/1e3)
		}
		return row
	})
}

func nanoseconds(seconds float64) int64 { return int64(seconds*1e9 + 0.5) }

func (s soak) plot() chart.Plot {
	times := s.values(func(line *summary.Line) float64 { return *line.StartS * 1e9 })
	plot := chart.Plot{
		Caption: chart.Caption{Title: "Frame time by interval"}, Spark: true,
		X: chart.Axis{Label: "time from the first present", Unit: report.Nanoseconds},
		Y: chart.Axis{Label: "time per frame", Unit: report.Nanoseconds, Log: true},
		Series: []chart.Series{
			{Name: "p50", X: times, Y: s.values(p50Of)}, {Name: "p99", X: times, Y: s.values(p99Of)},
		},
	}
	if s.hasGPU() {
		plot.Series = append(plot.Series, chart.Series{Name: "GPU busy", X: times, Y: s.values(gpuOf)})
	}
	return plot
}
