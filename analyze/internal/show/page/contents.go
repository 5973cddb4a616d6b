package page

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/lists"
)

// contents is what the page shows, in its order. Links are made from it alone, so none leads nowhere.
type contents struct {
	kinds [][]view.Section
	// unmeasured sections only say what is missing. They share one heading at the end.
	unmeasured []view.Section
	omitted    int // sections that have no room

	anchors map[int]exhibit      // of the sections, by their index
	tables  map[string][]exhibit // by name
	charts  []exhibit
}

// exhibit is a table, a chart or a section that is on the page.
type exhibit struct {
	id      markup
	title   string
	section view.Section
	// Only a chart has these, and only a flame graph the last.
	kind     string
	describe func() *figure
	flame    *chart.Flame
}

// arrange fills in the contents. It leaves out the sections that hold only findings.
func (p *page) arrange() {
	p.anchors, p.tables = map[int]exhibit{}, map[string][]exhibit{}
	for _, kind := range view.Kinds(p.sections) {
		kind = lists.Filter(kind, func(s view.Section) bool { return hasFigures(s) || len(s.Unavailable) > 0 })
		switch {
		case !slices.ContainsFunc(kind, hasFigures):
			p.unmeasured = append(p.unmeasured, kind...)
		case len(p.kinds) == p.limits.items:
			p.omitted += len(kind)
		default:
			p.kinds = append(p.kinds, kind)
			for _, section := range p.shownOf(kind) {
				p.addExhibits(section)
			}
		}
	}
	for _, section := range p.unmeasured {
		p.anchors[section.Index] = exhibit{id: "not-measured", title: "Not measured"}
	}
}

func (p *page) shownOf(kind []view.Section) []view.Section {
	return lists.First(kind, max(p.limits.items/2, 1))
}

func (p *page) addExhibits(s view.Section) {
	p.anchors[s.Index] = exhibit{id: sectionID(s), title: view.SharedHeading(s)}
	for i, table := range lists.First(s.Tables, p.limits.items) {
		if len(table.Rows) > 0 {
			shown := exhibit{id: partID(s, 't', i), title: view.Heading(table.Title, table.Name), section: s}
			p.tables[table.Name] = append(p.tables[table.Name], shown)
		}
	}
	for i, c := range lists.First(s.Charts, p.limits.items) {
		shown := exhibit{id: partID(s, 'c', i), title: c.Heading(), section: s}
		shown.kind, shown.describe = p.describer(c)
		shown.flame, _ = chart.As[chart.Flame](c)
		if shown.describe != nil {
			p.charts = append(p.charts, shown)
		}
	}
}

func hasFigures(s view.Section) bool { return len(s.Metrics)+len(s.Tables)+len(s.Charts) > 0 }

func sectionID(s view.Section) markup { return markup(fmt.Sprintf("s%d", s.Index)) }

// partID is that of a section's table or chart, whose letter is t or c.
func partID(s view.Section, letter rune, index int) markup {
	return markup(fmt.Sprintf("s%d%c%d", s.Index, letter, index))
}
