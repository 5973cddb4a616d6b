package dump

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
)

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "args-dump", Title: title, Reads: []string{simpler.DumpManifest},
		Flags: flags(), Exports: exportFormats,
		Metrics: []analyzer.Metric{entriesMetric, tensorsMetric, bytesMetric, nonFiniteMetric, differingMetric},
		Tables:  []analyzer.Table{differencesTable, argsTable},
		Findings: []analyzer.Finding{
			dumpsEqual, firstTensorDifference, differenceOrigin, dumpsUnlike, tensorsNotCompared, tensorsPartlyCompared,
			noMatchingArgs, argsDropped, noPayload, payloadsLost, partialPayloads, nonFiniteValues, dumpAllZero,
		},
	}.With(outputs.About())
}

var (
	differencesTable = analyzer.Keyed("tensor_differences", "Differences",
		column.Text("index"), column.Text("task"), column.Text("stage"), column.Text("arg"),
		column.Count("elements"), column.Text("largest"), column.Text("first"),
	).By("task", "stage", "arg")
	argsTable = analyzer.Keyed("args", "Arguments",
		column.Text("index"), column.Text("task"), column.Text("stage"), column.Text("arg"), column.Text("dtype"),
		column.Text("shape"), column.Text("min"), column.Text("max"), column.Text("mean"), column.Count("zeros"),
		column.Count("nan"), column.Count("inf"), column.Text("value"), column.Text("payload"),
		column.Detail(column.Count("elements")), column.Detail(column.Text("role")),
		column.Detail(column.Text("kind")), column.Detail(column.Text("checksum")),
		column.Detail(column.Text("name")),
	).By("task", "stage", "arg")
)

var (
	entriesMetric = analyzer.Metric{
		Name: "dumped_args", Unit: report.Count, Steady: true,
		Meaning: "The entries of simpler's args dump that the filters keep.",
	}
	tensorsMetric = analyzer.Metric{
		Name: "dumped_tensors", Unit: report.Count, Steady: true, Meaning: "The tensors among dumped_args.",
	}
	bytesMetric = analyzer.Metric{
		Name: "dumped_bytes", Unit: report.Bytes, Steady: true, Meaning: "The payload bytes of dumped_args.",
	}
	nonFiniteMetric = analyzer.Metric{
		Name: "non_finite_tensors", Unit: report.Count, Better: report.Lower, Steady: true, Primary: true,
		Meaning: "The dumped tensors that hold a NaN or an Inf.",
	}
	differingMetric = analyzer.Metric{
		Name: "differing_tensors", Unit: report.Count, Better: report.Lower, Steady: true,
		Meaning: "The tensors whose type, shape or bytes are not the same in two of simpler's args dumps.",
	}
)

var (
	dumpsEqual            = analyzer.Advice("dumps_equal", differencesTable, "")
	firstTensorDifference = analyzer.Advice("first_tensor_difference", differencesTable, "")
	differenceOrigin      = analyzer.Advice("difference_origin", differencesTable, "")
	dumpsUnlike           = analyzer.Warning("dumps_unlike", "").In(differencesTable)
	tensorsNotCompared    = analyzer.Warning("tensors_not_compared", "").In(differencesTable)
	tensorsPartlyCompared = analyzer.Warning("tensors_partly_compared", "").In(differencesTable)
	noMatchingArgs        = analyzer.Note("no_matching_args", "")
	argsDropped           = analyzer.Warning("args_dropped", "")
	noPayload             = analyzer.Note("no_payload", "")
	payloadsLost          = analyzer.Warning("payloads_lost", "")
	partialPayloads       = analyzer.Warning("partial_payloads", "")
	nonFiniteValues       = analyzer.Advice("non_finite_values", argsTable, "")

	dumpAllZero = analyzer.Warning("dump_all_zero",
		"unless the test's data is all zeros, record the dump again").In(argsTable)
)
