package frames

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// tolerance is the percentage within which two builds are the same.
const tolerance = 1

// windowSections describe summary lines whose traces are not at hand: a section
// for each build, and an overview if there are several lines. Only loose lines
// are repetitions; within a run the executions are. Builds are numbered after the traces.
func windowSections(windows []*summary.Line, loose bool, traces int) (builds, overview []analyzer.Result) {
	groups := summary.Group(windows)
	for _, group := range groups {
		if !loose {
			group = group[len(group)-1:]
		}
		last := group[len(group)-1]
		section := newSection(windowKind, windowTitle, fmt.Sprintf("%s:%d", last.Source, last.Number))
		sayDropped(section, group...)
		sayDiagnostics(section, last)
		judgeLine(section, last)
		phases := analyzer.Fill(topPhasesTable.Of(), last.Phases(), mostRows, func(phase summary.Entry) report.Row {
			return report.Row{"name": phase.Name, "inclusive_per_frame": phase.Value * 1e6}
		})
		section.Show(phases, recording(last), summaryFields(last))
		if len(group) > 1 {
			average(section, group)
		}
		builds = append(builds, *section)
	}
	if len(windows) > 1 {
		section := newSection("windows", "AnyPS5 windows", windows[0].Source)
		section.Label("kind", section.Kind)
		section.Show(analyzer.Fill(windowsTable.Of(), windows, mostRows, windowRow), buildTable(groups, traces))
		overview = append(overview, *section)
	}
	return builds, overview
}

// shorten keeps the tables of secondary sections out of the short report.
func shorten(sections []analyzer.Result) {
	for _, section := range sections {
		for i := range section.Tables {
			section.Tables[i].Detail = true
		}
	}
}

func judgeLine(section *analyzer.Result, line *summary.Line) {
	measureLine(section, line)
	if line.GPUBusy != nil {
		measure(section, gpuPerFrame, *line.GPUBusy)
	}
	judge(section, line.Stats(), lineLoad(line), topPhasesTable)
}

// average replaces a section's metrics by their means over repeated windows.
func average(section *analyzer.Result, group []*summary.Line) {
	samples := map[string][]float64{}
	for _, line := range group {
		var own analyzer.Result
		judgeLine(&own, line)
		for _, metric := range own.Metrics {
			samples[metric.Name] = append(samples[metric.Name], metric.Value)
		}
	}
	section.Source = group[0].Source
	var means []report.Metric
	for _, metric := range section.Metrics {
		metric.Samples = samples[metric.Name]
		// A hitch count is known only where it is 0, and the mean of just those would mislead.
		if len(metric.Samples) < len(group) {
			section.Lack(analyzer.Metric{Name: metric.Name}, "not every summary line tells it", "")
			continue
		}
		mean, low, high, _ := stats.MeanInterval(metric.Samples)
		metric.Statistic, metric.Value = "mean", mean
		metric.Low, metric.High = &low, &high
		means = append(means, metric)
	}
	section.Metrics = means
}

func lineRow(line *summary.Line) report.Row {
	s := line.Stats()
	row := report.Row{
		"presents": s.Count, "p50": s.P50, "p90": s.P90, "p99": s.P99, "max": s.Max, "trace_dropped": line.Dropped,
	}
	if line.GPUBusy != nil {
		row["gpu_busy"] = int64(*line.GPUBusy)
	}
	return row
}

func windowRow(line *summary.Line) report.Row {
	row := lineRow(line)
	row["line"], row["commit"] = line.Number, line.Commit()
	row["window"], row["trace"] = line.Window.Spec, line.Trace
	row["bound"] = string(lineLoad(line).bound(line.Stats()))
	return row
}

// buildTable compares the typical frame of each build with that of the first.
func buildTable(groups [][]*summary.Line, traces int) report.Table {
	table := buildsTable.Of()
	if len(groups) < 2 {
		return table
	}
	for i, group := range groups {
		change := stats.Independent(lists.Map(groups[0], p50Of), lists.Map(group, p50Of), stats.Alpha)
		row := report.Row{
			"capture": traces + i + 1, "commit": group[0].Commit(), "windows": len(group), "p50": change.Candidate,
		}
		table.Rows = append(table.Rows, row)
		if i == 0 {
			continue
		}
		differences := summary.Differences(groups[0][0], group[0])
		if group[0].Window.Spec != groups[0][0].Window.Spec {
			differences = append(differences, "window")
		}
		row["change_percent"] = change.Percent
		row["differs_in"] = strings.Join(differences, ", ")
		row["verdict"] = verdict(change, differences)
		if change.Bounded {
			row["low_percent"], row["high_percent"] = change.Low, change.High
		}
	}
	return table
}

func verdict(change stats.Change, differences []string) string {
	// Another machine, game or scene says nothing about the build.
	alike := !slices.ContainsFunc(differences, func(key string) bool {
		return key != "commit" && key != "dirty" && key != "env"
	})
	switch {
	case !alike || !change.Bounded:
		return "unclear"
	case change.Within(tolerance):
		return "same"
	case !change.Differs():
		return "unclear"
	case change.Percent < 0:
		return "better"
	}
	return "worse"
}

// recording is the part of a summary line that a bug report needs.
func recording(line *summary.Line) report.Table {
	return recordingTable.Of(report.Row{
		"window": line.Window.Spec, "identity": line.Identity(), "env": line.Env(), "trace_dropped": line.Dropped,
	})
}

func summaryFields(line *summary.Line) report.Table {
	var rows []report.Row
	for name, value := range line.Fields() {
		rows = append(rows, report.Row{"field": string(name), "value": value.String()})
	}
	return summaryTable.Of(lists.First(rows, mostRows)...)
}

func sayDropped(section *analyzer.Result, lines ...*summary.Line) {
	dropped := lists.Filter(lines, func(line *summary.Line) bool { return line.Dropped })
	if len(dropped) == 0 {
		return
	}
	first := dropped[0]
	finding := traceDropped.Of(
		"A thread's buffer overflowed, so its trace is incomplete. The summary's own figures are whole.",
		fmt.Sprintf("in %s, first at %s:%d%s", units.Plural(len(dropped), "line"), first.Source, first.Number,
			first.Drops()))
	if slices.ContainsFunc(dropped, (*summary.Line).TotalsFull) {
		finding.Message = "A thread had more names than AnyPS5 can sum, " +
			"so the summary's phases and busy shares are too low."
		finding.Next = ""
	}
	section.Say(finding)
}
