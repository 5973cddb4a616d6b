package critical

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{
		Metrics: append([]analyzer.Metric{staticMetric, tasksMetric, computeMetric, stallMetric, edgesMetric},
			causeMetrics[:]...),
		Tables:   []analyzer.Table{observedPathTable, staticPathTable, pathTimeTable, pathKernelsTable},
		Findings: []analyzer.Finding{pathComputing, pathStalled},
	}
}

var (
	observedPathTable = analyzer.Keyed("observed_path", "Observed path, in order",
		column.Text("task"), column.Text("kernel"), column.Text("mixed_with"), column.Time("compute"),
		column.Time("stall"), column.Text("cause"), column.Detail(column.Text("task_id")),
	).InDetail()
	staticPathTable = analyzer.Keyed("static_path", "Static path, in order",
		column.Text("task"), column.Text("kernel"), column.Text("mixed_with"), column.Time("time"),
		column.Detail(column.Text("task_id")),
	).InDetail()
	pathTimeTable = analyzer.Keyed("path_time", "Observed path",
		column.Text("part"), column.Time("time"), column.Share("share"),
	).Uncut()
	pathKernelsTable = analyzer.Keyed("path_kernels", "Observed path by kernel family",
		column.Text("family"), column.Time("compute"), column.Time("stall"), column.Count("tasks"),
	).InDetail()
)

var (
	staticMetric = analyzer.Duration("static_path_time",
		"The heaviest chain of dependent simpler tasks: the makespan with unlimited cores and no scheduling.")
	computeMetric = analyzer.Duration("path_compute",
		"The time in kernels on the observed critical path of simpler's tasks.").InDetail()
	stallMetric = analyzer.Duration("path_stall",
		"The time between tasks on the observed critical path. With path_compute it makes up the makespan.").InDetail()
	causeMetrics = [causeCount]analyzer.Metric{
		analyzer.Duration("path_data_wait",
			"The part of path_stall from the end of a task to the start of one that needs it.").InDetail(),
		analyzer.Duration("path_core_wait",
			"The part of path_stall from the end of a task to the start of the next on its core.").InDetail(),
		analyzer.Duration("path_front_gap", "The part of path_stall before the first task of the path.").InDetail(),
	}
	tasksMetric = analyzer.Count("path_tasks", "The tasks on the observed critical path of simpler's tasks.")
	edgesMetric = analyzer.Count("happens_before_edges",
		"The edges between timed simpler tasks whose order the stamps bear out.").InDetail()

	pathComputing = analyzer.Advice("path_computing", pathTimeTable, "")
	pathStalled   = analyzer.Note("path_stalled", "").In(pathTimeTable)
)
