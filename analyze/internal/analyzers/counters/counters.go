// Package counters reports the events that perfrig counted in an execution, in all and over time.
package counters

import (
	"context"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/counts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{recorded{}, overTime{}} }

// recorded reads the counters in a run's executions.
type recorded struct{}

func (recorded) About() analyzer.About {
	about := analyzer.About{Name: "counters", Title: "Counters", Place: report.General, Piecewise: true}
	return about.With(counts.About())
}

func (recorded) Analyze(ctx context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	return analyzer.EachExecution(ctx, subject, func(execution *analyzer.Execution) ([]analyzer.Result, error) {
		record := execution.Record
		if record == nil || len(record.Counters)+len(record.Unavailable) == 0 {
			return nil, nil
		}
		result := counts.Describe(record)
		if record.Pass != resolved.CleanPass { // the tools of other passes slow the workload
			result.Facts.Usage = nil
		}
		return []analyzer.Result{result}, nil
	})
}
