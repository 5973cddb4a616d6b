// Package bind says where host_build_graph's bind goes: the host's work before each run on the device.
//
// Its phases do not follow each other without gaps, so a total is always a sum
// within one bind, never a distance between time stamps or a sum of medians.
package bind

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const name, title = "bind-phases", "simpler bind phases"

// controlPlane are the phases that simpler's hbg_bind_phases counts as dispatch. The others stage data or allocate.
var controlPlane = []string{"host_orch", "graph_upload", "relocate", "sm_h2d", "arena_h2d"}

var (
	controlPlaneTime = analyzer.Metric{
		Name: "bind_control_plane_time", Unit: report.Nanoseconds, Better: report.Lower,
		Meaning: "Median time in which simpler's host builds and uploads the graph of a run.",
		Formula: "host_orch + graph_upload + relocate + sm_h2d + arena_h2d, within each bind",
	}
	phasesTable     = analyzer.Keyed("bind_phases", "Phases", timeColumns("phase")...).Uncut()
	operationsTable = analyzer.Keyed("bind_operations", "Within host_orch", timeColumns("operation")...)
	incomplete      = analyzer.Warning("bind_incomplete", "")
)

func timeColumns(key string) []report.Column {
	return []report.Column{
		column.Text(key), column.Time("median"), column.Count("count"), column.Time("total"), column.Time("min"),
		column.Time("max"), column.Time("first"),
	}
}

// About declares what the package gives.
func About() analyzer.About {
	return analyzer.About{
		Metrics: []analyzer.Metric{controlPlaneTime}, Tables: []analyzer.Table{phasesTable, operationsTable},
		Findings: []analyzer.Finding{incomplete},
	}
}

// phase is a stretch of CLOCK_MONOTONIC.
type phase struct {
	Name  string `json:"phase"`
	Start int64  `json:"start_ns"`
	End   int64  `json:"end_ns"`
	TID   int    `json:"tid"`
}

// bind is the phases before one run.
type bind []phase

func (p phase) time() float64 { return float64(p.End - p.Start) }

func total(phases []phase) float64 { return floats.Sum(lists.Map(phases, phase.time)) }

// byName groups phases in the order in which their names first come.
func byName(phases []phase) [][]phase {
	return lists.GroupBy(phases, func(p phase) string { return p.Name })
}

func newResult() analyzer.Result {
	return analyzer.Result{Section: report.Section{Analyzer: name, Title: title}}
}

func summarize(binds []bind) analyzer.Result {
	result := newResult()
	result.Summary = units.Plural(len(binds), "bind")
	result.Show(timeTable(phasesTable, byName(slices.Concat(binds...))))
	// A version may have retired a phase. But a bind that lacks one which another has was cut.
	var whole []float64
	most := 1
	for _, b := range binds {
		own := lists.Filter(b, func(p phase) bool { return slices.Contains(controlPlane, p.Name) })
		if len(own) > most {
			most, whole = len(own), nil
		}
		if len(own) == most {
			whole = append(whole, total(own))
		}
	}
	if len(whole) > 0 {
		result.Measure(controlPlaneTime, stats.Median(whole))
	}
	if cut := len(binds) - len(whole); cut > 0 {
		result.Say(incomplete.Sayf("%s leaves out %s with a phase missing.",
			controlPlaneTime.Name, units.Plural(cut, "bind")))
	}
	return result
}

// timeTable has a row for each group of phases with one name.
func timeTable(table analyzer.Table, groups [][]phase) report.Table {
	return analyzer.Fill(table.Of(), groups, 0, func(group []phase) report.Row {
		times := lists.Map(group, phase.time)
		return report.Row{
			table.Key[0]: group[0].Name, "count": len(times), "total": total(group), "median": stats.Median(times),
			"min": slices.Min(times), "max": slices.Max(times), "first": times[0],
		}
	})
}
