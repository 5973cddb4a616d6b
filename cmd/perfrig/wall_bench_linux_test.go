package main

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

// The targets are an error of at most 5%, and 95% seen.
func BenchmarkTargetPlantedWaits(b *testing.B) {
	p := newPlot(b, testenv.Perfrig(b))
	worst, leastSeen := 0.0, 100.0
	for _, c := range plantedCases(p) {
		got := p.profile(append([]string{"--"}, c.command...)...)
		off := 100 * math.Abs(got.timeOf("wall_path", "function", got.function)/got.truth-1)
		b.Logf("%q: %.1f%% off, led by %v", c.command, off, got.rows("wall_path")[0])
		worst, leastSeen = max(worst, off), min(leastSeen, got.metric("seen_wait_share"))
	}
	// The kernel's work in an fsync is running time, for which an ordinary user has no samples.
	got := p.profile("--", "./plant", "fsync")
	b.ReportMetric(100*(got.timeOf("wall_path", "kind", "file")/got.truth-1), "%-off-fsync")
	b.ReportMetric(worst, "worst-%-off")
	b.ReportMetric(leastSeen, "least-%-seen")
}

// The targets are 95% seen, and 98% right.
func BenchmarkTargetWaitStacks(b *testing.B) {
	p := newPlot(b, testenv.Perfrig(b))
	p.compile("gcc", "gcc-pointers", "-fno-omit-frame-pointer")
	p.compile("clang", "clang-pointers", "-fno-omit-frame-pointer")
	leastSeen, leastRight := 100.0, 100.0
	for _, program := range []string{"./plant", "./gcc-pointers", "./clang-pointers"} {
		got := p.profile("--", program, "stacks")
		leastSeen, leastRight = min(leastSeen, got.metric("seen_wait_share")), min(leastRight, 100*rightStacks(got))
	}
	b.ReportMetric(leastSeen, "least-%-seen")
	b.ReportMetric(leastRight, "least-%-right")
}

// The target is 99%.
func BenchmarkTargetCommandLines(b *testing.B) {
	p := newPlot(b, testenv.Perfrig(b))
	const processes = 400
	got := p.profile("--", "sh", "-c", "seq 400 | xargs -P 4 -I N ./plant spin 5")
	read := strings.Count(got.file("captured/wall.jsonl"), `["./plant","spin","5"]`)
	b.ReportMetric(100*float64(read)/processes, "%-read")
}

// The targets are at most 1.05, 1.05 and 1.4.
// perf shows what the kernel takes for the samples and switches alone, with no stack.
func BenchmarkTargetProfileCost(b *testing.B) {
	p, perf := newPlot(b, testenv.Perfrig(b)), testenv.Program(b, "perf")
	source, err := os.ReadFile("testdata/planted/plant.c")
	testenv.Must(b, err)
	testenv.Must(b, os.WriteFile(filepath.Join(p.dir, "plant.c"), source, 0o666))
	const rules = "objects = $(shell seq 40)\nall: $(objects)\n$(objects): ; @gcc -O2 -c plant.c -o $@.o\n"
	testenv.Must(b, os.WriteFile(filepath.Join(p.dir, "Makefile"), []byte(rules), 0o666))
	record := []string{perf, "record", "-qNB", "--no-bpf-event", "-F", "999", "--switch-events", "-o", "perf.data", "--"}
	for name, command := range map[string][]string{
		"make":      {testenv.Program(b, "make"), "-j2"},
		"CPU-bound": {"awk", "BEGIN { for (i = 0; i < 3e7; i++) sum += i }"},
		// On two CPUs its time depends on whether the kernel happens to put both ends on one.
		"ping-pong":          {"taskset", "-c", "0", "./plant", "pingpong", "100000"},
		"unpinned-ping-pong": {"./plant", "pingpong", "100000"},
	} {
		// The kernel may share out the CPUs by session, and perfrig gives the workload one of its own.
		timed := append([]string{"setsid", "--wait", "bash", "-c", `TIMEFORMAT=%3R; { time "$@"; } 2>&1`, "-"}, command...)
		took := func(wrapper ...string) float64 {
			seconds, err := strconv.ParseFloat(strings.TrimSpace(p.do(p.command(append(wrapper, timed...)...))), 64)
			testenv.Must(b, err)
			return seconds * 1e9
		}
		var ours, floor []float64
		for range 15 {
			alone := took()
			ours = append(ours, p.profile(append([]string{"--"}, command...)...).metric("wall_time")/alone)
			floor = append(floor, took(record...)/alone)
		}
		b.ReportMetric(median(ours), "x-"+name)
		b.ReportMetric(median(floor), "perf-x-"+name)
	}
}
