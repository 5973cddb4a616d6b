package frames

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/analyze/internal/source"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/traceevent"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
	Errorf(string, ...any)
}

// section adds look-ups to a section.
type section struct{ analyzer.Result }

func tryAnalyze(options analyzer.Options, paths ...string) ([]section, error) {
	var scratch source.Scratch
	defer scratch.Close()
	loose, err := scratch.Files(context.Background(), paths, nil)
	if err != nil {
		return nil, err
	}
	execution := loose.Subject.Executions[0]
	for _, file := range execution.All {
		// The samples have one as an ordinary trace of another producer.
		if file.Format == llvm.Format && file.Name != "expected.json" {
			file.Format = traceevent.Format
		}
	}
	execution.Files = execution.Inputs(frames{}.About().Reads)
	results, err := frames{}.Analyze(context.Background(), loose.Subject, options)
	var sections []section
	for _, result := range results {
		sections = append(sections, section{result})
	}
	return sections, err
}

func analyze(t failer, flags map[string]string, paths ...string) []section {
	t.Helper()
	sections, err := tryAnalyze(analyzer.Options{Flags: flags, Charts: true}, paths...)
	if err != nil || len(sections) == 0 {
		t.Fatalf("%v gave %d sections: %v", paths, len(sections), err)
	}
	return sections
}

// metric is NaN if absent.
func (s section) metric(name string) float64 {
	for _, metric := range s.Metrics {
		if metric.Name == name {
			return metric.Value
		}
	}
	return math.NaN()
}

func (s section) rows(name string) []report.Row {
	for _, table := range s.Tables {
		if table.Name == name {
			return table.Rows
		}
	}
	return nil
}

// row is the first of a table with that value in a column.
func (s section) row(table, column string, value any) report.Row {
	for _, row := range s.rows(table) {
		if row[column] == value {
			return row
		}
	}
	return nil
}

func (s section) has(code string) bool {
	return slices.ContainsFunc(s.Findings, func(f report.Finding) bool { return f.Code == code })
}

// number is NaN for anything else.
func number(value any) float64 {
	switch value := value.(type) {
	case int:
		return float64(value)
	case int64:
		return float64(value)
	case float64:
		return value
	}
	return math.NaN()
}

func near(t failer, what string, got any, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(number(got)-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func write(t failer, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	return path
}

func (g game) text() string {
	var text strings.Builder
	g.write(&text)
	return text.String()
}

func TestEveryPlantedFaultIsNamed(t *testing.T) {
	want := map[fault][3]any{
		compile:   {"work", "queue worker 0x0", "Pipeline.create"},
		mutex:     {"wait", "queue worker 0x0", "GpuMutex.wait.draw"},
		longBatch: {"wait", "queue worker 0x0", "Recorder.WaitSerial"},
		fence:     {"wait", "presenter", "Vulkan.Retire.wait"},
		gap:       {"outside any scope", "queue worker 0x0", nil},
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		g := game{frames: 20, draws: 3, stall: rapid.Int64Range(18e6, 300e6).Draw(t, "stall"), closingMark: rapid.Bool().Draw(t, "closing")}
		g.faults = rapid.MapOfN(rapid.IntRange(0, 19), rapid.SampledFrom([]fault{compile, mutex, longBatch, fence, gap}), 1, 6).Draw(t, "faults")
		write(t, dir, "aps5-summary.jsonl", g.summaryLine())
		if rapid.Bool().Draw(t, "without summary") {
			_ = os.Remove(filepath.Join(dir, "aps5-summary.jsonl"))
		}
		s := analyze(t, nil, write(t, dir, traceName, g.text()))[0]
		near(t, "frames", s.metric("frame_count"), 20, 0)
		near(t, "hitches", s.metric("hitch_count"), float64(len(g.faults)), 0)
		for frame, planted := range g.faults {
			row := s.row("slowest_frames", "present", int64(firstPresent+frame))
			if got := [3]any{row["cause"], row["thread"], row["slice"]}; got != want[planted] {
				t.Fatalf("frame %d: %v, want %v", frame, got, want[planted])
			}
			near(t, "excess", row["excess"], float64(g.stall), 1000)
		}
	})
}

func TestBackgroundWorkAcrossAHitchIsNotItsCause(t *testing.T) {
	tests := []struct {
		name          string
		planted       fault
		start, length int // in ms; the hitch lasts from about 167 to 223
		want          string
	}{
		{"through ordinary frames too", compile, 100, 200, "Pipeline.create"},
		{"beside a gap", gap, 100, 200, ""},
		{"beside a gap, and beyond both its ends", gap, 160, 70, ""},
		{"within a wait for it", mutex, 175, 41, "Shader.Compile"},
	}
	for _, test := range tests {
		g := game{frames: 20, draws: 2, stall: 40e6, faults: map[int]fault{10: test.planted}}
		text := strings.Replace(g.text(), "\n]}", fmt.Sprintf(`,{"name":"thread_name","ph":"M","pid":7777,"tid":9,"args":{"name":"shader prepare"}},
			{"name":"Shader.Compile","ph":"X","pid":7777,"tid":9,"ts":%d000,"dur":%d000}]}`, test.start, test.length), 1)
		row := analyze(t, nil, write(t, t.TempDir(), traceName, text))[0].rows("slowest_frames")[0]
		if got, _ := row["slice"].(string); got != test.want || row["also"] == nil {
			t.Errorf("%s: %v", test.name, row)
		}
	}
}

func TestAFullBufferIsNotIdleTime(t *testing.T) {
	g := game{frames: 40, draws: 4, fullAt: 10, stall: 50e6, faults: map[int]fault{20: compile, 30: fence}}
	marked := g.text()
	for name, text := range map[string]string{"with its mark": marked, "in an older build": strings.Replace(marked, "trace buffer full", "other", 1)} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, "aps5-summary.jsonl", g.summaryLine())
			s := analyze(t, nil, write(t, dir, traceName, text))[0]
			near(t, "busy", s.row("threads", "thread", "queue worker 0x0")["busy_share"], 48, 1)
			near(t, "draws", s.row("largest_slices", "name", "Driver.Draw")["inclusive_per_frame"], 8e6, 1e5)
			lost, seen := s.row("slowest_frames", "present", int64(120)), s.row("slowest_frames", "present", int64(130))
			if lost["cause"] != "not recorded, the buffer was full" || seen["slice"] != "Vulkan.Retire.wait" || !s.has("trace_buffer_full") {
				t.Errorf("%v and %v", lost, seen)
			}
		})
	}
}

