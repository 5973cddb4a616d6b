package scope

import (
	"context"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
)

const title = "simpler scope stats"

// Analyzer reads scope_stats.jsonl.
type Analyzer struct{}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return outputs.Each(ctx, subject, simpler.ScopeStats, parse, func(p *peaks, file outputs.File) []analyzer.Result {
		brief := !file.IsLoose() || slices.ContainsFunc(file.Execution.All, isOtherDiagnostic)
		return []analyzer.Result{p.result(options.Charts, brief)}
	})
}

func isOtherDiagnostic(file *analyzer.File) bool {
	return slices.Contains([]string{simpler.Records, simpler.Deps, simpler.DumpManifest}, file.Format)
}

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "scope-stats", Title: title, Reads: []string{simpler.ScopeStats},
		Metrics: []analyzer.Metric{metricOf(taskWindow), metricOf(heap), metricOf(depPool), metricOf(tensormap)},
		Tables:  []analyzer.Table{ringPeaksTable},
		Findings: []analyzer.Finding{
			ringFilling, ringNearlyFull, scopeFatal, scopeVersion, scopesDropped, scopesCut, scopesUnreadable,
			scopesUnpaired, ringsHaveRoom,
		},
	}.With(outputs.About())
}

var (
	ringPeaksTable = analyzer.Keyed("ring_peaks", "Peaks",
		column.Text("resource"), column.Text("ring"), column.Share("use"), amount("high_water"), amount("occupancy"),
		column.Detail(amount("scope_alloc")), amount("capacity"), column.Detail(amount("size_to_try")),
		column.Text("site"), column.Detail(column.Text("scope")), column.Detail(column.Count("scopes")),
		column.Detail(column.Text("unit")),
	).By("resource", "ring")

	ringFilling      = analyzer.Advice("ring_filling", ringPeaksTable, "")
	ringNearlyFull   = analyzer.Advice("ring_nearly_full", ringPeaksTable, "")
	scopeFatal       = analyzer.Warning("scope_fatal", "")
	scopeVersion     = analyzer.Warning("scope_version", "")
	scopesDropped    = analyzer.Warning("scopes_dropped", "")
	scopesCut        = analyzer.Warning("scopes_cut", "")
	scopesUnreadable = analyzer.Warning("scopes_unreadable", "")
	scopesUnpaired   = analyzer.Warning("scopes_unpaired", "")
	ringsHaveRoom    = analyzer.Note("rings_have_room", "").In(ringPeaksTable)
)

// amount is a column in the unit of its row's resource.
func amount(name string) report.Column { return report.Column{Name: name, UnitFrom: "unit"} }
