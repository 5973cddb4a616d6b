// Package results turns a benchmark's own figures into metrics.
//
// Repetitions within one process share its luck in memory layout and placement.
// In a run, each figure is therefore reduced to its median in an execution, and only
// executions count as samples. A loose file has nothing but its repetitions, so it keeps them.
package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/benchmarks"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

const (
	// prefix keeps names from the input apart from perfrig's own.
	prefix = "bench."
	// mostShown is how many figures the short report lists.
	mostShown = 30
)

// metrics has the narrower patterns first, since the first that fits a name declares it.
var metrics = []analyzer.Metric{
	{
		Name: prefix + "*.user_time", Reported: true,
		Meaning: "The CPU time of a command in its own code, as hyperfine gives it.",
	},
	{
		Name: prefix + "*.system_time", Reported: true,
		Meaning: "The CPU time of a command in the kernel, as hyperfine gives it.",
	},
	{
		Name: prefix + "*.memory", Reported: true, Own: true, Peak: true,
		Meaning: "The most memory of a command, as hyperfine gives it.",
	},
	{
		Name: prefix + "*.max_bytes_used", Reported: true, Own: true, Peak: true,
		Meaning: "The most memory of a benchmark, as Google Benchmark gives it.",
	},
	{
		Name: prefix + "*", Reported: true, Own: true,
		Meaning: "A figure that the benchmark reported itself: the median of its repetitions in one execution.",
	},
}

var (
	benchmarkFailed = analyzer.Failure("benchmark_failed")
	linesSkipped    = analyzer.Warning("benchmark_lines_skipped", "")
	manyFigures     = analyzer.Note("benchmark_many", "--top 0 lists them all")
)

// Analyzer reads the results of Go benchmarks, Google Benchmark and hyperfine, and JSON Lines.
type Analyzer struct{}

// About describes the analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "benchmarks", Title: "The benchmark's own results", Reads: []string{benchmarks.Format}, Piecewise: true,
		Metrics: metrics, Findings: []analyzer.Finding{benchmarkFailed, linesSkipped, manyFigures},
	}
}

// isNamedAsResults reports whether the workload left a file whose name says that it holds results.
func isNamedAsResults(name string) bool {
	base := strings.ToLower(path.Base(name))
	hints := []string{".jsonl", "bench", "hyperfine", "result", "metric"}
	hinted := slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(base, hint) })
	return hinted && strings.HasPrefix(name, rundir.OutDir+"/")
}

// Analyze gives a section for each execution or loose file, and in it for each configuration and run.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	results, err := analyzer.EachExecution(ctx, subject, func(e *analyzer.Execution) ([]analyzer.Result, error) {
		if e.Record == nil {
			return gatherEach(ctx, e, options.Compared)
		}
		return gather(ctx, e, lists.Filter(e.Files, mayHoldResults), false)
	})
	preferCleanPass(results)
	return results, errors.Join(subject.EmptyFiles(isNamedAsResults), err)
}

// preferCleanPass keeps an extra pass's disturbed figures out of the short report where it has the clean ones.
func preferCleanPass(results []analyzer.Result) {
	clean := map[string]bool{}
	for _, result := range results {
		for _, metric := range result.Metrics {
			clean[metric.Name] = clean[metric.Name] || isClean(result.Execution)
		}
	}
	for _, result := range results {
		for i, metric := range result.Metrics {
			result.Metrics[i].Detail = metric.Detail || clean[metric.Name] && !isClean(result.Execution)
		}
	}
}

// mayHoldResults is false for a run's logs other than the workload's own output, such as a companion's.
func mayHoldResults(file *analyzer.File) bool {
	isOutput := file.Name == rundir.StdoutLog || strings.HasPrefix(file.Name, rundir.OutDir+"/")
	return isOutput || path.Ext(file.Name) != ".log"
}

func isClean(e *analyzer.Execution) bool {
	return e.Record == nil || e.Record.Pass == resolved.CleanPass
}

// gatherEach keeps loose files apart. Their labels are their names in the folder, so two folders can be compared.
func gatherEach(ctx context.Context, execution *analyzer.Execution, compared bool) ([]analyzer.Result, error) {
	var results []analyzer.Result
	var names []string
	var faults []error
	for _, file := range execution.Files {
		found, err := gather(ctx, execution, []*analyzer.File{file}, compared)
		results = append(results, found...)
		faults = append(faults, err)
		name := file.Name
		if file.Named {
			name = file.Path
		}
		names = append(names, slices.Repeat([]string{name}, len(found))...)
	}
	if len(results) > 0 && results[0].Source != results[len(results)-1].Source {
		for i := range results {
			results[i].Labels["file"] = names[i]
		}
	}
	return results, errors.Join(faults...)
}

