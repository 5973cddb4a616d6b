package machine

import (
	"context"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// copies reports on executions that ran side by side.
type copies struct{}

var (
	totalThroughput = analyzer.Metric{
		Name: analyzer.TotalThroughput, Unit: "copies/s", Better: report.Higher,
		Meaning: "How many copies finish in a second, when all start together.", Formula: "copies / slowest_copy_time",
	}
	slowestCopy = analyzer.Duration("slowest_copy_time", "The wall time of the slowest copy of a round.")
	copyTable   = analyzer.Keyed("copies", "Mean time of each copy",
		column.Text("copy"), column.Text("cpu"), column.Time("wall_time"), column.Count("runs"))
)

func (copies) About() analyzer.About {
	return analyzer.About{
		Name: "copies", Title: "Copies",
		Metrics: []analyzer.Metric{totalThroughput, slowestCopy}, Tables: []analyzer.Table{copyTable},
	}
}

func (copies) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	var results []analyzer.Result
	for _, pass := range subject.Passes() {
		series := pass[0].Series
		if series == nil || series.Copies == 0 {
			continue
		}
		var throughput, slowest analyzer.Samples
		for _, round := range lists.GroupBy(pass, func(e *analyzer.Execution) int { return e.Record.Round }) {
			// A round with a failed copy had less competition, and says nothing of the total.
			if longest := slices.Max(lists.Map(round, wallTime)); len(round) == series.Copies && longest > 0 {
				throughput.Add(round[0].Record, float64(len(round))/longest.Seconds())
				slowest.Add(round[0].Record, float64(longest))
			}
		}
		var result analyzer.Result
		result.Pass = series.Pass
		result.Show(timesOfCopies(pass))
		if len(slowest.Values) > 0 {
			result.Metrics = []report.Metric{
				throughput.Mean(totalThroughput.Of(0), series), slowest.Mean(slowestCopy.Of(0), series),
			}
		} else {
			result.Lack(totalThroughput, "in no round did every copy succeed", "")
		}
		results = append(results, result)
	}
	return results, nil
}

func wallTime(execution *analyzer.Execution) time.Duration { return execution.Record.Times.Wall }

func timesOfCopies(pass []*analyzer.Execution) report.Table {
	copies := lists.GroupBy(pass, func(e *analyzer.Execution) int { return e.Record.Copy })
	slices.SortFunc(copies, func(a, b []*analyzer.Execution) int { return a[0].Record.Copy - b[0].Record.Copy })
	return analyzer.Fill(copyTable.Of(), copies, 0, func(executions []*analyzer.Execution) report.Row {
		var sum float64
		for _, execution := range executions {
			sum += float64(wallTime(execution))
		}
		first := executions[0].Record
		row := report.Row{"copy": first.Copy, "wall_time": sum / float64(len(executions)), "runs": len(executions)}
		if first.CPU != nil {
			row["cpu"] = *first.CPU
		}
		return row
	})
}
