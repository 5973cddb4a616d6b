package host

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

const name = "host"

// About declares what a host's section can hold. Only Show gives the metrics; a run has none of them.
func About() analyzer.About {
	about := analyzer.About{
		Name: name, Title: "Host", Place: report.Setting,
		Tables: []analyzer.Table{overviewTable, factTable, conditionTable, knobTable},
		Findings: []analyzer.Finding{
			busyNeighbours, stealTime, thermalThrottling, quotaThrottling, swapping, outOfMemory,
			knobUndone, knobSkipped, checkoutsDiffer,
		},
	}
	for _, figure := range figures() {
		about.Metrics = append(about.Metrics, figure.Metric)
	}
	return about
}

var (
	overviewTable = analyzer.Listing("overview", "Overview", column.Text("part"), column.Prose("description")).Uncut()
	factTable     = analyzer.Table{
		Name: "facts", Title: "All facts", Whole: true, Detail: true,
		Columns:  []report.Column{column.Text("name"), column.Text("value"), column.Text("unreadable")},
		Optional: []string{"unreadable"},
	}
	conditionTable = analyzer.Table{
		Name: "conditions", Title: "Conditions", Whole: true, Detail: true,
		Columns: []report.Column{
			{Name: "name"}, {Name: "unit", Detail: true},
			{Name: "before", UnitFrom: "unit"}, {Name: "after", UnitFrom: "unit"}, {Name: "change", UnitFrom: "unit"},
		},
		Optional: []string{"after", "change"},
	}
	knobTable = analyzer.Table{
		Name: "knobs", Title: "Host settings", Whole: true,
		Columns: []report.Column{
			{Name: "knob"}, {Name: "requested"}, {Name: "effective"}, {Name: "series"}, {Name: "reason"},
		},
		Optional: []string{"series", "reason"},
	}
)

var (
	busyNeighbours = analyzer.Finding{
		Code: "busy_neighbours", Level: report.Warning, Table: conditionTable.Name, Prominence: report.Background,
		Next: "run again on a quiet host, or keep them away with --host shield=CPUS as root",
	}
	stealTime = analyzer.Finding{
		Code: "steal_time", Level: report.Warning, Table: conditionTable.Name, Prominence: report.Background,
		Next: "wall times include it; measure on a dedicated machine",
	}
	thermalThrottling = analyzer.Warning("thermal_throttling",
		"run with --host frequency=fixed as root, or improve the cooling").In(conditionTable)
	quotaThrottling = analyzer.Warning("cpu_quota_throttling",
		"raise the limit, or use fewer threads").In(conditionTable)
	swapping = analyzer.Warning("swapping",
		"free some memory, or keep the workload out of swap with --host swap=off as root").In(conditionTable)
	outOfMemory = analyzer.Warning("out_of_memory",
		"raise the memory limit, or use a smaller input").In(conditionTable)
	knobUndone = analyzer.Warning("knob_undone",
		"stop what changed it, and run again; perfrig host check names the daemons that do this").In(knobTable)
	knobSkipped     = analyzer.Note("knob_skipped", "").In(knobTable)
	checkoutsDiffer = analyzer.Warning("conditions_differ",
		"check out one commit on all of them, or copy the files with --send")
)

// figure is a fact of the fingerprint that is a number.
type figure struct {
	analyzer.Metric
	fact string
}

func figures() []figure {
	of := func(fact, name, unit, meaning string) figure {
		return figure{analyzer.Metric{Name: name, Unit: unit, Meaning: meaning, Detail: true}, fact}
	}
	return []figure{
		of("sockets", "sockets", report.Count, "The host's CPU packages."),
		of("cores", "cores", report.Count, "The host's physical cores that are online."),
		of(rundir.FactCPUCount, "threads", report.Count,
			"The host's hardware threads that are online, which Linux calls CPUs."),
		of("numa_nodes", "numa_nodes", report.Count, "The host's NUMA nodes."),
		of("memory_bytes", "memory", report.Bytes,
			"The host's memory, without what firmware and kernel have set aside."),
	}
}
