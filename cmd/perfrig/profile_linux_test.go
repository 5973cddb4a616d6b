package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

// largeRecording is of Go building its library. That takes minutes, so it is
// kept in the user's cache folder, for each version of Go.
func largeRecording(b *testing.B, perf string) (path string, size int64) {
	cache, err := os.UserCacheDir()
	if err != nil {
		b.Fatal(err)
	}
	path = filepath.Join(cache, "perfrig-benchmarks", runtime.Version()+"-build.data")
	if info, err := os.Stat(path); err == nil {
		return path, info.Size()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		b.Fatal(err)
	}
	const wanted = 300_000_000
	partial, scratch := path+".partial", b.TempDir()
	record := exec.Command(perf, "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", "25000", "-g",
		"--max-size", fmt.Sprint(wanted, "B"), "-o", partial, "--", "go", "build", "std", "cmd")
	record.Dir, record.Env = scratch, append(os.Environ(), "GOCACHE="+scratch, "GOTMPDIR="+scratch)
	output, _ := record.CombinedOutput() // perf ends the build when the file is full
	info, err := os.Stat(partial)
	if err != nil || info.Size() < wanted {
		b.Fatalf("%s is missing or too small: %s", partial, output)
	}
	if err := os.Rename(partial, path); err != nil {
		b.Fatal(err)
	}
	return path, info.Size()
}

// The targets are at most 1.5, and under 400 MiB.
func BenchmarkTargetLargeRecording(b *testing.B) {
	perf := testenv.Program(b, "perf")
	recording, size := largeRecording(b, perf)
	dir, perfrig := builtForProfiling(b)
	ours, peak := bestInFolder(b, dir, 3, perfrig, "analyze", recording)
	theirs, _ := bestInFolder(b, dir, 3, perf, "report", "-i", recording, "--stdio", "--no-children", "-g", "none")
	b.ReportMetric(ours/theirs, "x-perf-report")
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(float64(size)/1e6, "recording-MB")
}
