package machine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/recording"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/stats"
)

// startup is the most that starting and ending a workload may add to its time.
const startup = float64(500 * time.Millisecond)

func cpuTime(record *rundir.Execution) float64 {
	cpu, _ := record.Times.CPU()
	return float64(cpu)
}

func examineTimers(_ context.Context, e *exam) {
	if sleeper, score := e.pass(resolved.CleanPass); sleeper != nil {
		asked := float64(score.Iterations) * float64(time.Millisecond)
		e.expect("wall time of a sleep", report.Nanoseconds, float64(sleeper.Record.Times.Wall), asked, asked+startup)
		e.expect("CPU time of a sleep", report.Nanoseconds, cpuTime(sleeper.Record), 0, asked/2)
	}
	if busy, score := e.pass("busy"); busy != nil {
		own, wall := float64(score.Elapsed), float64(busy.Record.Times.Wall)
		e.expect("wall time of a loop that times itself", report.Nanoseconds, wall, own, own+startup)
		e.expect("CPU time of that loop", report.Nanoseconds, cpuTime(busy.Record), own/20, 1.1*wall)
	}
}

// counted gives an event's count over all kinds of core, scaled to the whole time.
func (e *exam) counted(execution *analyzer.Execution, event string) (float64, bool) {
	var count float64
	var enabled, running time.Duration
	for _, counter := range execution.Record.Counters {
		if counter.Event == event {
			count += float64(counter.Count)
			enabled = max(enabled, counter.Enabled)
			running += counter.Running
		}
	}
	if running == 0 {
		e.lack(event, execution.Record.Unavailable, "the event was never counted")
		return 0, false
	}
	return count * max(1, float64(enabled)/float64(running)), true
}

// expectCount checks what a pass counted beyond the clean one, which only starts and ends.
func (e *exam) expectCount(pass, event string, each, tolerance float64) {
	idle, _ := e.pass(resolved.CleanPass)
	execution, score := e.pass(pass)
	if idle == nil || execution == nil {
		return
	}
	if base, ok := e.counted(idle, event); ok {
		if count, ok := e.counted(execution, event); ok {
			want := each * float64(score.Iterations)
			e.expect(event+" of "+score.Workload, report.Count, count-base, want*(1-tolerance), want*(1+tolerance))
		}
	}
}

func examineSoftware(_ context.Context, e *exam) {
	e.expectCount("faults", "page-faults", 1, 0.02)
	if execution, _ := e.pass("faults"); execution != nil {
		if clock, ok := e.counted(execution, "task-clock"); ok {
			const ticks = float64(20 * time.Millisecond)
			cpu := cpuTime(execution.Record)
			e.expect("task-clock against CPU time", report.Nanoseconds, clock, max(0, 0.85*cpu-ticks),
				1.15*cpu+ticks+stolen(e.subject.Host))
		}
	}
}

// stolen is what the hypervisor took during the run. It counts in task-clock, but not in CPU time.
func stolen(host *rundir.Host) float64 {
	if host == nil {
		return 0
	}
	before, known := host.Before[rundir.StealTime]
	if !known {
		return 0
	}
	return max(0, host.After[rundir.StealTime]-before)
}

func examineHardware(_ context.Context, e *exam) {
	e.expectCount("width", "instructions:u", 64, 0.02)
	e.expectCount("random", "branches:u", 2, 0.05)
	e.expectCount("random", "branch-misses:u", 0.5, 0.2)
	if execution, score := e.pass("width"); execution != nil {
		if cycles, ok := e.counted(execution, "cycles:u"); ok && cycles > 0 {
			e.expect("IPC of peak-width", "instructions/cycle", 64*float64(score.Iterations)/cycles, 0.9, 16)
		} else if ok {
			e.expect("cycles:u of peak-width", report.Count, 0, 4*float64(score.Iterations),
				70*float64(score.Iterations))
		}
	}
}

