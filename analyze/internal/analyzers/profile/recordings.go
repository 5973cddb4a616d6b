package profile

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/perfscript"
	"github.com/perfrig/perfrig/analyze/internal/read/recording"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

var (
	samplesMetric = analyzer.Count("samples", "How many samples of the event the profile holds.")
	timeMetric    = analyzer.Metric{
		Name: "sampled_time", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "The CPU time that the samples of a clock stand for.", Formula: "the sum of their periods",
	}
	eventsMetric = analyzer.Metric{
		Name: "sampled_events", Unit: report.Count, Better: report.Lower, Primary: true,
		Meaning: "How many events, such as cycles, the samples stand for.", Formula: "the sum of their periods",
	}
	kernelMetric = analyzer.Share("kernel_share", "The share of the profile that was in kernel mode.")
	brokenMetric = analyzer.Share("broken_stack_share",
		"The share of the profile whose stack is known not to reach the outermost function.")
	unresolvedMetric = analyzer.Share("unresolved_frame_share",
		"The share of the frames of all samples that have no function name.")
	lostMetric = analyzer.Count("lost_samples",
		"Samples of any event of the recording that the kernel could not store.").InDetail()
	throttleMetric = analyzer.Count("sampling_pauses",
		"How often the kernel paused sampling because it came too fast.").InDetail()
)

// recordings explains each event of a perf.data, or of the text that perf script made of one.
type recordings struct{}

func (recordings) About() analyzer.About {
	return analyzer.About{
		Name: "profile", Title: "Profile", PassImplied: true,
		Reads: []string{perfdata.Format, perfscript.Format},
		Flags: []analyzer.Flag{analyzer.SymbolsFlag, analyzer.CommFlag, analyzer.DuringFlag},
		Metrics: []analyzer.Metric{
			samplesMetric, timeMetric, eventsMetric, kernelMetric, brokenMetric, unresolvedMetric,
			lostMetric, throttleMetric, importMetric, collectionMetric, unreadMetric,
		},
		Tables: []analyzer.Table{
			moduleTable, commandTable, threadTable, hotLineTable, sourceTable, hotInstructionTable, disassemblyTable,
			nativeTable, importTable,
		},
		Findings: []analyzer.Finding{
			samplesUnavailable, noSamples, waitsNotTimed, sourceNewer, noCode, noLines,
			recordingCut, recordsSkipped, traceSkipped, samplesLost, samplesThrottled, timeNotSampled,
			slowImports, stacksUnread, interpreterUnread,
		},
	}.With(common)
}

func (recordings) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	explain := func(execution *analyzer.Execution, file *analyzer.File) ([]analyzer.Result, error) {
		if file.Format == perfscript.Format {
			return explainScript(ctx, file, options)
		}
		return explainRecording(ctx, execution, file, options)
	}
	results, err := analyzer.EachFile(ctx, subject, explain)
	return append(sampling(subject), results...), err
}

func explainRecording(
	ctx context.Context, execution *analyzer.Execution, file *analyzer.File, options analyzer.Options,
) ([]analyzer.Result, error) {
	var sampled *rundir.Execution // if its sampler wrote the file
	if file.Name == path.Join(rundir.CapturedDir, rundir.SamplesFile) {
		sampled = execution.Record
	}
	// A run has stored the lines of all calls. Reading them from the binaries is slow, so that must be asked for.
	_, focused := options.Flags[analyzer.FunctionFlag.Name]
	calls := sampled != nil || focused || wantsLines(options)
	naming := recording.Options{
		Symbols: options.Flags[analyzer.SymbolsFlag.Name], Lines: calls, Progress: options.Progress,
	}
	r, err := recording.Open(file.Disk(), naming)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	timed := newTiming(execution, r, options)
	samples := timed.selected(ofCommand(r.Samples(ctx), options))
	holds := format{modules: true, lines: true, calls: calls, code: true}
	tallies, err := tallyEvents(samples, holds, timed, options)
	if err != nil {
		return nil, err
	}
	if len(tallies) == 0 && r.Cut != nil {
		return nil, fmt.Errorf("it holds no sample, and %w", r.Cut)
	}

	during := execution.During
	if during != nil && len(tallies) == 0 {
		if sources := timed.observed(); sources != nil {
			return []analyzer.Result{{Observed: sources}}, nil
		}
		return nil, nil
	}

	var results []analyzer.Result
	var kept int64
	labels := eventLabels(r.Events)
	_, filtered := options.Flags[analyzer.CommFlag.Name]
	for _, index := range slices.Sorted(maps.Keys(tallies)) {
		s := tallies[index].summarize(recording.Describe(r.Events[index]), tallies[index].samples)
		s.during = during
		result := s.recordedResult(r.Events[index])
		result.Narrowed = during != nil
		s.addInterpreters(&result, r.Interpreters())
		if len(labels) > 1 {
			result.Label("event", labels[index])
		}
		if sampled != nil && !filtered && during == nil && r.Lost+r.Throttled == 0 {
			gaps := unsampled(s.event, s.weight, sampled.Times)
			result.Say(gaps...)
			result.Facts.Profile.Partial = len(gaps) > 0
		}
		results = append(results, result)
		kept += s.samples
	}
	if len(results) == 0 {
		results = emptyResults(options)
	}

	first := &results[0]
	first.Observed = timed.observed()
	first.Measure(lostMetric, float64(r.Lost))
	first.Measure(throttleMetric, float64(r.Throttled))
	addDamage(first, r.Recording)
	if sampled == nil { // the sampler has put its own notes on the execution
		addLosses(first, r.Recording, kept)
	}
	return results, nil
}

