package page

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// evidence gives the table or chart that a finding names: that of its own section,
// or else of one about the same thing. Failing that, it gives the section.
func (p *page) evidence(f view.Finding) (shown exhibit, found bool) {
	own := p.sections[f.Section]
	named := slices.Concat(p.tables[f.Table], lists.Filter(p.charts, func(x exhibit) bool { return x.kind == f.Chart }))
	shown, found = lists.Find(named, func(x exhibit) bool { return x.section.Index == own.Index })
	if !found {
		shown, found = lists.Find(named, func(x exhibit) bool { return sameSubject(own, x.section) })
	}
	if !found {
		shown, found = p.anchors[own.Index]
	}
	if hasFigures(own) || f.Level != report.Advice {
		return shown, found
	}
	// Advice without figures of its own rests on the first metrics about its subject, which are the times.
	for _, other := range p.sections {
		samePass := own.Pass == "" || other.Pass == own.Pass
		if !found && samePass && len(other.MainMetrics()) > 0 && sameSubject(own, other) {
			shown, found = p.anchors[other.Index]
		}
	}
	return shown, found
}

// sameSubject keeps one variant's finding from pointing at another's figures.
// Passes are views of one subject, so they may differ.
func sameSubject(a, b view.Section) bool {
	if a.Analyzer == b.Analyzer && a.Kind == b.Kind && hasFigures(a) {
		return false // siblings differ in something, if only in their source
	}
	others := view.IdentityOf(b.Section)
	return !slices.ContainsFunc(view.IdentityOf(a.Section), func(own view.Field) bool {
		return own.Name != "pass" && slices.ContainsFunc(others, func(other view.Field) bool {
			return other.Name == own.Name && other.Value != own.Value
		})
	})
}