func TestATraceFindsOnlyItsOwnSummaryLine(t *testing.T) {
	g, other := game{frames: 10, draws: 1}, game{frames: 10, draws: 1, stall: 9e6, faults: map[int]fault{3: gap}}
	tests := []struct {
		name, file, lines string
		found             bool
	}{
		{"unpacked", traceName, g.summaryLine(), true},
		{"renamed", "before.json", g.summaryLine() + other.summaryLine(), true},
		{"after a half-written line", traceName, "\ufeff" + g.summaryLine()[:90] + g.summaryLine() + `{"commit":"01`, true},
		{"renamed, beside another run's", "before.json", other.summaryLine(), false},
	}
	for _, test := range tests {
		dir := t.TempDir()
		flags := map[string]string{"summary": write(t, dir, "lines", test.lines)}
		s := analyze(t, flags, write(t, dir, test.file, g.text()))[0]
		if s.has("summary_missing") == test.found || (s.rows("summary") != nil) != test.found {
			t.Errorf("%s: findings %v", test.name, s.Findings)
		}
	}
}

func TestLostPresentsMakeNoHitch(t *testing.T) {
	g := game{frames: 30, draws: 1}
	text, dir := g.text(), t.TempDir()
	write(t, dir, "aps5-summary.jsonl", g.summaryLine())
	for name, damaged := range map[string]string{
		"cut among them": text[:strings.Index(text, `"present":115`)],
		"two malformed":  strings.NewReplacer(`"present":110`, `"present"110`, `"present":111`, `"present"111`).Replace(text),
	} {
		s := analyze(t, nil, write(t, dir, traceName, damaged))[0]
		near(t, name+": slowest", s.metric("frame_max"), period, 300_000)
		near(t, name+": busy", s.row("threads", "thread", "queue worker 0x0")["busy_per_frame"], 8e6, 50_000)
	}
}

func TestAnyCutGivesSaneFigures(t *testing.T) {
	g := game{frames: 6, draws: 2, stall: 30e6, faults: map[int]fault{2: mutex}}
	text, dir := g.text(), t.TempDir()
	write(t, dir, "aps5-summary.jsonl", g.summaryLine())
	rapid.Check(t, func(t *rapid.T) {
		s := analyze(t, nil, write(t, dir, traceName, text[:rapid.IntRange(120, len(text)-3).Draw(t, "cut")]))[0]
		if checkSane(t, s); !s.has("trace_cut") {
			t.Fatalf("findings %v", s.Findings)
		}
	})
}