func captured(execution *analyzer.Execution, name string) (*analyzer.File, bool) {
	return lists.Find(execution.All, func(f *analyzer.File) bool { return f.Name == analyzer.Captured(name) })
}

// shapes counts the samples of callchain.
type shapes struct{ all, heavy, light, whole, lost float64 }

func examineSampling(ctx context.Context, e *exam) {
	const enough = 100
	execution, _ := e.pass(resolved.CleanPass)
	if execution == nil {
		return
	}
	file, found := captured(execution, rundir.SamplesFile)
	if !found {
		e.lack("samples", execution.Record.Unavailable, "nothing was recorded")
		return
	}
	e.Covers = append(e.Covers, file)
	s, err := readShapes(ctx, file.Disk())
	if err != nil {
		e.lack("samples", nil, err.Error())
		return
	}
	// The recipe asks for 999 samples a second.
	asked := cpuTime(execution.Record) / float64(time.Millisecond)
	e.expect("samples taken", report.Count, s.all, max(enough, asked/2), max(enough, 2*asked))
	if leaves := s.heavy + s.light; s.all >= enough {
		e.expect("samples lost", report.Percent, stats.Share(s.lost, s.all+s.lost), 0, 5)
		e.expect("samples in heavy and light", report.Percent, stats.Share(leaves, s.all), 80, 100)
		e.expect("share of heavy in those", report.Percent, stats.Share(s.heavy, max(1, leaves)), 67, 83)
		e.expect("stacks with all eight levels", report.Percent, stats.Share(s.whole, max(1, leaves)), 98, 100)
	}
}

func readShapes(ctx context.Context, path string) (shapes, error) {
	var s shapes
	r, err := recording.Open(path, recording.Options{})
	if err != nil {
		return s, err
	}
	defer r.Close()
	err = r.Samples(ctx)(func(sample *observed.Sample) {
		s.all++
		var names []string // of the workload's own calls, innermost first
		for _, frame := range slices.Backward(sample.Stack) {
			if frame.Kind == stacks.Native {
				names = append(names, frame.Function[strings.LastIndexByte(frame.Function, '.')+1:])
			}
		}
		leaf, callers, _ := strings.Cut(strings.Join(names, " "), " ")
		switch leaf {
		case "heavy":
			s.heavy++
		case "light":
			s.light++
		default:
			return
		}
		if strings.HasPrefix(callers, "level8 level7 level6 level5 level4 level3 level2 level1") {
			s.whole++
		}
	})
	s.lost = float64(r.Lost)
	return s, err
}

// examineTopDown wants each of four workloads to show its own class. The least
// shares are far below what any core should give, and far above a wrong event's.
func examineTopDown(_ context.Context, e *exam) {
	for _, known := range []struct {
		pass, class string
		least       float64
	}{
		{resolved.CleanPass, "retiring", 45}, {"random", "bad_speculation", 20},
		{"chase", "backend_bound", 60}, {"footprint", "frontend_bound", 40},
	} {
		execution, score := e.pass(known.pass)
		if execution == nil {
			continue
		}
		if share, ok := e.topDownShare(execution, known.class); ok {
			e.expect(known.class+" of "+score.Workload, report.Percent, share, known.least, 102)
		}
	}
}

// topDownShare works a share out with the CPU's formulas, so that the check covers them too.
func (e *exam) topDownShare(execution *analyzer.Execution, class string) (float64, bool) {
	var record metrics.Record
	if file, found := captured(execution, metrics.RecordFile); found {
		_ = analyzer.ReadJSON(file, &record) // the top-down analyzer reports a fault
	}
	causes := record.Unavailable
	for _, core := range record.Cores {
		causes = append(causes, core.Unavailable...)
		counted := core.Scaled()
		if core.Model == nil || len(counted) == 0 {
			continue
		}
		for _, value := range core.Model.Evaluate(counted) {
			if value.Name == class && value.Usable() {
				return value.Value, true
			}
		}
	}
	e.lack(class, append(causes, execution.Record.Unavailable...), "top-down gave no such figure")
	return 0, false
}
