package profile

import (
	"context"
	"errors"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/tracesamples"
	"github.com/perfrig/perfrig/internal/traceevent"
)

var (
	traceSamples        = analyzer.Count("trace_samples", `The entries of a trace's list "samples" that have a stack.`)
	traceSamplesCut     = analyzer.Warning("trace_cut", "")
	traceSamplesSkipped = analyzer.Warning("trace_samples_skipped", "")
)

// traceFiles explains the samples of a Chrome trace. Its events are another analyzer's.
type traceFiles struct{}

func (traceFiles) About() analyzer.About {
	return analyzer.About{
		Name: "trace-samples", Title: "Samples of the trace", Reads: []string{traceevent.Format},
		Metrics:  []analyzer.Metric{traceSamples},
		Findings: []analyzer.Finding{traceSamplesCut, traceSamplesSkipped},
	}.With(common)
}

func (traceFiles) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachFile(ctx, subject, func(_ *analyzer.Execution, file *analyzer.File) ([]analyzer.Result, error) {
		return explainTrace(file, options)
	})
}

func explainTrace(file *analyzer.File, options analyzer.Options) ([]analyzer.Result, error) {
	text, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer text.Close()
	parsed, err := tracesamples.Read(text)
	if err != nil {
		return nil, err
	}
	tallies := make([]*tally, len(parsed.Events))
	for i := range tallies {
		tallies[i] = newTally(format{}, options)
	}
	parsed.Samples(func(s *observed.Sample) { tallies[s.Event].add(s) })
	var results []analyzer.Result
	for i, event := range parsed.Events {
		if tallies[i].weight == 0 {
			continue
		}
		result := tallies[i].summarize(event, parsed.Counts[i]).result()
		result.Measure(traceSamples, float64(parsed.Counts[i]))
		if len(tallies) > 1 {
			result.Label("event", event.Name)
		}
		results = append(results, result)
	}
	const needs = `a sample needs a weight, and an "sf" that "stackFrames" has with all its parents`
	switch {
	case len(results) == 0 && parsed.Damage.Cut:
		return nil, errors.New("it is cut off before the stacks of its samples")
	case len(results) == 0:
		return nil, errors.New("none of its samples can be read: " + needs)
	}
	if parsed.Damage.Cut || parsed.Damage.Trailing || parsed.Damage.Zeros > 0 {
		results[0].Say(traceSamplesCut.Cut("The trace", parsed.Damage.String()))
	}
	if parsed.Skipped > 0 {
		results[0].Say(traceSamplesSkipped.Skipped(parsed.Skipped, "sample", "", needs))
	}
	return results, nil
}