// ofCommand keeps the samples that --comm asks for.
func ofCommand(samples observed.Samples, options analyzer.Options) observed.Samples {
	comm, filtered := options.Flags[analyzer.CommFlag.Name]
	if !filtered {
		return samples
	}
	return samples.Select(observed.Always(), func(task observed.Task) bool { return task.Name == comm })
}

// tallyEvents gives a tally for each event that has some weight, by its index. timed may be nil.
func tallyEvents(samples observed.Samples, of format, timed *timing, options analyzer.Options) (map[int]*tally, error) {
	tallies := map[int]*tally{}
	err := samples.Overlapped()(func(s *observed.Sample) {
		t := tallies[s.Event]
		if t == nil {
			t = newTally(of, options)
			if timed != nil {
				t.course, t.timed = options.Course(), timed
			}
			tallies[s.Event] = t
		}
		t.add(s)
	})
	maps.DeleteFunc(tallies, func(_ int, t *tally) bool { return t.weight == 0 })
	return tallies, err
}

// sampledResult adds the figures of an event that perf or perfrig has sampled. The method says how.
func (s *summary) sampledResult(method string) analyzer.Result {
	result := s.result()
	result.Kind, result.Title, result.Method = method, "Profile of "+method, method
	result.Measure(samplesMetric, float64(s.samples))
	if s.event.Unit == report.Nanoseconds {
		result.Measure(timeMetric, float64(s.weight))
	} else {
		result.Measure(eventsMetric, float64(s.weight))
	}
	if !s.event.UserOnly {
		result.Measure(kernelMetric, s.share(s.kernel))
	}
	return result
}

// recordedResult adds what only a perf.data tells.
func (s *summary) recordedResult(event *perfdata.Event) analyzer.Result {
	method := event.Name
	if event.Rate > 0 {
		method += fmt.Sprintf(" at %d Hz", event.Rate)
	}
	if event.UserOnly {
		method += ", user mode only"
	}
	result := s.sampledResult(method)
	if event.Has(perfdata.HasChain) {
		result.Measure(brokenMetric, s.share(s.graph.truncated()))
	} else {
		result.Lack(analyzer.Metric{Name: callerTable.Name}, "the samples were recorded without stacks", "")
	}
	result.Measure(unresolvedMetric, stats.Share(s.unnamedFrames, s.frames))
	return result
}

func emptyResults(options analyzer.Options) []analyzer.Result {
	const message = "No sample was taken: the workload hardly ran, or the event never happened."
	finding := noSamples.Try(moreSamples).Of(message, "")
	if comm, filtered := options.Flags[analyzer.CommFlag.Name]; filtered {
		finding = noSamples.Try("leave out --comm to see the names").Sayf("No sample is of a thread named %q.", comm)
		finding.Level = report.Warning
	}
	result := analyzer.Result{Facts: facts.Facts{Profile: &facts.Profile{}}}
	result.Measure(samplesMetric, 0)
	result.Say(finding)
	return []analyzer.Result{result}
}

// eventLabels gives each event that can have samples a name that no other has, by its index.
func eventLabels(events []*perfdata.Event) map[int]string {
	labels, seen := map[int]string{}, map[string]int{}
	for index, event := range events {
		if event.IsDummy() {
			continue
		}
		labels[index] = event.Name
		seen[event.Name]++
		if seen[event.Name] > 1 {
			labels[index] += fmt.Sprintf(" #%d", seen[event.Name])
		}
	}
	return labels
}
