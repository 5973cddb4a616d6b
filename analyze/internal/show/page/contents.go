package page

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
)

// contents is the sections that the page shows, in its order.
type contents struct {
	kinds []kind
	// unmeasured sections only say what is missing. They share one heading at the end.
	unmeasured []*report.Section
	omitted    int // sections that have no room
}

// kind is the sections under one heading, by their index in the report.
type kind struct {
	title, summary string
	all, shown     []int
}

// contents leaves out the sections that hold only findings.
func (p *page) contents() (c contents) {
	sections := p.report.Sections
	onlyFindings := func(i int) bool { return !hasFigures(&sections[i]) && len(sections[i].Unavailable) == 0 }
	for _, group := range view.Kinds(sections) {
		group = slices.DeleteFunc(group, onlyFindings)
		switch {
		case !slices.ContainsFunc(group, func(i int) bool { return hasFigures(&sections[i]) }):
			for _, i := range group {
				c.unmeasured = append(c.unmeasured, &sections[i])
			}
		case len(c.kinds) == p.limits.items:
			c.omitted += len(group)
		default:
			shown, _ := first(group, max(p.limits.items/2, 1))
			var own []*report.Section
			for _, i := range group {
				own = append(own, &sections[i])
			}
			c.kinds = append(c.kinds, kind{view.SharedHeading(own), view.Clean(own[0].Summary), group, shown})
		}
	}
	return c
}

func hasFigures(s *report.Section) bool { return len(s.Metrics)+len(s.Tables)+len(s.Charts) > 0 }

func kindID(kind int) markup            { return markup(fmt.Sprintf("k%d", kind)) }
func sectionID(section int) markup      { return markup(fmt.Sprintf("s%d", section)) }
func tableID(section, table int) markup { return markup(fmt.Sprintf("s%dt%d", section, table)) }
func chartID(section, chart int) markup { return markup(fmt.Sprintf("s%dc%d", section, chart)) }
