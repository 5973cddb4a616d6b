package simpler_test

import (
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

// How many times as long as md5sum over the same bytes simpler's tools were measured to take.
const straceYardstick, overheadYardstick = 28, 59

// toolsVariable may hold the absolute path of simpler's folder simpler_setup/tools, to measure the tools themselves as well.
const toolsVariable = "PERFRIG_SIMPLER_TOOLS"

// cost is the best of several executions.
type cost struct{ wall, cpu, peakMiB float64 }

func costOf(b *testing.B, times int, words ...string) cost {
	b.Helper()
	c := cost{wall: math.Inf(1), cpu: math.Inf(1)}
	for range times {
		cmd := exec.Command(words[0], words[1:]...)
		before := b.Elapsed()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%.2000s", words, err, out)
		}
		state := cmd.ProcessState
		c.wall, c.cpu = min(c.wall, (b.Elapsed()-before).Seconds()), min(c.cpu, (state.UserTime()+state.SystemTime()).Seconds())
		c.peakMiB = max(c.peakMiB, float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	return c
}

func build(b *testing.B) string {
	b.Helper()
	perfrig := filepath.Join(b.TempDir(), "perfrig")
	if out, err := exec.Command(testenv.Program(b, "go"), "build", "-o", perfrig, "github.com/perfrig/perfrig/cmd/perfrig").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return perfrig
}

func reportAgainst(b *testing.B, ours cost, yardstick float64, files ...string) {
	hash := costOf(b, 5, append([]string{testenv.Program(b, "md5sum")}, files...)...)
	b.ReportMetric(yardstick*hash.wall/ours.wall, "x-yardstick")
	b.ReportMetric(yardstick*hash.cpu/ours.cpu, "x-yardstick-cpu")
	b.ReportMetric(ours.peakMiB, "peak-MiB")
	b.ReportMetric(ours.cpu, "cpu-s")
}

// reportTool needs PERFRIG_SIMPLER_TOOLS, and otherwise reports nothing.
func reportTool(b *testing.B, ours cost, tool string, args ...string) {
	tools := os.Getenv(toolsVariable)
	if tools == "" {
		return
	}
	// Alone in a package of that name, they load without simpler's compiled runtime.
	site := b.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(site, "simpler_setup"), 0o755), os.Symlink(tools, filepath.Join(site, "simpler_setup", "tools"))); err != nil {
		b.Fatal(err)
	}
	b.Setenv("PYTHONPATH", site)
	peer := costOf(b, 1, append([]string{testenv.Program(b, "python3"), "-m", "simpler_setup.tools." + tool}, args...)...)
	b.ReportMetric(peer.wall/ours.wall, "x-tool")
	b.ReportMetric(peer.cpu/ours.cpu, "x-tool-cpu")
}

// BenchmarkTargetLongLog wants 20 times the speed of strace_timing on 200 MB, in under 150 MiB.
func BenchmarkTargetLongLog(b *testing.B) {
	perfrig := build(b)
	log := writeFile(b, filepath.Join(b.TempDir(), "run.log"), func(w io.Writer) { writeRounds(w, 84_350) })
	b.ResetTimer()
	ours := costOf(b, 5, perfrig, "analyze", log)
	reportAgainst(b, ours, straceYardstick, log)
	reportTool(b, ours, "strace_timing", "--rounds-table", log)
}

// BenchmarkTargetManyTasks wants all analyses of 100,000 tasks at 20 times the
// speed of sched_overhead_analysis alone, in under 300 MiB, and n log n beyond:
// 4.5 times the time for four times the tasks.
func BenchmarkTargetManyTasks(b *testing.B) {
	perfrig, dir, larger := build(b), b.TempDir(), b.TempDir()
	w := newWorkload(100_000, 1)
	records, deps := w.write(b, dir)
	newWorkload(400_000, 1).write(b, larger)
	b.ResetTimer()
	ours, fourfold := costOf(b, 5, perfrig, "analyze", dir), costOf(b, 2, perfrig, "analyze", larger)
	reportAgainst(b, ours, overheadYardstick, records, deps)
	b.ReportMetric(fourfold.cpu/ours.cpu, "fourfold/once-cpu")

	// The tool is quadratic in switches between tasks, so it gets the same tasks without any.
	for i := range w.tasks {
		w.tasks[i].dispatch = w.tasks[i].start - 1
	}
	writeFile(b, records, w.writeRecords)
	reportTool(b, ours, "sched_overhead_analysis", "--chip-swimlane-records-json", records, "--deps-json", deps)
}