// gather reads some files as one. The first result has the findings.
func gather(
	ctx context.Context, execution *analyzer.Execution, group []*analyzer.File, needsRepetitions bool,
) ([]analyzer.Result, error) {
	var result analyzer.Result
	var figures, rounded []figure
	var faults []error
	hasDocument := false
	for _, file := range group {
		found, err := readFile(ctx, file)
		faults = append(faults, err)
		for _, failure := range found.failures {
			result.Say(benchmarkFailed.Of(failure, file.Path))
			result.Source = file.Path
		}
		if len(found.figures)+len(found.rounded) == 0 {
			continue
		}
		figures = append(figures, found.figures...)
		rounded = append(rounded, found.rounded...)
		hasDocument = hasDocument || found.documents > 0
		result.SelfTimed = result.SelfTimed || found.selfTimed
		result.Source = file.Path
		result.Say(linesSkipped.SkippedLines(found.skipped, file.Path)...)
	}
	if !hasDocument {
		figures = append(figures, rounded...)
	}
	parts := apart(figures, needsRepetitions)
	if len(parts) == 0 && len(result.Findings) > 0 {
		parts = []part{{labels: map[string]string{}}}
	}
	var results []analyzer.Result
	for _, p := range parts {
		own := result
		own.Labels = p.labels
		own.Stem = soleCommand(p.figures)
		reduce(p.figures, &own.Section, execution.Record == nil)
		results = append(results, own)
		result.Findings = nil
	}
	return results, errors.Join(faults...)
}

// soleCommand gives the start of the metrics' names, if all are of one command that hyperfine timed.
func soleCommand(figures []figure) string {
	timed := lists.Filter(figures, func(f figure) bool { return f.command != "" })
	if len(timed) == 0 || slices.ContainsFunc(timed, func(f figure) bool { return f.command != timed[0].command }) {
		return ""
	}
	return prefix + timed[0].command + "."
}

// readFile gives no error for a log that merely holds no results.
func readFile(ctx context.Context, file *analyzer.File) (content, error) {
	return analyzer.Parse(file, func(r io.Reader) (content, error) {
		found, err := read(input.Until(ctx, r))
		switch {
		case len(found.figures)+len(found.rounded) > 0:
			return found, err
		case found.skipped.Lines > 0 && (found.certain || isNamedAsResults(file.Name)):
			return found, fmt.Errorf("it holds no result that can be read; line %d is damaged", found.skipped.First)
		case found.certain:
			return found, err
		}
		return found, nil
	})
}

// figure is one value that a benchmark reported.
type figure struct {
	name, unit string
	value      float64
	better     report.Direction
	detail     bool
	// repetitions are those behind a value that the benchmark has summed up itself.
	repetitions []float64
	// command is set on a time that hyperfine took.
	command string
	setting
}

// reduce adds a metric for each name, in the order of first sight.
func reduce(figures []figure, section *report.Section, keepRepetitions bool) {
	shown := 0
	for _, repeated := range lists.GroupBy(figures, func(f figure) string { return f.name }) {
		if slices.ContainsFunc(repeated, func(f figure) bool { return f.unit != repeated[0].unit }) {
			section.Unavailable = append(section.Unavailable, report.Unavailable{
				Name: prefix + repeated[0].name, State: report.Absent, Reason: "it was reported in different units",
			})
			continue
		}
		metric := median(repeated)
		if !keepRepetitions {
			metric.Repetitions = nil
		}
		if !metric.Detail {
			shown++
			metric.Detail = shown > mostShown
		}
		section.Metrics = append(section.Metrics, metric)
	}
	if shown > mostShown {
		message := fmt.Sprintf("The benchmark reported %d figures, and the short report lists the first %d.",
			shown, mostShown)
		section.Findings = append(section.Findings, manyFigures.Of(message, ""))
	}
}

// median makes a metric of the figures that have one name.
func median(repeated []figure) report.Metric {
	values := lists.Map(repeated, func(f figure) float64 { return f.value })
	first := repeated[0]
	declared := analyzer.Metric{
		Name: prefix + first.name, Unit: first.unit, Better: first.better,
		Detail: first.detail, Headline: !first.detail,
	}
	metric := declared.Of(stats.Median(values))
	metric.Repetitions = first.repetitions
	if len(values) > 1 {
		metric.Repetitions = values
	}
	return metric
}
