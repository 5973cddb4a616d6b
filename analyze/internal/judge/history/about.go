package history

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// About declares the section of a history.
func About() analyzer.About {
	return analyzer.About{
		Name: "history", Title: "History", Tables: []analyzer.Table{changePointsTable, seriesTable},
		Findings: []analyzer.Finding{StepInForce, stepInThePast, noStep, TooShort, seriesApart, LeftOut},
	}
}

var (
	identityColumns = []report.Column{
		column.Text("workload"), column.Text("metric"), column.Text("labels"), column.Text("conditions"),
		column.Text("unit"),
	}
	changePointsTable = analyzer.Table{
		Name: "change_points", Title: "Change points",
		Columns: slices.Concat(identityColumns, []report.Column{
			{Name: "commit", Hash: true}, {Name: "previous_commit", Hash: true, Detail: true},
			{Name: "before", UnitFrom: "unit", Detail: true}, {Name: "after", UnitFrom: "unit", Detail: true},
			column.Share("change_percent"), column.Share("low_percent"), column.Share("high_percent"),
			column.Text("verdict"), column.Detail(column.Text("in_force")), column.Detail(column.Text("bisect")),
		}),
		Optional: []string{"labels", "conditions"},
	}
	seriesTable = analyzer.Table{
		Name: "series", Title: "Series",
		Columns: slices.Concat(identityColumns, []report.Column{
			column.Text("trend"), {Name: "latest", UnitFrom: "unit"}, column.Count("points"), column.Count("steps"),
		}),
		Optional: []string{"labels", "conditions"},
	}
)

// The findings that a gate reads, and that for input which was passed over.
var (
	StepInForce = analyzer.Answer("step_in_force", changePointsTable, "")
	TooShort    = analyzer.Answer("history_too_short", analyzer.Table{}, "")
	LeftOut     = analyzer.Warning("history_left_out", "")
)

var (
	stepInThePast = analyzer.Answer("no_regression", changePointsTable, "")
	noStep        = analyzer.Answer("no_step", seriesTable, "")
	seriesApart   = analyzer.Note("series_apart",
		"if a condition makes no difference, join them with --ignore FIELD").In(seriesTable)
)
