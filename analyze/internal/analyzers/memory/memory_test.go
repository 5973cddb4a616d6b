package memory

import (
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

const mebibyte = 1 << 20

func analyze(t *testing.T, all ...rundir.Memory) analyzer.Result {
	subject := &analyzer.Subject{}
	for i := range all {
		record := &rundir.Execution{Key: resolved.Key{Pass: resolved.CleanPass}, Round: i + 1, Memory: &all[i]}
		subject.Executions = append(subject.Executions, &analyzer.Execution{Record: record})
	}
	results, err := tree{}.Analyze(t.Context(), subject, analyzer.Options{})
	if err != nil || len(results) != 1 {
		t.Fatalf("got %v and %v", results, err)
	}
	return results[0]
}

func TestThePeakHeadlinesOnlyALargeTreeOfSeveralProcesses(t *testing.T) {
	for name, c := range map[string]struct {
		memory rundir.Memory
		want   bool
	}{
		"one process":          {rundir.Memory{Peak: 100 * mebibyte, Processes: 1}, false},
		"a shell with a tool":  {rundir.Memory{Peak: 3 * mebibyte, Processes: 2}, false},
		"several large ones":   {rundir.Memory{Peak: 100 * mebibyte, Processes: 4}, true},
		"whatever in a cgroup": {rundir.Memory{Peak: 100 * mebibyte, Source: rundir.FromCgroup}, true},
	} {
		if got := analyze(t, c.memory).Metrics[0]; got.Headline != c.want || got.Value != float64(c.memory.Peak) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGrowthIsToldOnlyIfMostExecutionsShowIt(t *testing.T) {
	steady := rundir.Memory{Peak: 50 * mebibyte}
	growing := steady
	growing.Growth = &rundir.Growth{From: 10 * mebibyte, To: 50 * mebibyte, Over: 4 * time.Second}
	if got := analyze(t, steady, growing).Findings; got != nil {
		t.Errorf("one of two gives %v", got)
	}
	got := analyze(t, steady, growing, growing).Findings
	if len(got) != 1 || got[0].Message != "Memory grew steadily to the end, by 10.0 MiB a second." {
		t.Errorf("two of three give %v", got)
	}
}
