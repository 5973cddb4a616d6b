// Package frames explains AnyPS5's traces, summaries and bench files, any
// other Chrome trace, and the logs of PresentMon and MangoHud.
//
// They share one analyzer, so that a frame time is the same metric whichever
// file it came from, and a trace can be compared with a summary line.
package frames

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/read/aps5"
	"github.com/perfrig/perfrig/analyze/internal/read/framelog"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// The analyzer's flags.
const (
	framesFlag  = "frames"
	markerFlag  = "frame-marker"
	summaryFlag = "summary"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{frames{}} }

type frames struct{}

// request is the options with the flags understood.
type request struct {
	analyzer.Options
	frames  int // 0 if not given
	marker  string
	summary *summaries // from the flag
}

func newRequest(options analyzer.Options) (request, error) {
	r := request{Options: options, marker: options.Flags[markerFlag]}
	if text, given := options.Flags[framesFlag]; given {
		var err error
		if r.frames, err = strconv.Atoi(text); err != nil || r.frames < 1 {
			return r, fmt.Errorf("--%s takes a number of frames from 1 up, not %q", framesFlag, text)
		}
	}
	if name, given := options.Flags[summaryFlag]; given {
		r.summary = readSummaries(&analyzer.File{Path: name})
		if r.summary.err != nil {
			return r, fmt.Errorf("--%s: %w", summaryFlag, r.summary.err)
		}
	}
	return r, nil
}

func (frames) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	r, err := newRequest(options)
	if err != nil {
		return nil, analyzer.Usage(err)
	}
	var results []analyzer.Result
	var faults []error
	for _, execution := range subject.Executions {
		own, err := r.execution(ctx, execution)
		faults = append(faults, err)
		for _, result := range own {
			result.Execution = execution
			results = append(results, result)
		}
	}
	if findings := append(unfinished(subject.Others), elsewhere(subject.Executions)...); len(findings) > 0 {
		results = append(results, analyzer.Result{
			Section: report.Section{
				Kind: "unfinished", Title: "AnyPS5",
				Labels: map[string]string{"kind": "unfinished"}, Findings: findings,
			},
		})
	}
	return results, errors.Join(faults...)
}

// execution gives a section for each trace, and for what the summary and bench files hold beyond them.
func (r request) execution(ctx context.Context, execution *analyzer.Execution) ([]analyzer.Result, error) {
	byFormat := map[string][]*analyzer.File{}
	for _, file := range execution.Files {
		byFormat[file.Format] = append(byFormat[file.Format], file)
	}
	library := newLibrary(byFormat[aps5.SummaryFormat], r.summary)
	var faults []error
	var captures []analyzer.Result
	var sampleless analyzer.Result // spares the analyzer of profiles a second reading
	progress := newProgress(r.Progress, byFormat[traceevent.Format])
	for _, file := range byFormat[traceevent.Format] {
		t, err := readTrace(ctx, file)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		progress(file)
		if err != nil || t.Samples == 0 {
			sampleless.Covers = append(sampleless.Covers, file)
		} else if t.Slices+len(t.Async)+len(t.Instants) == 0 {
			continue // it is a profile and nothing else
		}
		var section analyzer.Result
		if err == nil {
			section, err = r.traceResult(t, file, library)
		}
		if err != nil {
			faults = append(faults, err)
			continue
		}
		if len(byFormat[traceevent.Format]) > 1 {
			// Reports show these sections side by side, under their numbers alone.
			section.Tables = slices.Insert(section.Tables, 0, capturesTable.Of(report.Row{"file": file.Path}))
		}
		captures = append(captures, section)
	}
	var benches []*summary.Bench
	for _, file := range byFormat[aps5.BenchFormat] {
		if bench, err := readBench(file); err != nil {
			faults = append(faults, err)
		} else {
			benches = append(benches, bench)
		}
	}
	windows, runs := library.rest()
	builds, overview := windowSections(windows, execution.Record == nil, len(captures))
	if len(windows) > 1 || len(captures)+len(runs) > 0 {
		shorten(builds)
	}
	captures = append(captures, resultsOf(builds)...)
	soaks := resultsOf(r.soakSections(runs, benches))
	chains, err := r.frameLogs(byFormat[framelog.Format])
	faults = append(faults, err)
	sections := slices.Concat(resultsOf(overview), numbered(captures, "capture"), numbered(soaks, "run"), chains)
	if len(sections) > 0 {
		sections[0].Findings = append(sections[0].Findings, library.findings()...)
		sections[0].Covers = sampleless.Covers
	} else if len(sampleless.Covers) > 0 {
		sections = append(sections, sampleless)
	}
	return sections, errors.Join(append(faults, library.faults()...)...)
}

func resultsOf(sections []report.Section) []analyzer.Result {
	results := make([]analyzer.Result, len(sections))
	for i, section := range sections {
		results[i].Section = section
	}
	return results
}

// numbered tells several sections apart by their place. File names would not
// do, since they hold a pid that differs in the next run.
func numbered(sections []analyzer.Result, label string) []analyzer.Result {
	if len(sections) > 1 {
		for i := range sections {
			sections[i].Label(label, strconv.Itoa(i+1))
		}
	}
	return sections
}

// newProgress returns a function to call after each of the files.
func newProgress(tell func(files, allFiles int, bytes, allBytes int64), files []*analyzer.File) func(*analyzer.File) {
	var done int
	var bytes, allBytes int64
	for _, file := range files {
		allBytes += file.Size
	}
	return func(file *analyzer.File) {
		done, bytes = done+1, bytes+file.Size
		if tell != nil && len(files) > 1 {
			tell(done, len(files), bytes, allBytes)
		}
	}
}
