package page

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
)

// exhibit is a table, a chart or a section that a finding can link to.
type exhibit struct {
	id      markup
	title   string
	section int
}

// exhibits holds only what is on the page, so no link leads nowhere.
type exhibits struct {
	all            []report.Section
	tables, charts map[string][]exhibit // by name, and by kind
	sections       map[int]exhibit
}

func (p *page) exhibits(c contents) exhibits {
	e := exhibits{p.report.Sections, map[string][]exhibit{}, map[string][]exhibit{}, map[int]exhibit{}}
	for at := range e.all {
		if slices.Contains(c.unmeasured, &e.all[at]) {
			e.sections[at] = exhibit{"not-measured", "Not measured", at}
		}
	}
	for _, k := range c.kinds {
		for _, at := range k.shown {
			e.sections[at] = exhibit{sectionID(at), k.title, at}
			tables, _ := first(e.all[at].Tables, p.limits.items)
			for i, table := range tables {
				if len(table.Rows) > 0 {
					shown := exhibit{tableID(at, i), view.Heading(table.Title, table.Name), at}
					e.tables[table.Name] = append(e.tables[table.Name], shown)
				}
			}
			charts, _ := first(e.all[at].Charts, p.limits.items)
			for i, c := range charts {
				if kind, describe := p.describer(c); describe != nil {
					e.charts[kind] = append(e.charts[kind], exhibit{chartID(at, i), c.Heading(), at})
				}
			}
		}
	}
	return e
}

// find gives the table or chart that a finding names: that of its own section,
// or else of one about the same thing. Failing that, it gives the section.
func (e exhibits) find(f view.Finding) (exhibit, bool) {
	named := slices.Concat(e.tables[f.Table], e.charts[f.Chart])
	own := &e.all[f.Section]
	at := slices.IndexFunc(named, func(x exhibit) bool { return x.section == f.Section })
	if at < 0 {
		at = slices.IndexFunc(named, func(x exhibit) bool { return sameSubject(own, &e.all[x.section]) })
	}
	if at >= 0 {
		return named[at], true
	}
	section, isShown := e.sections[f.Section]
	for i := 0; i < len(e.all) && !isShown && !hasFigures(own); i++ {
		if other := &e.all[i]; restsOn(f.Finding, own, other) && sameSubject(own, other) {
			section, isShown = e.sections[i]
		}
	}
	return section, isShown
}

// restsOn reports whether a finding without figures of its own may be drawn from
// another section. The first metrics about a subject are its times.
func restsOn(f report.Finding, own, other *report.Section) bool {
	samePass := own.Pass == "" || other.Pass == own.Pass
	return f.Level == report.Advice && samePass && len(mainMetrics(other)) > 0
}

// sameSubject keeps one variant's finding from pointing at another's figures.
// Passes are views of one subject, so they may differ.
func sameSubject(a, b *report.Section) bool {
	if a.Analyzer == b.Analyzer && a.Kind == b.Kind && hasFigures(a) {
		return false // siblings differ in something, if only in their source
	}
	others := view.IdentityOf(b)
	return !slices.ContainsFunc(view.IdentityOf(a), func(own view.Field) bool {
		return own.Name != "pass" && slices.ContainsFunc(others, func(other view.Field) bool {
			return other.Name == own.Name && other.Value != own.Value
		})
	})
}
