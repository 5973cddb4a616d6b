package examine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

// ran is the result of an execution, whose id is its round.
func ran(id int, wall time.Duration, section report.Section) analyzer.Result {
	record := &rundir.Execution{ID: id, Round: id, Outcome: rundir.OK, Times: &rundir.Times{Wall: wall}}
	execution := &analyzer.Execution{Record: record, Source: fmt.Sprint("executions/", id)}
	return analyzer.Result{Execution: execution, Section: section}
}

func foldingOf(results []analyzer.Result) *folding {
	folded := newFolding(analyzer.About{})
	for _, result := range results {
		folded.add(result)
	}
	return folded
}

func measuring(value float64) report.Section {
	return report.Section{Metrics: []report.Metric{{Name: "size", Value: value}}}
}

func TestWarmUpsAndFailuresGiveNoFigureAndNoFact(t *testing.T) {
	results := []analyzer.Result{ran(1, 1, measuring(900)), ran(2, 1, measuring(800)), ran(3, 9, measuring(4))}
	results[0].Execution.Record.Warmup = true
	results[1].Execution.Record.Outcome = rundir.Failed
	for i, result := range results {
		value := result.Metrics[0].Value
		results[i].Facts = facts.Facts{
			Usage: &facts.Usage{Cycles: facts.Known(value)}, Costs: []facts.Cost{{Time: value}},
		}
	}
	folded := foldingOf(results)
	got := folded.sections(false)[0]
	if got.Metrics[0].Value != 4 || got.Facts.Usage.Cycles.Value != 4 || got.Facts.Costs[0].Time != 4 {
		t.Errorf("got %+v with %+v", got, got.Facts.Usage)
	}
}

func TestPassesAndLabelsAreNotAveragedTogether(t *testing.T) {
	results := []analyzer.Result{
		ran(1, 1, measuring(1)), ran(2, 1, measuring(3)), ran(3, 1, measuring(10)), ran(4, 1, measuring(100)),
	}
	results[2].Execution.Record.Pass = "other"
	results[3].Labels = map[string]string{"rank": "1"}
	folded := foldingOf(results)
	var means []float64
	for _, section := range folded.sections(false) {
		means = append(means, section.Metrics[0].Value)
	}
	if !slices.Equal(means, []float64{2, 10, 100}) {
		t.Errorf("got %v", means)
	}
}

func TestAFindingOfSomeExecutionsSaysWhichAndLinksToNoOthersTable(t *testing.T) {
	rare := report.Section{Findings: []report.Finding{{Code: "cut", Table: "calls", Evidence: "line 7"}}}
	folded := foldingOf([]analyzer.Result{ran(1, 1, rare), ran(2, 2, report.Section{}), ran(3, 3, rare)})
	want := []report.Finding{{Code: "cut", Evidence: "line 7; in 2 of 3 executions, such as executions/1"}}
	if got := folded.sections(false)[0].Findings; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEqualResultsStillCountOnceForEachExecution(t *testing.T) {
	cut := report.Section{Findings: []report.Finding{{Code: "cut"}}}
	folded := foldingOf([]analyzer.Result{ran(1, 9, report.Section{}), ran(2, 1, cut), ran(3, 2, cut), ran(4, 3, cut)})
	want := []report.Finding{{Code: "cut", Evidence: "in 3 of 4 executions, such as executions/3"}}
	if got := folded.sections(false)[0].Findings; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
