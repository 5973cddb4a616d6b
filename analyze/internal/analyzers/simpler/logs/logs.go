// Package logs analyzes what a simpler program printed.
//
// Markers mean little without the lines around them, which name the case, the
// chip and what failed. So one reader sees every line and hands the markers to
// strace and the threads' lines to schedlog. It is shown the output of every
// run, and says nothing unless simpler's lines are there or were expected.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/strace"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
)

const warmupFlag = "warmup-rounds"

// Analyzer reads simpler's logs.
type Analyzer struct{}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	warmup := 0
	if text, given := options.Flags[warmupFlag]; given {
		var err error
		if warmup, err = strconv.Atoi(text); err != nil || warmup < 0 {
			return nil, analyzer.Usage(fmt.Errorf("--%s takes a number of rounds, not %q", warmupFlag, text))
		}
	}
	if subject.Run == nil {
		return analyzeLoose(ctx, subject.Executions[0], warmup, options)
	}
	return analyzeRun(ctx, subject, warmup, options)
}

func analyzeLoose(
	ctx context.Context, execution *analyzer.Execution, warmup int, options analyzer.Options,
) ([]analyzer.Result, error) {
	// Each log is a run of its own, except that the host.<pid>.log files of one output folder are its ranks.
	var runs [][]*analyzer.File
	for _, file := range execution.Files {
		if !simpler.IsHostLog(file.Name) {
			runs = append(runs, []*analyzer.File{file})
		}
	}
	hostLogs, faults := outputs.Newest(execution, outputs.HostLog)
	for _, ranks := range lists.GroupBy(hostLogs, func(f outputs.File) string { return cmp.Or(f.Folder, f.Dir()) }) {
		runs = append(runs, lists.Map(ranks, func(f outputs.File) *analyzer.File { return f.File }))
	}
	var results []analyzer.Result
	var silent error
	for _, files := range runs {
		r, err := readAll(ctx, execution, files)
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		own := slices.Concat(r.rounds(warmup, options), r.own(r.binds.Results(warmup)), r.threadResults())
		faults = errors.Join(faults, r.refusals)
		if len(own) > 0 && simpler.IsHostLog(files[0].Name) {
			outputs.Locate(execution, files[0]).SayWhich(&own[0])
		}
		results = append(results, own...)
		if cause, next := r.whyNoMarkers(); cause != "" {
			silent = errors.Join(silent, fmt.Errorf("%s has no [STRACE] markers: %s; %s", r.source, cause, next))
		}
	}
	if len(results) == 0 {
		return nil, errors.Join(faults, silent)
	}
	return outputs.Distinguish(results), faults
}

// analyzeRun takes rounds from the clean pass alone when that has any: the
// single round of a diagnostic pass is slowed by what it records.
func analyzeRun(
	ctx context.Context, subject *analyzer.Subject, warmup int, options analyzer.Options,
) ([]analyzer.Result, error) {
	var clean, probed, results []analyzer.Result
	var reported *strace.Log
	var watched []*reading
	var profiled bool
	var faults error
	for _, execution := range subject.Executions {
		r, err := readAll(ctx, execution, execution.Files)
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		rounds := r.rounds(warmup, options)
		if execution.Record.Pass == resolved.CleanPass {
			clean = append(clean, rounds...)
			results = append(results, r.own(r.binds.Results(warmup))...)
			if reported == nil && len(rounds) > 0 {
				reported = r.markers
			}
		} else {
			probed = append(probed, rounds...)
		}
		if isWatched(execution) {
			watched = append(watched, r)
		}
		results = append(results, r.threadResults()...)
		faults = errors.Join(faults, r.refusals)
		profiled = profiled || slices.ContainsFunc(r.threads, threadLog.Profiled)
	}
	for _, r := range watched {
		r.askAboutHost(cmp.Or(reported, r.markers))
	}
	if len(clean) == 0 {
		clean, probed = probed, nil
	}
	for _, result := range probed { // their spans still belong beside their samples
		if isWatched(result.Execution) && result.Observed != nil {
			results = append(results, analyzer.Result{Execution: result.Execution, Observed: result.Observed})
		}
	}
	explained, err := explainFailures(ctx, subject)
	if !profiled {
		explained = append(explained, onlyAVariable(subject)...)
	}
	return slices.Concat(clean, results, explained), errors.Join(faults, err)
}

func isWatched(execution *analyzer.Execution) bool {
	return execution.Captures("wall") || execution.Captures("samples")
}

// hostPass is the pass whose profile is narrowed to the rounds without being asked.
const hostPass = "host"

// askAboutHost asks what a profiled execution did in the phases that make the reported
// rounds host-bound. It also narrows the host pass.
func (r *reading) askAboutHost(reported *strace.Log) {
	execution, clock := r.execution, r.execution.Clock()
	if clock == nil {
		return
	}
	execution.Questions = append(execution.Questions, r.markers.Questions(reported, clock)...)
	if execution.During != nil || execution.Record.Pass != hostPass {
		return
	}
	phase := ""
	if len(execution.Questions) > 0 {
		phase = execution.Questions[0].During.Name
	}
	if during := r.markers.Select(phase, clock); len(during.Parts) > 0 {
		execution.During = during
	}
}
