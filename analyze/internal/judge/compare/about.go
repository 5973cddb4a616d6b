package compare

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// The names that stand in place of an analyzer's in the sections with verdicts, and in that with limits.
const (
	Name       = "compare"
	LimitsName = "limits"
)

// Abouts declares each kind of section that this package makes.
func Abouts() []analyzer.About {
	return []analyzer.About{compareAbout, limitsAbout, comparabilityAbout, scalingAbout, hostsAbout, orderAbout}
}

var identityColumns = []report.Column{
	{Name: "workload"}, {Name: "params"}, {Name: "variant"}, {Name: "pass", Detail: true}, {Name: "host"},
	{Name: "labels"},
}

var compareAbout = analyzer.About{
	Name: Name, Title: "Comparison",
	Tables: []analyzer.Table{changesTable, verdictsTable, movedTable},
	Findings: []analyzer.Finding{
		changeBetter, changeWorse, changeSame, changeUnclear, driftWarning, noFingerprint, notCompared,
		failuresLeftOut, unpairedRounds, metricNotCompared, noDifference, firstDifference, largestChange,
	},
}

var (
	changeColumns = []report.Column{
		{Name: "metric"}, {Name: "unit"}, {Name: "baseline", UnitFrom: "unit"}, {Name: "candidate", UnitFrom: "unit"},
		column.Share("change_percent"), column.Share("low_percent"), column.Share("high_percent"), {Name: "verdict"},
	}
	changesTable = analyzer.Table{
		Name: "changes", Title: "All changes", Whole: true, Detail: true,
		Columns: slices.Concat(
			[]report.Column{{Name: "analyzer", Detail: true}}, identityColumns, changeColumns,
			[]report.Column{column.Detail(column.Count("runs_to_settle"))}),
	}
	verdictsTable = analyzer.Table{
		Name: "verdicts", Title: "Comparison", Columns: slices.Concat(identityColumns, changeColumns),
	}
	// movedTable starts with the key columns of the table whose rows it compares.
	movedTable = analyzer.Table{Name: "moved_*", Columns: []report.Column{
		{Name: "*"}, {Name: "difference", Unit: analyzer.InputUnit},
		{Name: "baseline", Unit: analyzer.InputUnit}, {Name: "candidate", Unit: analyzer.InputUnit},
		column.Detail(column.Share("change_percent")), {Name: "presence"},
	}}

	changeBetter  = analyzer.Answer("change_better", verdictsTable, "")
	changeWorse   = analyzer.Answer("change_worse", verdictsTable, "")
	changeSame    = analyzer.Answer("change_same", verdictsTable, "")
	changeUnclear = analyzer.Answer("change_unclear", verdictsTable, "")

	largestChange = analyzer.Advice("largest_change", movedTable, "")

	noDifference    = analyzer.Answer("no_difference", analyzer.Table{}, "")
	firstDifference = analyzer.Answer("first_difference", analyzer.Table{}, "")

	driftWarning = analyzer.Warning("drift",
		"for small changes, make them variants of one recipe, or use perfrig bench").In(verdictsTable)
	noFingerprint     = analyzer.Warning("no_fingerprint", "")
	notCompared       = analyzer.Warning("not_compared", "")
	failuresLeftOut   = analyzer.Warning("failures_left_out", "")
	unpairedRounds    = analyzer.Note("unpaired_rounds", "")
	metricNotCompared = analyzer.Note("metric_not_compared", "")
)

// The findings that decide the exit status.
var (
	LimitInvalid    = analyzer.Failure("limit_invalid")
	LimitUnmeasured = analyzer.Failure("limit_unmeasured")
	LimitExceeded   = analyzer.Failure("limit_exceeded")
	LimitUnclear    = analyzer.Failure("limit_unclear")
	NotComparable   = analyzer.Failure("not_comparable")
)

