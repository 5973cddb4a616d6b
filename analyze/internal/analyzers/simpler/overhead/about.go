package overhead

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{
		Metrics: []analyzer.Metric{
			makespanMetric, shareMetric, submittedMetric, hasMetric, allMetric, headMetric, tailMetric, loopMetric,
			switchLowMetric, switchHighMetric, gatingSpanMetric, gatingExecMetric, gatingSchedulerMetric,
			hopsMetric, noticeMetric, tasksMetric, rowsMetric,
		},
		Tables:   []analyzer.Table{headTailTable, coreTypesTable, kernelsTable, overheadThreadsTable},
		Findings: []analyzer.Finding{computeBound, schedulerBound, partiallyLimited, lateSubmission},
	}
}

var (
	headTailTable = analyzer.Keyed("head_tail", "Head OH (dispatch to start) and Tail OH (end to noticed)",
		column.Text("overhead"), column.Time("mean"), column.Detail(column.Time("p10")),
		column.Detail(column.Time("p25")), column.Time("p50"), column.Detail(column.Time("p75")), column.Time("p90"),
		column.Detail(column.Time("p95")), column.Time("p99"), column.Time("max"), column.Time("total"),
		column.Detail(column.Count("rows")),
	).Uncut()
	coreTypesTable = analyzer.Table{
		Name: "core_types", Title: "Core types, and switches between tasks (sums for each core)", Key: []string{"type"},
		Whole: true, Detail: true,
		Columns: []report.Column{
			column.Text("type"), column.Time("overhead"), column.Time("switch_mean"), column.Time("switch_min"),
			column.Time("switch_max"), column.Count("switches"), column.Count("cores"),
			column.Detail(column.Time("switch_during_overhead")), column.Detail(column.Time("switch_independent")),
		},
		Optional: []string{"overhead", "switch_during_overhead", "switch_independent"},
	}
	kernelsTable = analyzer.Table{
		Name: "kernels", Title: "Kernels (means for one execution on a core)", Key: []string{"kernel", "id"},
		Columns: []report.Column{
			column.Text("kernel"), column.Time("total"), column.Count("count"), column.Time("mean"),
			column.Time("head"), column.Time("tail"), column.Time("latency"), column.Share("exec_share"),
			column.Detail(column.Text("id")),
		},
		Optional: []string{"head", "tail", "latency", "exec_share"},
	}
	overheadThreadsTable = analyzer.Table{
		Name: "overhead_threads", Title: "Scheduler threads", Key: []string{"thread"}, Whole: true, Detail: true,
		Columns: []report.Column{
			column.Text("thread"), column.Time("total"), column.Time("complete"), column.Time("async_poll"),
			column.Time("dispatch"), column.Time("idle"), column.Count("loops"), column.Count("finishes"),
			column.Count("tasks"), column.Detail(column.Count("pop_hit")), column.Detail(column.Count("pop_miss")),
			column.Detail(column.Count("fan_in_edges")), column.Detail(column.Count("max_fan_in")),
			column.Detail(column.Count("fan_out_edges")), column.Detail(column.Count("max_fan_out")),
		},
		Optional: []string{"fan_in_edges", "max_fan_in", "fan_out_edges", "max_fan_out"},
	}
)

const fewerTasks = "make tasks fewer and longer, starting with the kernels of the lowest exec_share"

var (
	computeBound = analyzer.Advice("compute_dependency_bound", headTailTable,
		"speed up the kernels on the critical path, or loosen their dependencies")
	schedulerBound   = analyzer.Advice("scheduler_bound", headTailTable, fewerTasks)
	partiallyLimited = analyzer.Advice("partially_scheduler_limited", headTailTable, fewerTasks)
	lateSubmission   = analyzer.Advice("late_submission", headTailTable,
		"look for a full ring in the scope stats; perfrig run simpler-sched gives the orchestrator's phases")
)
