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
	"path/filepath"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/strace"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/units"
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
	var results []analyzer.Result
	var silent []error
	groups, err := programRuns(execution)
	faults := []error{err}
	for _, files := range groups {
		r, err := readAll(ctx, files)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		rounds := r.rounds(execution, warmup, options, nil)
		own := slices.Concat(rounds, r.bindResults(execution, warmup), r.threadResults(execution))
		faults = append(faults, r.refusals...)
		if len(own) > 0 {
			if simpler.IsHostLog(files[0].Name) {
				outputs.SayWhich(&own[0].Section, execution, files[0])
			}
			results = append(results, own...)
		} else if lack, known := r.whyNoMarkers(nil); known && !r.hasMarkers() {
			silent = append(silent,
				fmt.Errorf("%s has no [STRACE] markers: %s; %s", r.source, lack.Evidence, lack.Next))
		}
	}
	outputs.Distinguish(results)
	if len(results) == 0 {
		faults = append(faults, silent...)
	}
	return results, errors.Join(faults...)
}

// programRuns groups loose logs. Each is a run of its own, except that the
// host.<pid>.log files of one output folder are its ranks.
func programRuns(execution *analyzer.Execution) ([][]*analyzer.File, error) {
	var hostLogs, others []*analyzer.File
	for _, file := range execution.Files {
		if simpler.IsHostLog(file.Name) {
			hostLogs = append(hostLogs, file)
		} else {
			others = append(others, file)
		}
	}
	var groups [][]*analyzer.File
	index := map[string]int{}
	hostLogs, err := outputs.Newest(execution, hostLogs)
	for _, file := range append(others, hostLogs...) {
		key := file.Path
		if simpler.IsHostLog(file.Name) {
			key = outputs.PlaceOf(file).Folder
			if key == "" {
				key = filepath.Dir(file.Path)
			}
		}
		at, known := index[key]
		if !known {
			at = len(groups)
			index[key] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], file)
	}
	return groups, err
}

func readAll(ctx context.Context, files []*analyzer.File) (*reading, error) {
	r := &reading{failed: map[string]string{}, drops: map[string]int64{}}
	r.markers.Budget = input.Budget{MiB: 300, Of: "markers and scheduler lines"}
	for i, file := range files {
		r.source = file.Path
		if i > 0 {
			r.source = filepath.Dir(file.Path)
		}
		if err := r.read(ctx, file); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// analyzeRun takes rounds from the clean pass alone when that has any: the
// single round of a diagnostic pass is slowed by what it records.
func analyzeRun(
	ctx context.Context, subject *analyzer.Subject, warmup int, options analyzer.Options,
) ([]analyzer.Result, error) {
	var clean, probed, results []analyzer.Result
	var reported []strace.Section
	watched := map[*analyzer.Execution][]strace.Section{}
	var profiled bool
	var faults []error
	for _, execution := range subject.Executions {
		r, err := readAll(ctx, execution.Files)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		r.source = execution.Source
		rounds := r.rounds(execution, warmup, options, execution.Series.Command.Expand(resolved.Given{}))
		if execution.Record.Pass == resolved.CleanPass {
			clean = append(clean, rounds...)
			results = append(results, r.bindResults(execution, warmup)...)
			if reported == nil {
				reported = r.sections
			}
		} else {
			probed = append(probed, rounds...)
		}
		if execution.Captures("wall") || execution.Captures("samples") {
			watched[execution] = r.sections
		}
		results = append(results, r.threadResults(execution)...)
		faults = append(faults, r.refusals...)
		for _, log := range r.threads {
			profiled = profiled || log.Profiled()
		}
	}
	for execution, own := range watched {
		if len(clean) == 0 {
			reported = own
		}
		askAboutHost(execution, own, reported)
	}
	if len(clean) == 0 {
		clean, probed = probed, nil
	}
	for _, result := range probed { // their spans still belong beside their samples
		if watched[result.Execution] != nil && result.Observed != nil {
			results = append(results, analyzer.Result{Execution: result.Execution, Observed: result.Observed})
		}
	}
	results = append(clean, results...)
	explained, err := explainFailures(ctx, subject)
	if !profiled {
		explained = append(explained, onlyAVariable(subject)...)
	}
	return append(results, explained...), errors.Join(append(faults, err)...)
}

func (r *reading) rounds(
	execution *analyzer.Execution, warmup int, options analyzer.Options, command []string,
) []analyzer.Result {
	if !r.hasMarkers() {
		return nil
	}
	findings, err := r.placeCases()
	if err = cmp.Or(r.markers.Err, err); err != nil {
		r.refuse(err)
		if findings = r.failures(); len(findings) == 0 {
			return nil
		}
		return []analyzer.Result{{Execution: execution, Section: report.Section{Source: r.source, Findings: findings}}}
	}
	r.markers.FailCases(r.failed)
	sections, simulated := r.markers.Sections(warmup, options), r.markers.Simulated()
	for i := range sections {
		sections[i].Source = r.source
		if simulated {
			sections[i].Kind = "simulated"
			sections[i].Title += " on the simulator (not NPU times)"
		}
	}
	sections[0].Findings = slices.Concat(r.failures(), sections[0].Findings, findings, r.losses())
	r.checkRounds(sections, command)
	if simulated {
		sections[0].Findings = append(sections[0].Findings, outputs.Simulator.Of(
			"This ran on the simulator, whose times measure host threads and say nothing about an NPU.", ""))
	}
	r.sections = sections
	results := make([]analyzer.Result, len(sections))
	for i, section := range sections {
		results[i] = analyzer.Result{Execution: execution, Section: section.Section}
	}
	if options.Charts {
		results[0].Observed = r.markers.Observed(options.Export != "")
	}
	return results
}

func (r *reading) bindResults(execution *analyzer.Execution, warmup int) []analyzer.Result {
	results := r.binds.Results(warmup)
	for i := range results {
		results[i].Execution, results[i].Source = execution, r.source
	}
	return results
}

func (r *reading) refuse(err error) {
	r.refusals = append(r.refusals, &analyzer.FileError{Path: r.source, Err: err})
}

// placeCases deals with case lines that went to stdout while the markers went to stderr.
func (r *reading) placeCases() ([]report.Finding, error) {
	const bothStreams = "keep both streams in one log, with 2>&1 or with pty: true in the recipe"
	names := slices.Compact(slices.Sorted(slices.Values(r.cases)))
	switch {
	case len(names) == 0 || r.markers.HasCases():
		return nil, nil
	case len(names) == 1:
		r.markers.ShareOut(names)
		return nil, nil
	}
	evidence := "the cases " + units.List(names, 5) + " were announced apart from the markers"
	if len(r.failed) == 0 && r.markers.ShareOut(r.cases) {
		finding := casesByCount.Of("Each case was given an equal share of the rounds, in order.", evidence)
		finding.Next = bothStreams
		return []report.Finding{finding}, nil
	}
	if callables := r.markers.Callables(); callables == 0 || callables >= len(names) {
		return nil, nil // each case has a callable, and so a section, of its own
	}
	return nil, fmt.Errorf("%s, so their rounds cannot be told apart; %s", evidence, bothStreams)
}
