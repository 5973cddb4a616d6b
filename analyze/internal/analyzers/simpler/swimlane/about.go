package swimlane

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{
		Findings: []analyzer.Finding{
			unmatchedRecords, invalidRecords, phasesDroppedFinding, severalRuns, tasksNotInGraph, tasksNotTimed,
		},
	}
}

var (
	unmatchedRecords     = analyzer.Finding{Code: "unmatched_records", Level: report.Warning}
	invalidRecords       = analyzer.Finding{Code: "invalid_records", Level: report.Warning}
	phasesDroppedFinding = analyzer.Finding{Code: "phases_dropped", Level: report.Warning}
	severalRuns          = analyzer.Finding{Code: "several_runs", Level: report.Warning}
	tasksNotInGraph      = analyzer.Finding{Code: "tasks_not_in_graph", Level: report.Warning, Chart: chart.TimelineKind}
	tasksNotTimed        = analyzer.Finding{Code: "tasks_not_timed", Level: report.Warning, Chart: chart.TimelineKind}
)
