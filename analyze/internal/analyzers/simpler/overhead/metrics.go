package overhead

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
)

func duration(name, meaning string) analyzer.Metric {
	return analyzer.Duration(name, meaning).InDetail()
}

func count(name, meaning string) analyzer.Metric { return analyzer.Count(name, meaning).InDetail() }

var (
	makespanMetric = analyzer.Metric{
		Name: "makespan", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "The time from the first start of a simpler task on a core to the last end.",
	}
	shareMetric = analyzer.Metric{
		Name: "scheduler_overhead", Unit: report.Percent, Better: report.Lower, Primary: true,
		Meaning: "The share of the makespan in which a task was ready and undispatched, " +
			"and each core type with such a task had a free core.",
		Formula: "has_overhead / makespan", Threshold: "scheduler-bound from 25%, partially scheduler-limited from 8%",
	}
	submittedMetric = analyzer.Metric{
		Name: "overhead_after_submit", Unit: report.Percent, Better: report.Lower,
		Meaning: "scheduler_overhead, with no task taken as ready before the orchestrator had submitted it.",
	}
	hasMetric  = duration("has_overhead", "The time behind scheduler_overhead.")
	allMetric  = duration("all_overhead", "The time in which every core type had both a ready task and a free core.")
	headMetric = duration("head_overhead",
		"The mean time from a task's dispatch, or the end of its core's previous task if later, to its start.")
	tailMetric = duration("tail_overhead", "The mean time from a task's end until the scheduler noticed it.")
	loopMetric = duration("scheduler_loop_time", "The mean time of one turn of the scheduler loop, over all threads.")

	switchLowMetric = duration("switch_cost_low",
		"The least that switches between tasks add to the makespan: the smallest sum on any core.")
	switchHighMetric = duration("switch_cost_high",
		"The most that switches between tasks add to the makespan: the smallest sums of the core types, added.")

	gatingSpanMetric = duration("gating_span",
		"The time from the first start to the last finish on the dependency chain that finishes last.")
	gatingExecMetric      = duration("gating_exec", "The time in kernels on the dependency chain that finishes last.")
	gatingSchedulerMetric = duration("gating_scheduler",
		"The time between tasks on the dependency chain that finishes last, with the first task's head.")

	hopsMetric   = count("gating_hops", "The edges on the dependency chain that finishes last.")
	noticeMetric = count("loops_to_notice",
		"The turns of the scheduler loop until a task's end is noticed: tail_overhead / scheduler_loop_time.")
	tasksMetric = count("timed_tasks", "The simpler tasks that have timing records.")
	rowsMetric  = count("timed_rows", "The executions of simpler tasks on a core. MIX and SPMD tasks have several.")
)
