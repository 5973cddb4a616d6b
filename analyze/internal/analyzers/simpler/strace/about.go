package strace

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{
		Metrics: append(timeMetrics[:], countMetric),
		Tables:  []analyzer.Table{roundsTable, roundSummaryTable, spanTreeTable, otherSpansTable},
		Findings: []analyzer.Finding{
			hostBound, deviceFixedCost, aicpuBound, taskBound, roundFailed, onlyWarmup, singleRound, slowFirstRound,
			tornMarkers, repeatedMarkers, surplusMarkers, noRounds,
		},
	}
}

func median(name, meaning, formula string, own bool) analyzer.Metric {
	return analyzer.Metric{
		Name: name, Unit: report.Nanoseconds, Better: report.Lower, Detail: true, Own: own,
		Meaning: "The median over simpler's rounds of " + meaning + ".", Formula: formula,
	}
}

var (
	timeMetrics = [figureCount]analyzer.Metric{
		median("host_time", "a whole run as the host sees it", "dur of chip.run", true),
		median("device_time", "the time on the device, with its start-up and teardown", "dur of device_wall", true),
		median("effective_time", "the window in which the orchestrator or a scheduler ran",
			"last end - first start of orch and sched", false),
		median("orch_time", "the time in which the orchestrator submitted tasks", "dur of device_wall.orch", false),
		median("sched_time", "the time in which the schedulers dispatched tasks", "dur of device_wall.sched", false),
	}
	countMetric = analyzer.Metric{
		Name: "round_count", Unit: report.Count, Steady: true, Detail: true,
		Meaning: "The rounds behind simpler's medians, without warm-up and failed ones.",
	}
)

var (
	roundsTable = analyzer.Keyed("rounds", "Rounds",
		column.Text("round"), column.Time("host"), column.Time("device"), column.Time("effective"),
		column.Time("orch"), column.Time("sched"), column.Text("warmup"),
		column.Detail(column.Text("pid")),
		column.Detail(column.Text("inv")), column.Detail(column.Text("hid")),
	).InDetail()
	roundSummaryTable = analyzer.Keyed("round_summary", "All rounds, no warm-up left out",
		column.Text("figure"), column.Time("median"), column.Count("rounds"), column.Time("mean"),
		column.Time("stddev"), column.Time("min"), column.Time("max"), column.Time("first_round"),
		column.Detail(column.Time("trimmed_mean")),
	).Uncut()
	spanTreeTable = analyzer.Keyed("span_tree", "Span tree",
		column.Text("span"), column.Time("median"), column.Share("host_share"), column.Time("mean"),
		column.Detail(column.Count("rounds")), column.Detail(column.Text("name")),
	).By("name").Uncut()
	otherSpansTable = analyzer.Keyed("other_spans", "Spans outside the rounds",
		column.Text("name"), column.Time("total"), column.Count("count"), column.Time("median"))
)

var (
	hostBound = analyzer.Advice("host_bound", roundSummaryTable,
		"shorten the host's work first: faster kernels cannot win more than the Device time")
	deviceFixedCost = analyzer.Advice("device_fixed_cost", roundSummaryTable,
		"give each run more work, or judge a change by Effective")
	aicpuBound = analyzer.Advice("aicpu_bound", roundSummaryTable,
		"submit fewer, larger tasks; if the scope stats show a full ring, "+
			"the orchestrator is waiting for room: enlarge that ring")
	taskBound = analyzer.Advice("task_bound", roundSummaryTable,
		"the scheduler overhead and the critical path tell which; "+
			"the pass swimlane of perfrig run simpler records both")
	roundFailed     = analyzer.Warning("round_failed", "").In(roundsTable)
	onlyWarmup      = analyzer.Warning("only_warmup", "lower --warmup-rounds, or run more rounds")
	singleRound     = analyzer.Note("single_round", "run the test with --rounds 100").In(roundSummaryTable)
	slowFirstRound  = analyzer.Note("slow_first_round", "leave it out with --warmup-rounds 1").In(roundsTable)
	tornMarkers     = analyzer.Warning("torn_markers", "")
	repeatedMarkers = analyzer.Note("repeated_markers", "")
	surplusMarkers  = analyzer.Warning("surplus_markers", "")
	noRounds        = analyzer.Warning("no_rounds", "")
)
