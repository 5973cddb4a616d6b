package compare

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// Hosts gives the table of a run with several hosts. Each row is from one host's
// executions alone, and is set against the first host that ran the same variant.
func Hosts(measurements []*Measurement) []report.Section {
	if len(measurements) == 0 || measurements[0].Run == nil || len(measurements[0].Run.Hosts) < 2 {
		return nil
	}
	table := hostsTable.Of()
	var own []report.Column
	first := map[string]*report.Metric{}
	for _, m := range measurements {
		wall := m.cleanMetric(analyzer.WallTime)
		if wall == nil {
			continue
		}
		row := m.row()
		row["runs"] = max(1, len(wall.Samples))
		if wall.Low != nil && wall.High != nil {
			row["wall_time_low"], row["wall_time_high"] = *wall.Low, *wall.High
		}
		if first[m.Label()] == nil {
			first[m.Label()] = wall
		} else if !m.selfTimed() && !m.wasStopped() {
			addRelative(row, first[m.Label()], wall)
		}
		own = withRecipeColumns(own, hostsTable, m)
		addFigures(row, m, own)
		table.Rows = append(table.Rows, row)
	}
	if len(table.Rows) == 0 {
		return nil
	}
	table.Columns = append(table.Columns, own...)
	table.Whole = len(table.Rows) <= wholeRows
	return []report.Section{hostsAbout.Section(nil, table)}
}

func addRelative(row report.Row, first, wall *report.Metric) {
	relative := stats.Independent(first.Samples, wall.Samples, stats.Alpha)
	if relative.Baseline <= 0 {
		return
	}
	row["relative"] = relative.Candidate / relative.Baseline
	if relative.Bounded {
		row["relative_low"], row["relative_high"] = 1+relative.Low/100, 1+relative.High/100
	}
}
