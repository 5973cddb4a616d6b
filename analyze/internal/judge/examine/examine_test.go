package examine

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/timing"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

func TestPanicOfAnAnalyzerBecomesAnError(t *testing.T) {
	err := guarded(timing.Analyzers()[0], func() error { panic("odd input") })
	if err == nil || !strings.Contains(err.Error(), "timing analyzer") || !strings.Contains(err.Error(), "odd input") {
		t.Errorf("got %v", err)
	}
}

func TestFoldShowsTheTablesOfTheMedianExecution(t *testing.T) {
	var results []analyzer.Result
	for i, wall := range []time.Duration{30, 10, 20} {
		record := &rundir.Execution{ID: i + 1, Round: i + 1, Outcome: rundir.OK, Times: &rundir.Times{Wall: wall}}
		results = append(results, analyzer.Result{
			Execution: &analyzer.Execution{Record: record, Source: "executions/" + wall.String()},
			Section: report.Section{
				Metrics: []report.Metric{{Name: "ratio", Value: []float64{2, math.NaN(), 4}[i]}},
				Tables:  []report.Table{{Name: "top_rows", Rows: []report.Row{{"wall": wall}}}},
			},
		})
	}
	folded := foldingOf(results)
	got := folded.sections(false)[0]
	if table := got.Tables[0]; table.Rows[0]["wall"] != time.Duration(20) ||
		!strings.Contains(table.Title, "median execution") || got.Source != "executions/20ns" {
		t.Errorf("got %+v from %s", table, got.Source)
	}
	if got.Metrics[0].Value != 3 || len(got.Unavailable) != 1 {
		t.Errorf("want a mean of 3 and the NaN unavailable, got %+v and %+v", got.Metrics, got.Unavailable)
	}
}
