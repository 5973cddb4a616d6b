package schedlog

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{
		Metrics: []analyzer.Metric{loopsMetric, tasksMetric, costMetric, submitMetric},
		Tables: []analyzer.Table{
			schedulerThreadsTable, schedulerRoundsTable, schedulerPhasesTable, orchestratorPhasesTable,
			orchestratorRoundsTable,
		},
		Findings: []analyzer.Finding{
			schedulerLogCut, schedulerLinesLost, schedulerTimeout, schedulerLoad, orchestratorBlocked,
		},
	}
}

var (
	schedulerThreadsTable = analyzer.Keyed("scheduler_threads", "Scheduler threads, all rounds",
		column.Text("thread"), column.Time("total_time"), column.Count("loops"), column.Count("tasks_scheduled"),
		column.Time("*"), column.Detail(column.Time("sched_cost")), column.Count("rounds"),
	).Uncut()
	schedulerRoundsTable = analyzer.Keyed("scheduler_rounds", "Scheduler threads by round",
		column.Text("round"), column.Text("thread"), column.Time("total_time"), column.Count("loops"),
		column.Count("tasks_scheduled"), column.Time("*"), column.Detail(column.Time("sched_cost")),
	).By("round", "thread").InDetail()
	phaseColumns = []report.Column{
		column.Text("phase"), column.Time("time"), column.Share("share"), column.Time("waiting"),
	}
	schedulerPhasesTable = analyzer.Keyed("scheduler_phases", "Scheduler phases, all threads",
		phaseColumns...,
	).Uncut().InDetail()
	orchestratorPhasesTable = analyzer.Keyed("orchestrator_phases", "Orchestrator phases, all rounds",
		phaseColumns...,
	).Uncut()
	orchestratorRoundsTable = analyzer.Keyed("orchestrator_rounds", "Orchestrator by round",
		column.Text("round"), column.Time("orch_cost"), column.Count("tasks"))
)

var (
	loopsMetric = analyzer.Count("scheduler_loops",
		"Turns of simpler's scheduler loop, idle ones included, over all threads and rounds.").InDetail()
	tasksMetric = analyzer.Metric{
		Name: "tasks_scheduled", Unit: report.Count, Steady: true, Detail: true,
		Meaning: "Executions on a core that simpler's schedulers retired, over all threads and rounds. " +
			"MIX and SPMD tasks count several times.",
	}
	costMetric = analyzer.Metric{
		Name: "scheduler_time_per_task", Unit: report.Nanoseconds, Better: report.Lower,
		Meaning: "The work of simpler's scheduler threads for each execution on a core.",
		Formula: "all phases but idle / tasks_scheduled",
	}
	submitMetric = analyzer.Metric{
		Name: "orchestrator_time_per_task", Unit: report.Nanoseconds, Better: report.Lower,
		Meaning: "The time that simpler's orchestrator takes to submit a task, waiting included.",
		Formula: "total / tasks of the Orchestrator Profiling lines",
	}
)

var (
	schedulerLogCut    = analyzer.Warning("scheduler_log_cut", "")
	schedulerLinesLost = analyzer.Warning("scheduler_lines_lost", "")
	schedulerTimeout   = analyzer.Warning("scheduler_timeout",
		"look for the stall report above its lines; SIMPLER_SCHEDULER_TIMEOUT_MS sets the limit")
	schedulerLoad       = analyzer.Note("scheduler_load", "").In(schedulerThreadsTable)
	orchestratorBlocked = analyzer.Advice("orchestrator_blocked", orchestratorPhasesTable,
		"the pass scope-stats of perfrig run simpler names the ring, and the size to try in runtime_env")
)
