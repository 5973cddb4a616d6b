// Package frames explains AnyPS5's traces, summaries and bench files, any
// other Chrome trace, and the logs of PresentMon and MangoHud.
//
// They share one analyzer, so that a frame time is the same metric whichever
// file it came from, and a trace can be compared with a summary line.
package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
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
	listed  int // how many frames and batches were asked for, or 0
	marker  string
	summary *summaries // from the flag
}

// mostRows bounds the tables that could have a row for every event.
const mostRows = 10000

// rows is how many rows of a ranking will be shown.
func (r request) rows() int { return cmp.Or(r.Top, math.MaxInt) }

func newRequest(options analyzer.Options) (request, error) {
	r := request{Options: options, marker: options.Flags[markerFlag]}
	if text, given := options.Flags[framesFlag]; given {
		var err error
		r.listed, err = strconv.Atoi(text)
		if err != nil || r.listed < 1 {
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
	explain := func(execution *analyzer.Execution) ([]analyzer.Result, error) { return r.execution(ctx, execution) }
	results, err := analyzer.EachExecution(ctx, subject, explain)
	missing := newSection("unfinished", "AnyPS5", "")
	missing.Label("kind", missing.Kind)
	sayUnfinished(missing, subject)
	if len(missing.Findings) > 0 {
		results = append(results, *missing)
	}
	return results, err
}

func newSection(kind, title, source string) *analyzer.Result {
	return &analyzer.Result{Section: report.Section{Kind: kind, Title: title, Source: source}}
}

// execution gives a section for each trace, and for what the summary and bench files hold beyond them.
func (r request) execution(ctx context.Context, execution *analyzer.Execution) ([]analyzer.Result, error) {
	byFormat := map[string][]*analyzer.File{}
	for _, file := range execution.Files {
		byFormat[file.Format] = append(byFormat[file.Format], file)
	}
	library := newLibrary(byFormat[aps5.SummaryFormat], r.summary)
	captures, sampleless, traceFaults := r.traces(ctx, byFormat[traceevent.Format], library)
	benches, benchFaults := readBenches(byFormat[aps5.BenchFormat])
	chains, logFaults := r.frameLogs(byFormat[framelog.Format])

	windows, runs := library.rest()
	builds, overview := windowSections(windows, execution.Record == nil, len(captures))
	if len(windows) > 1 || len(captures)+len(runs) > 0 {
		shorten(builds)
	}
	captures = numbered(append(captures, builds...), "capture")
	sections := slices.Concat(overview, captures, numbered(r.soakSections(runs, benches), "run"), chains)
	if len(sections) > 0 {
		library.sayLosses(&sections[0])
		sections[0].Covers = sampleless // which spares the analyzer of profiles a second reading
	} else if len(sampleless) > 0 {
		sections = []analyzer.Result{{Covers: sampleless}}
	}
	return sections, errors.Join(traceFaults, benchFaults, logFaults, library.faults())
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
