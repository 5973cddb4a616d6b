package bind

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/testenv"
)

func fromLog(text string, warmup int) []analyzer.Result {
	var log Log
	for line := range strings.Lines(text) {
		log.Phase([]byte(line))
		log.Span("", []byte(line))
	}
	return log.Results(warmup)
}

func phaseLine(name string, start, length int) string {
	return fmt.Sprintf("bind phase=%s start_ns=%d dur_ns=%d\n", name, start, length)
}

func spanLine(pid, start int) string {
	return fmt.Sprintf("[STRACE] v=1 pid=%d tid=1 inv=1 hid=0 depth=1 name=chip.run.bind ts=%d dur=900\n", pid, start)
}

func TestEachProcessGetsItsOwnBinds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var text string
	var last [2]int
	for round := range 40 {
		start, orch, upload := 1000*round, random.IntN(300), random.IntN(300)
		text += phaseLine("args", start, 50) + phaseLine("host_orch", start+100, orch) +
			phaseLine("arena_h2d", start+500, upload) + spanLine(7+round%2, start)
		last[round%2] = orch + upload
	}
	results := fromLog(text, 19)
	for process, want := range last {
		if got := results[process].Metrics[0].Value; got != float64(want) || len(results[process].Findings) > 0 {
			t.Errorf("process %d: got %v and %v, want %d", process, got, results[process].Findings, want)
		}
	}
}

func TestLinesOfTwoProcessesAtOnceGiveNoFigure(t *testing.T) {
	results := fromLog(phaseLine("host_orch", 10, 5)+phaseLine("host_orch", 12, 70)+spanLine(7, 0)+spanLine(8, 1), 0)
	if len(results) != 1 || len(results[0].Metrics) > 0 || len(results[0].Findings) != 1 {
		t.Errorf("got %+v", results)
	}
}

func FuzzTimesAreNeverNegative(f *testing.F) {
	f.Add(phaseLine("host_orch", 10, 5) + spanLine(7, 0))
	f.Add(`{"records":[{"phase":"host_orch","start_ns":1,"end_ns":9},{"phase":"x","start_ns":2,"end_ns":30}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		results := fromLog(text, 0)
		r, _ := parseRecords(strings.NewReader(text))
		for _, invocations := range r.byProcess {
			results = append(results, describe(invocations))
		}
		for _, result := range results {
			for _, table := range result.Tables {
				for _, row := range table.Rows {
					if row["min"].(float64) < 0 || row["total"].(float64) < row["max"].(float64) {
						t.Errorf("got %v", row)
					}
				}
			}
		}
	})
}

func TestOperationsAndTheRestMakeUpTheOrchestration(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 50 {
		var covered [100]bool
		text := `{"pid": 1, "records": [{"phase": "host_orch", "start_ns": 0, "end_ns": 100}, {"phase": "sm_h2d", "start_ns": 100, "end_ns": 107}`
		for range 1 + random.IntN(5) {
			start := random.IntN(100)
			end := start + random.IntN(30)
			text += fmt.Sprintf(`, {"phase": "submit", "start_ns": %d, "end_ns": %d}`, start, end)
			for at := start; at < min(end, 100); at++ {
				covered[at] = true
			}
		}
		r, err := parseRecords(strings.NewReader("\r\n" + text + "]}\r\n{torn"))
		testenv.Must(t, err)
		result := describe(r.byProcess[1])
		rest, _ := lists.Find(result.Tables[1].Rows, func(row report.Row) bool { return row["operation"] != "submit" })
		want := len(lists.Filter(covered[:], func(is bool) bool { return !is }))
		if rest["total"] != float64(want) || result.Metrics[0].Value != 107 || r.skipped.First != 3 {
			t.Fatalf("%s: got %v, %v and %v, want %d in no record", text, rest, result.Metrics, r.skipped, want)
		}
	}
}
