package frames

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	alpha     = 0.05 // of the interval between two builds
	tolerance = 1    // percent within which they are the same
)

// windowSections describe summary lines whose traces are not at hand: a section
// for each build, and an overview if there are several lines. Only loose lines
// are repetitions; within a run the executions are. Builds are numbered after the traces.
func windowSections(windows []*summary.Line, loose bool, traces int) (builds, overview []report.Section) {
	groups := summary.Group(windows)
	for _, group := range groups {
		last := group[len(group)-1]
		section := lineSection(last)
		described := []*summary.Line{last}
		if len(group) > 1 && loose {
			average(&section, group)
			described = group
		}
		section.Findings = append(droppedFindings(described), section.Findings...)
		builds = append(builds, section)
	}
	if len(windows) > 1 {
		section := report.Section{
			Kind: "windows", Title: "AnyPS5 windows",
			Source: windows[0].Source, Labels: map[string]string{"kind": "windows"},
		}
		add(&section, windowTable(windows), buildTable(groups, traces))
		overview = append(overview, section)
	}
	return builds, overview
}

// shorten keeps the tables of secondary sections out of the short report.
func shorten(sections []report.Section) {
	for _, section := range sections {
		for i := range section.Tables {
			section.Tables[i].Detail = true
		}
	}
}

func lineSection(line *summary.Line) report.Section {
	section := report.Section{Kind: "window", Title: windowTitle, Source: fmt.Sprintf("%s:%d", line.Source, line.Number)}
	section.Findings = diagnosticFindings(line)
	measureLine(&section, line)
	if line.GPUBusy != nil {
		measure(&section, gpuPerFrame, *line.GPUBusy)
	}
	judge(&section, lineStats(line), lineLoad(line), topPhasesTable)
	phases := topPhasesTable.Of()
	phases = analyzer.Fill(phases, line.Phases(), mostRows, func(phase summary.Entry) report.Row {
		return report.Row{"name": phase.Name, "inclusive_per_frame": phase.Value * 1e6}
	})
	add(&section, phases, recording(line), summaryFields(line))
	return section
}

// average replaces a section's metrics by their means over repeated windows.
func average(section *report.Section, group []*summary.Line) {
	samples := map[string][]float64{}
	for _, line := range group {
		for _, metric := range lineSection(line).Metrics {
			samples[metric.Name] = append(samples[metric.Name], metric.Value)
		}
	}
	section.Source = group[0].Source
	// A hitch count is known only where it is 0, and the mean of just those would mislead.
	section.Metrics = slices.DeleteFunc(section.Metrics, func(metric report.Metric) bool {
		partial := len(samples[metric.Name]) < len(group)
		if partial {
			section.Unavailable = append(section.Unavailable, report.Unavailable{
				Name: metric.Name, State: report.Absent, Reason: "not every summary line tells it",
			})
		}
		return partial
	})
	for i := range section.Metrics {
		metric := &section.Metrics[i]
		mean, low, high, _ := stats.MeanInterval(samples[metric.Name])
		metric.Statistic = "mean"
		metric.Samples = samples[metric.Name]
		metric.Value = mean
		metric.Low = &low
		metric.High = &high
	}
}

func frameRow(line *summary.Line) report.Row {
	s := lineStats(line)
	row := report.Row{"presents": s.Count, "p50": s.P50, "p90": s.P90, "p99": s.P99, "max": s.Max}
	if line.GPUBusy != nil {
		row["gpu_busy"] = int64(*line.GPUBusy)
	}
	return row
}

func windowTable(windows []*summary.Line) report.Table {
	return analyzer.Fill(windowsTable.Of(), windows, mostRows, func(line *summary.Line) report.Row {
		row := frameRow(line)
		row["line"], row["commit"], row["window"] = line.Number, line.Commit(), line.Window.Spec
		row["bound"] = string(lineLoad(line).bound(lineStats(line)))
		row["trace_dropped"] = line.Dropped
		row["trace"] = line.Trace
		return row
	})

}

// buildTable compares the typical frame of each build with that of the first.
func buildTable(groups [][]*summary.Line, traces int) report.Table {
	table := buildsTable.Of()
	if len(groups) < 2 {
		return table
	}
	p50s := func(group []*summary.Line) (times []float64) {
		for _, line := range group {
			times = append(times, float64(line.Frame.P50))
		}
		return times
	}
	for i, group := range groups {
		change := stats.Independent(p50s(groups[0]), p50s(group), alpha)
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
	table := summaryTable.Of()
	return analyzer.Fill(table, line.Fields(), mostRows, func(field summary.Field) report.Row {
		return report.Row{"field": field.Name, "value": field.Value}
	})
}

func droppedFindings(lines []*summary.Line) []report.Finding {
	dropped := slices.DeleteFunc(slices.Clone(lines), func(line *summary.Line) bool { return !line.Dropped })
	if len(dropped) == 0 {
		return nil
	}
	finding := traceDropped.Of(
		"A thread's buffer overflowed, so its trace is incomplete. The summary's own figures are whole.",
		fmt.Sprintf("in %s, first at %s:%d%s", units.Plural(len(dropped), "line"), dropped[0].Source, dropped[0].Number,
			dropped[0].Drops()))
	if slices.ContainsFunc(dropped, (*summary.Line).TotalsFull) {
		finding.Message = "A thread had more names than AnyPS5 can sum, " +
			"so the summary's phases and busy shares are too low."
		finding.Next = ""
	}
	return []report.Finding{finding}
}
