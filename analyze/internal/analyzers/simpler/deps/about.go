package deps

import (
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{
		Metrics: []analyzer.Metric{
			tasksMetric, nodesMetric, edgesMetric, recordsMetric, tensorsMetric, fanInMetric, fanOutMetric, depthMetric,
			impliedMetric, redundantMetric,
		},
		Flags: []analyzer.Flag{
			task.Flag,
			{
				Name: modeFlag, Value: "MODE",
				Help: "list and draw these edges of the task graph: " + strings.Join(modes, ", "),
			},
		},
		Tables: []analyzer.Table{
			nodeKindsTable, edgeSourcesTable, needsTable, neededByTable, edgesTable, taskFanTable,
		},
		Findings: []analyzer.Finding{taskDependencies, graphCycle, reductionStopped, noSuchTask},
	}
}

var (
	nodeKindsTable = analyzer.Keyed("node_kinds", "Nodes by kind",
		column.Text("kind"), column.Count("count"),
	).Uncut().InDetail()
	edgeSourcesTable = analyzer.Keyed("edge_sources", "Edge records by source",
		column.Text("source"), column.Count("count"),
	).Uncut().InDetail()
	neighbourColumns = []report.Column{
		column.Text("task"), column.Text("kernel"), column.Text("source"), column.Detail(column.Text("task_id")),
	}
	needsTable    = analyzer.Keyed("needs", "", neighbourColumns...).Uncut()
	neededByTable = analyzer.Keyed("needed_by", "", neighbourColumns...).Uncut()

	edgesTable = analyzer.Keyed("edges", "",
		column.Text("from"), column.Text("to"), column.Text("from_kernel"), column.Text("to_kernel"),
		column.Text("source"),
	).By("from", "to")
	taskFanTable = analyzer.Keyed("task_fan", "Tasks by fan-in and fan-out",
		column.Text("task"), column.Text("kernel"), column.Count("fan_in"), column.Count("fan_out"),
		column.Detail(column.Text("task_id")),
	).InDetail()
)

func count(name, meaning string) analyzer.Metric {
	return analyzer.Metric{Name: name, Unit: report.Count, Steady: true, Meaning: meaning}
}

var (
	tasksMetric = count("graph_tasks", "The tasks that simpler's deps.json lists.")
	nodesMetric = count("graph_nodes",
		"The tasks with a kernel, and the dummy and alloc nodes that an edge names.").InDetail()
	edgesMetric   = count("graph_edges", "The pairs of tasks of which one depends on the other.")
	recordsMetric = count("graph_edge_records",
		"The edges as deps.json lists them, once for each argument.").InDetail()
	tensorsMetric   = count("graph_tensors", "The tensors that deps.json lists.").InDetail()
	fanInMetric     = count("max_fan_in", "The most tasks that one task needs directly.")
	fanOutMetric    = count("max_fan_out", "The most tasks that need one task directly.")
	depthMetric     = count("graph_depth", "The nodes on the longest chain of dependencies.").InDetail()
	impliedMetric   = count("implied_edges", "The edges whose order a longer path already gives.").InDetail()
	redundantMetric = count("redundant_edges", "The implied edges that could go: not those that keep a tensor alive.")

	taskDependencies = analyzer.Advice("task_dependencies", needsTable, "")
	graphCycle       = analyzer.Warning("graph_cycle", "")
	reductionStopped = analyzer.Warning("reduction_stopped", "")
	noSuchTask       = analyzer.Note("no_such_task", "")
)
