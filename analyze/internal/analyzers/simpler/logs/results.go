package logs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/schedlog"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/strace"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// own says in each result what it is about.
func (r *reading) own(results []analyzer.Result) []analyzer.Result {
	for i := range results {
		results[i].Execution, results[i].Source = r.execution, r.source
	}
	return results
}

func (r *reading) refuse(err error) {
	r.refusals = errors.Join(r.refusals, &analyzer.FileError{Path: r.source, Err: err})
}

func (r *reading) rounds(warmup int, options analyzer.Options) []analyzer.Result {
	if !r.markers.HasMarkers() {
		return nil
	}
	failures := r.failures()
	shared, err := r.placeCases()
	if err := cmp.Or(r.markers.Err, err); err != nil {
		r.refuse(err)
		if len(failures) == 0 {
			return nil
		}
		return r.own([]analyzer.Result{{Section: report.Section{Findings: failures}}})
	}
	r.markers.FailCases(r.failed)
	results := r.markers.Results(warmup, options)
	first := &results[0]
	first.Findings = slices.Concat(failures, first.Findings, shared)
	r.addLosses(first)
	r.checkRounds(results)
	kind, title := "", strace.Title
	if r.markers.Simulated() {
		kind, title = "simulated", title+" on the simulator (not NPU times)"
		first.Say(outputs.Simulator.Sayf(
			"This ran on the simulator, whose times measure host threads and say nothing about an NPU."))
	}
	for i := range results {
		results[i].Analyzer, results[i].Kind, results[i].Title = strace.Name, kind, title
	}
	return r.own(results)
}

// placeCases deals with case lines that went to stdout while the markers went to stderr.
func (r *reading) placeCases() ([]report.Finding, error) {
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
		const message = "Each case was given an equal share of the rounds, in order."
		return []report.Finding{casesByCount.Of(message, evidence)}, nil
	}
	if callables := r.markers.Callables(); callables == 0 || callables >= len(names) {
		return nil, nil // each case has a callable, and so a section, of its own
	}
	return nil, fmt.Errorf("%s, so their rounds cannot be told apart; %s", evidence, bothStreams)
}

// threadResults must follow rounds. Outside a device's log the lines name no
// process, so they count for the one whose markers they stand among.
func (r *reading) threadResults() []analyzer.Result {
	var results []analyzer.Result
	for _, log := range r.threads {
		mixed := false
		own := log.Results(func(position int) schedlog.Writer {
			if log.device != "" {
				return schedlog.Writer{}
			}
			run, rank, known := r.markers.WriterAt(position)
			mixed = mixed || !known || r.markers.Err != nil
			return schedlog.Writer{Run: run, Rank: rank}
		})
		if mixed {
			r.refuse(errors.New("its scheduler lines are from several processes at once, and name none; " +
				"profile one chip at a time"))
			break
		}
		for _, result := range own {
			result.Label("device", log.device)
			result.Label("case", log.caseName)
			if len(r.cases) == 1 {
				result.Label("case", r.cases[0])
			}
			results = append(results, result)
		}
	}
	return r.own(results)
}
