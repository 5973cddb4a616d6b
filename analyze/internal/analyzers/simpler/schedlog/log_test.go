package schedlog

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func anyone(int) Writer { return Writer{} }

func linesOf(thread, tasks int) []string {
	var lines []string
	for _, message := range []string{
		"sched_start=1 sched_end=2 sched_cost=11.000us", "=== Scheduler Phase Breakdown: total=10.000us, 1 tasks ===",
		fmt.Sprintf("  dispatch       : %d.500us (1.0%%)", tasks), "    pop          : 30.000us (2653.0%)  work=20.000us wait=10.000us  atomics=4",
		fmt.Sprintf("Scheduler summary: total_time=10.000us, loops=9, tasks_scheduled=%d", tasks),
	} {
		lines = append(lines, fmt.Sprintf(`[INFO] AICPU(1,aicpu_scheduler):date "Thread %d: %s"`, thread, message))
	}
	return lines
}

func TestInterleavedThreadsKeepTheirOwnRounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pending [3][]string
		for thread := range pending {
			pending[thread] = append(linesOf(thread, 10*thread), linesOf(thread, 10*thread+1)...)
		}
		text := ""
		for len(pending[0])+len(pending[1])+len(pending[2]) > 0 {
			thread := rapid.IntRange(0, 2).Draw(t, "thread")
			for len(pending[thread]) == 0 {
				thread = (thread + 1) % 3
			}
			text, pending[thread] = text+pending[thread][0]+rapid.SampledFrom([]string{"\n", ""}).Draw(t, "end"), pending[thread][1:]
		}
		l := New()
		for line := range strings.Lines(text) {
			l.Line([]byte(line), 0)
		}
		if len(l.blocks) != 6 {
			t.Fatalf("%d blocks, want 6", len(l.blocks))
		}
		for _, b := range l.blocks {
			tasks := 10*b.thread + b.round
			if b.tasks != int64(tasks) || b.wall != 11000 || b.phases[0].time != float64(1000*tasks+500) || b.phases[1] != (phase{"dispatch.pop", 30000, 10000, true}) {
				t.Fatalf("%+v", b)
			}
		}
	})
}

func TestSummaryAloneLeavesThePhasesUnavailable(t *testing.T) {
	l := New()
	l.Line([]byte("Thread 1: sched_start=1 sched_end(timeout)=2 sched_cost=5.0us"), 0)
	l.Line([]byte("Thread 1: Scheduler summary: total_time=4.0us, loops=3, tasks_scheduled=2"), 0)
	s := l.Results(anyone)[0]
	if len(s.Metrics) != 2 || len(s.Unavailable) != 1 || s.Findings[0].Code != "scheduler_timeout" {
		t.Errorf("%+v", s)
	}
}

func TestTornSummaryIsReportedAndLaterRoundsKeepTheirNumbers(t *testing.T) {
	lines := append(linesOf(1, 5), linesOf(1, 6)...)
	lines[4], _, _ = strings.Cut(lines[4], " loops")
	l := New()
	for _, line := range lines {
		l.Line([]byte(line), 0)
	}
	s := l.Results(anyone)[0]
	if len(l.blocks) != 1 || l.blocks[0].round != 1 || l.blocks[0].wall != 11000 || s.Findings[len(s.Findings)-1].Code != "scheduler_lines_lost" {
		t.Errorf("%+v, %v", l.blocks, s.Findings)
	}
}

func FuzzLog(f *testing.F) {
	f.Add(strings.Join(linesOf(0, 3), "\n") + "\nThread 3: === Orchestrator Profiling: 6 tasks, total=4.0us ===\nThread 3: orch_start=1 orch_end=2 orch_cost=4.0us")
	f.Fuzz(func(t *testing.T, text string) {
		l := New()
		for line := range strings.Lines(text) {
			l.Line([]byte(line), 0)
		}
		for _, r := range l.Results(anyone) {
			rows := 0
			for _, table := range r.Tables {
				if table.Name == schedulerRoundsTable.Name || table.Name == orchestratorRoundsTable.Name {
					rows += len(table.Rows)
				}
			}
			if most := strings.Count(text, "summary") + strings.Count(text, "orch_cost"); rows == 0 || rows > most {
				t.Errorf("%d rounds from %d lines that end one", rows, most)
			}
		}
	})
}