var (
	// limitsAbout has its findings in the order in which they are shown.
	limitsAbout = analyzer.About{
		Name: LimitsName, Title: "Limits", Tables: []analyzer.Table{limitsTable},
		Findings: []analyzer.Finding{LimitInvalid, LimitUnmeasured, LimitExceeded, LimitUnclear, treePastLimit},
	}
	treePastLimit = analyzer.Warning("tree_past_limit", "put the limit on "+analyzer.TreePeakMemory)
	limitsTable   = analyzer.Table{
		Name: "limits", Title: "Limits",
		Columns: slices.Concat(identityColumns,
			[]report.Column{{Name: "metric"}, {Name: "limit"}, {Name: "measured"}, {Name: "verdict"}}),
	}
)

var (
	comparabilityAbout = analyzer.About{
		Name: "comparability", Title: differencesTable.Title, Tables: []analyzer.Table{differencesTable},
		Findings: []analyzer.Finding{NotComparable, checkWaived, conditionsDiffer, workloadNotCompared},
	}
	differencesTable = analyzer.Table{
		Name: "differences", Title: "Differences between the runs", Whole: true,
		Columns: []report.Column{
			{Name: "field"}, column.Prose("baseline"), column.Prose("candidate"), {Name: "effect"},
			{Name: "applies_to", Detail: true},
		},
	}
	checkWaived         = analyzer.Warning("check_waived", "")
	conditionsDiffer    = analyzer.Warning("conditions_differ", "")
	workloadNotCompared = analyzer.Warning("workload_not_compared", "")
)

var (
	scalingAbout = analyzer.About{
		Name: "scaling", Title: "Scaling", Tables: []analyzer.Table{scalingTable},
		Findings: []analyzer.Finding{bestSpeedup, noSpeedup},
	}
	// scalingTable has a column for each of the recipe's metrics.
	scalingTable = analyzer.Table{
		Name: "scaling", Optional: []string{"speedup_of", analyzer.TotalThroughput},
		Columns: []report.Column{
			{Name: "series"}, {Name: "params"}, column.Time(analyzer.WallTime), {Name: "speedup", Unit: "x"},
			{Name: "speedup_low", Unit: "x", Detail: true}, {Name: "speedup_high", Unit: "x", Detail: true},
			column.Share("efficiency"), {Name: "speedup_of", Detail: true},
			{Name: analyzer.TotalThroughput, Unit: "copies/s"}, {Name: "*"},
			column.Detail(column.Size(analyzer.PeakRSS)),
		},
	}
	bestSpeedup = analyzer.Advice("best_speedup", scalingTable, "")
	noSpeedup   = analyzer.Advice("no_speedup", scalingTable, "")
)

var (
	hostsAbout = analyzer.About{Name: "hosts", Title: hostsTable.Title, Tables: []analyzer.Table{hostsTable}}
	// hostsTable has a column for each of the recipe's metrics.
	hostsTable = analyzer.Table{Name: "hosts", Title: "Host by host", Columns: []report.Column{
		{Name: "workload"}, {Name: "params"}, {Name: "variant"}, {Name: "host"}, column.Detail(column.Count("runs")),
		column.Time(analyzer.WallTime), column.Time("wall_time_low"), column.Time("wall_time_high"),
		{Name: "relative", Unit: "x"},
		{Name: "relative_low", Unit: "x", Detail: true}, {Name: "relative_high", Unit: "x", Detail: true},
		column.Detail(column.Size(analyzer.PeakRSS)), {Name: "*"},
	}}
)

var (
	orderAbout = analyzer.About{
		Name: "order", Title: orderTable.Title, Tables: []analyzer.Table{orderTable},
		Findings: []analyzer.Finding{orderMatters},
	}
	orderTable = analyzer.Table{Name: "order_effects", Title: "Order effects", Whole: true, Columns: []report.Column{
		{Name: "workload"}, {Name: "params"}, {Name: "result"}, column.Prose("reason"),
	}}
	orderMatters = analyzer.Warning("order_sensitive",
		"look for what one execution leaves to the next (caches, files, heat), and reset it in a before: hook",
	).In(orderTable)
)
