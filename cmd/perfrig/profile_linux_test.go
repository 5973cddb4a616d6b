package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/perfrig/perfrig/internal/testenv"
)

// bestInFolder gives the shortest wall time of some executions, and their peak memory in MiB.
func bestInFolder(b *testing.B, dir string, times int, words ...string) (seconds, peak float64) {
	var walls []float64
	for range times {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = dir
		start := time.Now()
		if err := cmd.Run(); err != nil {
			b.Fatal(words, err)
		}
		walls = append(walls, time.Since(start).Seconds())
		peak = max(peak, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	return slices.Min(walls), peak
}

func builtForProfiling(b *testing.B) (dir, perfrig string) {
	dir = b.TempDir()
	perfrig = filepath.Join(dir, "perfrig")
	bestInFolder(b, ".", 1, "env", "CGO_ENABLED=0", "go", "build", "-o", perfrig, ".")
	return dir, perfrig
}

// The target is at most 20.
func BenchmarkTargetProfileOfTrue(b *testing.B) {
	perf := testenv.Program(b, "perf")
	dir, perfrig := builtForProfiling(b)
	ours, _ := bestInFolder(b, dir, 10, perfrig, "profile", "--", "true")
	theirs, _ := bestInFolder(b, dir, 10, perf, "stat", "true")
	b.ReportMetric(ours/theirs, "x-perf-stat")
}

// The targets are at most 1.5, and under 400 MiB. The recording is of Go building its library.
func BenchmarkTargetLargeRecording(b *testing.B) {
	perf := testenv.Program(b, "perf")
	dir, perfrig := builtForProfiling(b)
	record := exec.Command(perf, "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", "25000", "-g", "--max-size", "300M",
		"--", "env", "GOCACHE="+filepath.Join(dir, "cache"), "go", "build", "std", "cmd")
	record.Dir = dir
	output, _ := record.CombinedOutput() // perf ends the build when the file is full
	info, err := os.Stat(filepath.Join(dir, "perf.data"))
	if err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	ours, peak := bestInFolder(b, dir, 2, perfrig, "analyze", "perf.data")
	theirs, _ := bestInFolder(b, dir, 2, perf, "report", "--stdio", "--no-children", "-g", "none")
	b.ReportMetric(ours/theirs, "x-perf-report")
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(float64(info.Size())/1e6, "recording-MB")
}
