// Package topdown reports where the pipeline's slots went, and the energy used.
//
// Counts from a run, from perf stat and shares from toplev end as the same
// metrics, so any two of them compare. A value that cannot be true is shown as
// invalid and never becomes a metric, so that nothing draws advice from it.
package topdown

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/metrics"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{imported{}, recorded{}, energy{}} }

// The name and heading of every tree, whatever its source.
const (
	treeAnalyzer = "topdown"
	treeTitle    = "Top-down"
)

// better leaves retiring without a direction: spinning retires well, and vector code less.
func better(metric metrics.Metric) report.Direction {
	if metric.Level == 0 && metric.Name != metrics.SlotsMetric ||
		slices.Contains([]string{"retiring", "light_operations"}, metric.Name) || metric.Level > 2 {
		return ""
	}
	return report.Lower
}

var nodeSlots = analyzer.Metric{
	Name: "*_slots", Unit: report.Count, Better: report.Lower, Detail: true,
	Formula: "the node's share * " + metrics.SlotsMetric,
	Meaning: "The slots of a top-down node, which compare between two versions of a program where " +
		"shares do not.",
}

func treeMetrics() []analyzer.Metric {
	var all []analyzer.Metric
	for _, node := range metrics.Nodes() {
		all = append(all, analyzer.Metric{
			Name: node.Name, Unit: report.Percent, Better: better(metrics.Named(node.Name)), Meaning: node.Meaning,
			Threshold: node.Threshold + ", as fractions", Detail: node.Parent != "",
		})
	}
	return append(all,
		analyzer.Metric{
			Name: metrics.SlotsMetric, Unit: report.Count, Better: report.Lower,
			Meaning: "Chances to start an operation: cycles times the core's width. A share can grow while its " +
				"slots shrink, so compare slots.",
		},
		nodeSlots,
		analyzer.Metric{
			Name: metrics.VendorPrefix + "*",
			Meaning: "A metric of a vendor's file. Explain it with that file, or with a run that used it: perfrig " +
				"explain METRIC PATH",
		},
		analyzer.Metric{
			Name: metrics.PipelinePrefix + "*", Unit: report.Percent,
			Formula: "(cycles with at least k - cycles with at least k+1) / cycles",
			Meaning: "uops_STAGE_k is the share of cycles in which that stage passed exactly k operations; for " +
				"its last k, that many or more.",
		},
	)
}

var (
	nodeTable = analyzer.Table{
		Name: "topdown", Key: []string{"node"}, Whole: true,
		Columns: []report.Column{
			column.Text("node"), column.Count("slots"), column.Share("share"), column.Text("status"),
		},
		Optional: []string{"slots"},
	}
	pipelineTable = analyzer.Table{
		Name: "pipeline", Key: []string{"stage"}, Whole: true,
		Title:   "Share of cycles by operations in that cycle; a stage's last column means that many or more",
		Columns: []report.Column{column.Text("stage"), column.Share("*")},
	}
	vendorTable = analyzer.Table{
		Name: "vendor_metrics", Title: "Metrics outside the tree", Key: []string{"metric"},
		Columns: []report.Column{
			{Name: "metric"}, {Name: "value", UnitFrom: "unit"}, {Name: "unit", Detail: true}, {Name: "status"},
		},
	}

	invalid = analyzer.Warning("topdown_invalid",
		"count a longer, steadier run with fewer events at once, and check that the formulas are this CPU's",
	).In(nodeTable)
	bottleneck    = analyzer.Note("topdown_bottleneck", "").In(nodeTable)
	estimated     = analyzer.Note("multiplexed", "")
	unmeasurable  = analyzer.Warning("topdown_unavailable", "")
	split         = analyzer.Note("topdown_split", "")
	incomplete    = analyzer.Warning("topdown_incomplete", "")
	deeper        = analyzer.Note("topdown_deeper", "give it more runs")
	approximate   = analyzer.Note("topdown_approximate", "")
	oneKindOfCore = analyzer.Note("one_kind_of_core", "pin the workload to one kind of core")
)