// checkSane holds for any input.
func checkSane(t failer, s section) {
	t.Helper()
	if _, err := json.Marshal(s.Section); err != nil {
		t.Fatalf("%v", err)
	}
	for _, row := range s.rows("threads") {
		busy, wait := number(row["busy_share"]), number(row["wait_share"])
		if busy < 0 || busy > 100+1e-9 || busy+wait > 100+1e-9 {
			t.Fatalf("thread %v", row)
		}
	}
	for _, source := range s.Observed {
		for _, track := range source.Tracks {
			for _, span := range track.Spans.All() {
				if span.End < span.Start || track.Task.Kind != observed.Lane && span.Start < 0 {
					t.Fatalf("%s has the span %+v", track.Task.Name, span)
				}
			}
		}
	}
}

func TestHitchesOpenTheirTimeline(t *testing.T) {
	g := game{frames: 20, draws: 2, stall: 40e6, faults: map[int]fault{7: compile}}
	path := write(t, t.TempDir(), traceName, g.text())
	s := analyze(t, nil, path)[0]
	marks := s.Charts[0].(chart.Plot).Marks
	if len(marks) != 1 || marks[0].X != 107 {
		t.Fatalf("marks are %+v", marks)
	}
	hitch := marks[0].Opens
	isStall := func(s observed.Span) bool { return s.Name == "Pipeline.create" && s.Duration() == g.stall }
	if tracks := hitch.Sources[0].Tracks; len(tracks) != 4 || !slices.ContainsFunc(tracks[1].Spans.All(), isStall) {
		t.Errorf("the hitch has the tracks %+v", tracks)
	}
	near(t, "length of the hitch's timeline", hitch.Extent().End-hitch.Extent().Start, marks[0].Y, 0)
	near(t, "flame graph without idling", s.Charts[1].(chart.Flame).Profile.Totals()[stacks.Root], 20*(50e3+8e6+1.5e6+4e6)+40e6, 1e6)

	whole, _ := tryAnalyze(analyzer.Options{Charts: true, Export: "perfetto"}, path)
	exported := 0
	for _, track := range whole[0].Observed[0].Tracks {
		exported += len(track.Spans.All())
	}
	near(t, "exported slices and frames", exported, float64(strings.Count(g.text(), `"ph":"X"`)+20), 0)
}

func TestATraceHasOnlyTheClockThatItNames(t *testing.T) {
	for top, want := range map[string]observed.Source{
		`"baseTimeNanoseconds":1790857026000000001`:            {Base: observed.Wall, Origin: 1790857026000007001},
		`"metadata":{"clock-domain":"LINUX_CLOCK_MONOTONIC"}`:  {Base: observed.Monotonic, Origin: 7000},
		`"clock":{"domain":"CLOCK_MONOTONIC","origin_ns":500}`: {Base: observed.Monotonic, Origin: 7500},
		`"clock":{"domain":"steady_clock","origin_ns":500}`:    {Base: observed.Unnamed, Origin: 7000},
		`"metadata":{"clock-domain":"WIN_QPC"}`:                {Base: observed.Own, Origin: 7000},
	} {
		text := `{"traceEvents":[{"ph":"X","name":"f","ts":7,"dur":1,"pid":1,"tid":1}],` + top + "}"
		got := analyze(t, nil, write(t, t.TempDir(), "trace.json", text))[0].Observed[0]
		if got.Base != want.Base || got.Origin != want.Origin || got.Tracks[0].Spans.All()[0].Start != 0 {
			t.Errorf("%s gives %+v", top, got)
		}
	}
}

