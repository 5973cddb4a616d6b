package machine

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

func TestLevelsGiveTheStepsOfTheCurve(t *testing.T) {
	const kib, mib = 1 << 10, 1 << 20
	latency := curve{}
	for size := 4.0 * kib; size <= 256*mib; size *= 2 {
		latency[size] = 90
		for _, step := range [][2]float64{{8 * mib, 12}, {mib, 4}, {32 * kib, 1}} { // a guest that gets a quarter of L3
			if size <= step[0] {
				latency[size] = step[1]
			}
		}
	}
	var got [][2]float64
	for _, l := range levelsOf(latency, []cache{{"L1d", 32 * kib}, {"L2", mib}, {"L3", 32 * mib}}) {
		got = append(got, [2]float64{l.latency, l.holds})
	}
	if want := [][2]float64{{1, 32 * kib}, {4, mib}, {12, 8 * mib}, {90, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if levels := levelsOf(latency, []cache{{"L3", 128 * mib}}); len(levels) != 1 {
		t.Errorf("twice the last cache is not yet memory: %v", levels)
	}
}

func TestACacheAsSlowAsMemoryIsNotGivenALatency(t *testing.T) {
	var section analyzer.Result
	addLevels(&section, []level{
		{cache: cache{"L1d", 32 << 10}, latency: 2}, {cache: cache{"L3", 32 << 20}, latency: 130, at: 6 << 20},
		{cache: cache{name: "memory"}, latency: 120},
	})
	if f := section.Findings[0]; strings.Contains(f.Message, "L3") ||
		!strings.HasPrefix(f.Evidence, "L3 does not show") {
		t.Errorf("got %q: %q", f.Message, f.Evidence)
	}
}

func TestMachineMetricsHaveASampleForEachExecution(t *testing.T) {
	subject := &analyzer.Subject{
		Host: &rundir.Host{Fingerprint: map[string]string{"cache_l1d_bytes": "65536", "cache_l1d_instances": "2"}},
	}
	for round := range 2 {
		var text strings.Builder
		for result, value := range map[string]int{
			"pointer-chase size=8KiB": 1, "pointer-chase size=1MiB": 90, "noise percentile=0": 100 - round,
			"noise percentile=99":             150 + 49*round,
			"stream-read size=8KiB threads=1": 50, "stream-read size=1536KiB threads=1": 10,
		} {
			fmt.Fprintf(&text, "%s: %d x; 5 iterations in 1s; result checked\n", result, value+round)
		}
		log := filepath.Join(t.TempDir(), "stdout.log")
		if err := os.WriteFile(log, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		record := &rundir.Execution{
			Key: resolved.Key{Pass: resolved.CleanPass}, Round: round, Times: &rundir.Times{Wall: time.Second},
		}
		subject.Executions = append(subject.Executions, &analyzer.Execution{
			Record: record, Files: []*analyzer.File{{Path: log, Name: "stdout.log"}},
		})
	}
	results, _ := curves{}.Analyze(t.Context(), subject, analyzer.Options{})
	got := map[string][]float64{}
	for _, metric := range results[0].Metrics {
		got[metric.Name] = metric.Samples
	}
	want := map[string][]float64{
		"memory_latency.L1d": {1, 2}, "memory_latency.memory": {90, 91}, "memory_bandwidth.read.1536KiB": {10, 11},
		"noise_p99": {50, 100},
	}
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThroughputIsOfWholeRounds(t *testing.T) {
	subject, series := &analyzer.Subject{}, &resolved.Series{Copies: 2}
	for round, seconds := range [][]time.Duration{{1, 2}, {4, 3}, {1}} {
		for number, wall := range seconds {
			record := &rundir.Execution{Round: round, Copy: number, Times: &rundir.Times{Wall: wall * time.Second}}
			subject.Executions = append(subject.Executions, &analyzer.Execution{Record: record, Series: series})
		}
	}
	results, _ := copies{}.Analyze(t.Context(), subject, analyzer.Options{})
	if got := results[0].Metrics[0].Samples; !slices.Equal(got, []float64{1, 0.5}) {
		t.Errorf("throughput is %v", got)
	}
	if got := results[0].Tables[0].Rows[1]["wall_time"]; got != 2.5e9 {
		t.Errorf("the second copy took %v", got)
	}
}

func TestTheSelftestJudgesCounters(t *testing.T) {
	log := filepath.Join(t.TempDir(), "stdout.log")
	if err := os.WriteFile(log, []byte("peak-width: 1.000 x; 1000 iterations in 1s; result checked\n"),
		0o644); err != nil {
		t.Fatal(err)
	}
	instructions := func(count uint64, running time.Duration) rundir.Counter {
		return rundir.Counter{Event: "instructions:u", Count: count, Enabled: 100, Running: running}
	}
	for name, c := range map[string]struct {
		counters []rundir.Counter
		want     string
	}{
		"exact":       {[]rundir.Counter{instructions(64_000+5000, 100)}, trusted},
		"multiplexed": {[]rundir.Counter{instructions(34_500, 50)}, trusted},
		"hybrid":      {[]rundir.Counter{instructions(60_000, 70), instructions(9000, 30)}, trusted},
		"doubled":     {[]rundir.Counter{instructions(138_000, 100)}, notTrusted},
		"zero":        {[]rundir.Counter{instructions(0, 100)}, notTrusted},
		"never ran":   {[]rundir.Counter{instructions(0, 0)}, notAvailable},
	} {
		subject := &analyzer.Subject{Run: &rundir.Run{}}
		subject.Run.Recipe.Series = []resolved.Series{{
			Key:     resolved.Key{Workload: "hardware-counters"},
			Command: resolved.Command{"perfrig", "workloads", "run", "sleep", "1"},
		}}
		for pass, counters := range map[string][]rundir.Counter{"clean": {instructions(5000, 100)},
			"width": c.counters} {
			record := &rundir.Execution{
				Key:      resolved.Key{Workload: "hardware-counters", Pass: pass},
				Captured: rundir.Captured{Counters: counters},
			}
			subject.Executions = append(subject.Executions, &analyzer.Execution{
				Record: record, Files: []*analyzer.File{{Path: log, Name: "stdout.log"}},
			})
		}
		results, _ := selftest{}.Analyze(t.Context(), subject, analyzer.Options{})
		if got := results[0].Tables[0].Rows[0]["verdict"]; got != c.want ||
			(len(results[0].Findings) > 0) != (got == notTrusted) {
			t.Errorf("%s: got %q with %v, want %q", name, got, results[0].Findings, c.want)
		}
	}
}

func TestStolenTimeIsNoFaultOfTheTaskClock(t *testing.T) {
	log := filepath.Join(t.TempDir(), "stdout.log")
	if err := os.WriteFile(log, []byte("pagefault: 1.000 x; 1000 iterations in 1s; result checked\n"),
		0o644); err != nil {
		t.Fatal(err)
	}
	cpu := 100 * time.Millisecond
	record := &rundir.Execution{
		Key:   resolved.Key{Workload: "software-counters", Pass: "faults"},
		Times: &rundir.Times{User: &cpu, System: &cpu},
		Captured: rundir.Captured{
			Counters: []rundir.Counter{{Event: "task-clock", Count: 300e6, Enabled: 1, Running: 1}},
		},
	}
	for steal, want := range map[float64]string{0: notTrusted, 100e6: trusted} {
		subject := &analyzer.Subject{
			Run: &rundir.Run{},
			Host: &rundir.Host{
				Before: map[string]float64{rundir.StealTime: 5e9},
				After:  map[string]float64{rundir.StealTime: 5e9 + steal},
			},
			Executions: []*analyzer.Execution{{
				Record: record, Files: []*analyzer.File{{Path: log, Name: "stdout.log"}},
			}},
		}
		subject.Run.Recipe.Series = []resolved.Series{{
			Key:     resolved.Key{Workload: "software-counters"},
			Command: resolved.Command{"perfrig", "workloads", "run", "sleep", "1"},
		}}
		results, _ := selftest{}.Analyze(t.Context(), subject, analyzer.Options{})
		if got := results[0].Tables[0].Rows[0]["verdict"]; got != want {
			t.Errorf("with %v ns stolen: got %q, want %q", steal, got, want)
		}
	}
}

func TestMoreThreadsThanUsableCPUsAreWarnedOf(t *testing.T) {
	host := &rundir.Host{Fingerprint: map[string]string{rundir.FactCPUCount: "64", rundir.FactCPUAffinity: "2-3"}}
	for count, want := range map[resolved.Text]int{"2": 0, "4": 1, "": 0} {
		execution := &analyzer.Execution{
			Record: &rundir.Execution{}, Series: &resolved.Series{Env: resolved.Env{"OMP_NUM_THREADS": &count}},
		}
		got, _ := threads{}.Analyze(t.Context(),
			&analyzer.Subject{Host: host, Executions: []*analyzer.Execution{execution}}, analyzer.Options{})
		if len(got) != want {
			t.Errorf("%q threads: got %+v", count, got)
		}
	}
}
