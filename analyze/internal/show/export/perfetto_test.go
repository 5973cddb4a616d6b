package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
)

func timelineOf(name string, spans ...observed.Span) chart.Timeline {
	track := observed.Track{Task: observed.Task{Process: "app", Name: "main"}, Spans: observed.Listed(spans)}
	source := observed.Source{Name: name, Tracks: []observed.Track{track}}
	return chart.Timeline{Caption: chart.Caption{Title: name}, Sources: []observed.Source{source}}
}

// expectEvents compares those of some phases, each as its phase, name, tid, time, duration and arguments.
func expectEvents(t *testing.T, out *bytes.Buffer, phases string, want ...string) {
	t.Helper()
	var trace struct {
		TraceEvents []struct {
			Ph, Name string
			Tid      int
			Ts, Dur  json.Number
			Args     json.RawMessage
		}
	}
	if err := json.Unmarshal(out.Bytes(), &trace); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range trace.TraceEvents {
		if strings.Contains(phases, e.Ph) {
			words := fmt.Sprintln(e.Ph, e.Name, e.Tid, e.Ts, e.Dur, string(e.Args))
			got = append(got, strings.Join(strings.Fields(words), " "))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPerfettoGetsNestedThreadsAndExactTimes(t *testing.T) {
	const epoch = 1_700_000_000_000_000_000
	out := exported(t, "perfetto", timelineOf("Trace",
		observed.Span{Name: "astride", Start: epoch + 8000, End: epoch + 12000},
		observed.Span{Name: `in"side`, Start: epoch + 1, End: epoch + 1501},
		observed.Span{Name: "outer", Start: epoch + 1, End: epoch + 10000},
	))
	expectEvents(t, out, "X", "X outer 2 1700000000000000.001 9.999", `X in"side 2 1700000000000000.001 1.500`,
		"X astride 3 1700000000000008 4")
}

func TestPerfettoGetsFlowsAndCountersOnOneAxis(t *testing.T) {
	timeline := timelineOf("Tasks",
		observed.Span{Name: "load", Start: -1000, End: 2000, ID: 1},
		observed.Span{Name: "use", Start: 1000, End: 5000, ID: 2},
	)
	backwards, dangling := observed.Flow{From: 2, To: 1}, observed.Flow{From: 1, To: 9}
	timeline.Sources[0].Flows = slices.Values([]observed.Flow{{From: 1, To: 2}, backwards, dangling})
	memory := observed.Series{Name: "Memory", Unit: "bytes", Readings: []observed.Reading{
		{Start: 0, End: 1000, Value: 7}, {Start: 1000, End: 2000, Value: math.NaN()}, {Start: 2000, End: 4000, Value: 9},
	}}
	timeline.Sources = append(timeline.Sources, observed.Source{Name: "Counters", Counters: []observed.Series{memory}})
	expectEvents(t, exported(t, "perfetto", timeline), "XsfC",
		"X load 2 0 3", "X use 3 2 4", "s needs 2 0", "f needs 3 2",
		`C Memory 0 1 {"bytes":7}`, `C Memory 0 3 {"bytes":9}`, `C Memory 0 5 {"bytes":9}`)
}

func TestAVariantIsOneTraceThatNamesItsClocks(t *testing.T) {
	var r report.Report
	for _, variant := range []string{"old", "new"} {
		for _, name := range []string{"Spans", "Swimlane"} {
			charts := []report.Chart{timelineOf(name, observed.Span{Name: variant})}
			r.Sections = append(r.Sections, report.Section{Analyzer: name, Variant: variant, Charts: charts})
		}
	}
	candidates := Candidates(&r, "perfetto")
	at, err := Choose(candidates, "new")
	if err != nil || len(candidates) != 6 || !strings.Contains(candidates[at].Note, "not known to be aligned") {
		t.Fatalf("chose %d of %+v: %v", at, candidates, err)
	}
	var out bytes.Buffer
	if err := candidates[at].Write(&out); err != nil {
		t.Fatal(err)
	}
	expectEvents(t, &out, "MX",
		`M process_name 0 {"name":"app (Spans, clock 1)"}`, `M thread_name 2 {"name":"main"}`, "X new 2 0 0",
		`M process_name 0 {"name":"app (Swimlane, clock 2)"}`, `M thread_name 4 {"name":"main"}`, "X new 4 0 0")
}

// BenchmarkPerfettoOverlaps wants n log n for spans that all overlap without nesting.
func BenchmarkPerfettoOverlaps(b *testing.B) {
	for _, count := range []int64{20_000, 80_000} {
		var spans []observed.Span
		for i := range count {
			spans = append(spans, observed.Span{Name: "f", Start: i, End: i + count})
		}
		timeline := timelineOf("Trace", spans...)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if err := perfetto(io.Discard, []sectionTimeline{{Timeline: &timeline}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