func TestBadFlagsAreUsageErrors(t *testing.T) {
	path := write(t, t.TempDir(), traceName, game{frames: 3, draws: 1}.text())
	for want, flags := range map[string]map[string]string{
		"from 1 up":                    {"frames": "0"},
		"absent.jsonl":                 {"summary": "absent.jsonl"},
		`did you mean "VideoOut.Flip"`: {"frame-marker": "VideoOut.flip"},
	} {
		if _, err := tryAnalyze(analyzer.Options{Flags: flags}, path); !errors.As(err, new(analyzer.UsageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", flags, err)
		}
	}
}

func TestANodeLabelIsSuggestedWithItsPrefix(t *testing.T) {
	path := write(t, t.TempDir(), "t.json", `[{"ph":"b","name":"time::tick","id":0,"ts":1},{"ph":"e","name":"time::tick","id":0,"ts":2}]`)
	if _, err := tryAnalyze(analyzer.Options{Flags: map[string]string{"frame-marker": "tick"}}, path); err == nil || !strings.Contains(err.Error(), `did you mean "time::tick"`) {
		t.Error(err)
	}
}

func TestEventsAreFoundAfterLongMetadata(t *testing.T) {
	const slice = `{"ph":"X","name":"a","ts":1,"dur":2}`
	long := `{"text":"` + strings.Repeat("x", 12<<10) + `"}`
	dir := t.TempDir()
	write(t, dir, "object.json", `{"deviceProperties":`+long+`,"traceEvents":[`+slice+`]}`)
	write(t, dir, "array.json", `[{"ph":"M","name":"host","args":`+long+`},`+slice+`]`)
	write(t, dir, "other.json", `[`+long+`]`)
	sections := analyze(t, nil, dir)
	near(t, "traces", len(sections), 2, 0)
	for _, s := range sections {
		near(t, s.Source, s.metric("trace_busy_time"), 2000, 0)
	}
}

func TestSeveralTracesNameTheirFiles(t *testing.T) {
	dir, text := t.TempDir(), game{frames: 3, draws: 1}.text()
	sections := analyze(t, nil, write(t, dir, "a.json", text), write(t, dir, "b.json", text))
	for i, name := range []string{"a.json", "b.json"} {
		if sections[i].row("captures", "file", filepath.Join(dir, name)) == nil {
			t.Errorf("%s: %v", name, sections[i].rows("captures"))
		}
	}
}

func TestFrameMarkersOfOtherTraces(t *testing.T) {
	slice := func(name, ts, dur string) string {
		return `{"ph":"X","pid":1,"tid":1,"name":"` + name + `","ts":` + ts + `,"dur":` + dur + `},`
	}
	instant := func(name, ts string) string {
		return `{"ph":"i","pid":1,"tid":1,"name":"` + name + `","ts":` + ts + `},`
	}
	raf := func(ts, dur string) string { return slice("FireAnimationFrame", ts, dur) }
	tests := []struct {
		name, marker, events string
		frames, slowest      float64
		cause                any
	}{
		{"instants", "tick", instant("tick", "0") + instant("tick", "10") + instant("tick", "20") + slice("gc", "22", "40") + instant("tick", "70"), 3, 50, "gc"},
		{"numbered slices that tile", "step", slice("step 1", "0", "10") + slice("step 2", "10", "10") + slice("step 3", "20", "60") + slice("load", "25", "50"), 3, 60, "load"},
		{"a slow last slice", "draw", slice("draw", "0", "2") + slice("draw", "10", "2") + slice("draw", "20", "2") + slice("draw", "30", "50"), 4, 50, "draw"},
		{"a hitch that dwarfs the gaps", "draw", slice("draw", "0", "2") + slice("draw", "10", "2") + slice("draw", "20", "900") + slice("draw", "930", "2"), 3, 910, "draw"},
		{"callbacks of one task", "", slice("RunTask", "0", "5") + raf("0", "1") + raf("2", "1") + slice("RunTask", "16", "5") + raf("16", "1") + raf("18", "1") +
			slice("RunTask", "32", "5") + raf("32", "1"), 2, 16, nil},
	}
	for _, test := range tests {
		s := analyze(t, map[string]string{"frame-marker": test.marker}, write(t, t.TempDir(), "t.json", "["+test.events+"]"))[0]
		near(t, test.name+": frames", s.metric("frame_count"), test.frames, 0)
		near(t, test.name+": slowest", s.metric("frame_max"), test.slowest*1000, 0)
		if got := s.rows("slowest_frames")[0]["slice"]; got != test.cause {
			t.Errorf("%s: the cause is %v", test.name, got)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	g := game{frames: 3, draws: 1, fullAt: 2, stall: 40e6, faults: map[int]fault{1: gap}}
	f.Add(g.text(), g.summaryLine())
	f.Add(`[{"ph":"B","name":"frame","ts":-3e15},{"ph":"E","ts":3e15},{"ph":"b","name":"a","ts":1},{"ph":"e","name":"a","ts":2},{"ph":"i","name":"Frame","ts":4}]`,
		`{"format":"aps5-bench/1","intervals":[{"start_s":0,"end_s":1,"gpu_busy_ms":1,"frame_us":[1,2]}]}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, trace, lines string) {
		sections, _ := tryAnalyze(analyzer.Options{Charts: true}, write(t, dir, traceName, trace), write(t, dir, "aps5-summary.jsonl", lines))
		for _, s := range sections {
			checkSane(t, s)
		}
	})
}

func TestThreadKeysHoldNoPidOrTid(t *testing.T) {
	s := analyze(t, nil, write(t, t.TempDir(), "t.json", `[{"ph":"X","name":"a","ts":0,"dur":2,"pid":4711,"tid":4712},{"ph":"X","name":"a","ts":0,"dur":1,"pid":4711,"tid":4713}]`))[0]
	if row := s.rows("threads")[1]; row["thread"] != "tid 4713" || row["process"] != "process 1" || row["role"] != "tid N" || row["nth"] != 2 {
		t.Errorf("%v", row)
	}
}
