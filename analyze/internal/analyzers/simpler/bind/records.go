package bind

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
)

const (
	orchestration = "host_orch"
	largestFile   = 128 << 20
)

// Analyzer reads host_phase_records.jsonl.
type Analyzer struct{}

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{Name: name, Title: title, Reads: []string{simpler.HostPhases}}.With(About(), outputs.About())
}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	describeFile := func(r records, file outputs.File) (results []analyzer.Result) {
		for i, pid := range slices.Sorted(maps.Keys(r.byProcess)) {
			result := describe(r.byProcess[pid])
			result.Say(incomplete.SkippedLines(r.skipped, file.Path)...)
			if len(r.byProcess) > 1 {
				result.Label("process", fmt.Sprint(i))
			}
			if options.Charts {
				result.Observed = []observed.Source{timeline(r.byProcess[pid])}
			}
			results = append(results, result)
		}
		return results
	}
	return outputs.Each(ctx, subject, simpler.HostPhases, parseRecords, describeFile)
}

// invocation is a line of the file.
type invocation struct {
	PID     int     `json:"pid"`
	Clock   string  `json:"clock"`
	Dropped int     `json:"dropped"`
	Records []phase `json:"records"`
}

type records struct {
	byProcess map[int][]invocation
	skipped   input.Skipped
}

func parseRecords(text io.Reader) (records, error) {
	r := records{byProcess: map[int][]invocation{}}
	limited := &io.LimitedReader{R: text, N: largestFile}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, largestFile+1) // a whole bind is one line
	isBackwards := func(p phase) bool { return p.Start < 0 || p.End < p.Start }
	for number := 1; lines.Scan(); number++ {
		if limited.N == 0 {
			return r, fmt.Errorf("it is larger than the limit of %d MiB", largestFile>>20)
		}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var one invocation
		err := json.Unmarshal(lines.Bytes(), &one)
		if err != nil || len(one.Records) == 0 || slices.ContainsFunc(one.Records, isBackwards) {
			r.skipped.Add(number)
			continue
		}
		r.byProcess[one.PID] = append(r.byProcess[one.PID], one)
	}
	if lines.Err() == nil && len(r.byProcess) == 0 {
		return r, errors.New("no line holds the records of a bind")
	}
	return r, lines.Err()
}

// describe keeps the orchestrator's operations apart from the phases, since host_orch contains them.
func describe(invocations []invocation) analyzer.Result {
	var binds []bind
	var operations []phase
	dropped := 0
	for _, one := range invocations {
		dropped += max(0, one.Dropped)
		whole, _ := lists.Find(one.Records, func(p phase) bool { return p.Name == orchestration })
		var own bind
		var covered []intervals.Interval
		for _, p := range one.Records {
			if p.Name == orchestration || p.Start < whole.Start || p.Start >= whole.End {
				own = append(own, p)
				continue
			}
			operations = append(operations, p)
			covered = append(covered, intervals.Interval{Start: p.Start, End: min(p.End, whole.End)})
		}
		if len(covered) > 0 {
			rest := whole.End - whole.Start - intervals.Of(covered).Length()
			operations = append(operations, phase{Name: "(in no record)", End: rest})
		}
		binds = append(binds, own)
	}
	result := summarize(binds)
	groups := byName(operations)
	slices.SortStableFunc(groups, func(a, b []phase) int { return cmp.Compare(total(b), total(a)) })
	result.Show(timeTable(operationsTable, groups))
	if dropped > 0 { // the phases that come last are the first to go
		result.Metrics = nil
		result.Lack(controlPlaneTime, "simpler dropped records", "")
		result.Say(incomplete.Dropped(dropped, 0, "record", "counts and totals are too low"))
	}
	return result
}

func timeline(invocations []invocation) observed.Source {
	source := observed.Source{Name: "Bind phases", Origin: invocations[0].Records[0].Start}
	if invocations[0].Clock == "host_monotonic_ns" {
		source.Base = observed.Monotonic
	}
	var tracks observed.Recorder
	for _, one := range invocations {
		for _, p := range one.Records {
			thread := observed.Task{Name: fmt.Sprint("thread ", p.TID), PID: one.PID, TID: p.TID}
			tracks.Add(thread, observed.Span{Name: p.Name, Start: p.Start - source.Origin, End: p.End - source.Origin})
		}
	}
	source.Tracks = tracks.Tracks()
	return source
}
