package compare

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
)

// Figure is a metric of a measurement, with the part that it would play in a comparison.
type Figure struct {
	report.Metric
	// Labels are those of its section, and its pass unless that is the clean one.
	Labels map[string]string
	// Leads is true of the figures of the highest rank that the measurement has.
	Leads bool
	// Major is true of headlines, of a recipe's metrics, and of what --fail-on-regression covers.
	Major bool
	// Arbitrary says that the value follows from how long the workload was run.
	Arbitrary bool
}

// Figures lists the metrics of a measurement that describe its workload, the leading ones first.
// Of an extra pass, it takes only the headlines.
func Figures(m *Measurement, settings Settings) []Figure {
	ranks := newRanker(m, settings)
	all := m.figures()
	roles := map[figure]role{}
	for _, f := range all {
		roles[f] = ranks.roleOf(f)
	}
	slices.SortStableFunc(all, func(a, b figure) int { return cmp.Compare(roles[a].rank, roles[b].rank) })
	var figures []Figure
	for _, f := range all {
		r, labels := roles[f], f.section.Labels
		if r.declared.Overhead || !r.isHeadline() && !isClean(f.section.Pass) {
			continue
		}
		if !isClean(f.section.Pass) {
			labels = analyzer.WithLabel(labels, "pass", f.section.Pass)
		}
		figures = append(figures, Figure{
			Metric: *f.Metric, Labels: labels, Arbitrary: r.arbitrary,
			Leads: r.rank == roles[all[0]].rank && r.isHeadline(),
			Major: r.rank <= elapsedTime || r.limited || ranks.isGatedByDefault(f, r) || m.recipeMetric(f.Name) != nil,
		})
	}
	return figures
}
