package page

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// kind writes the sections that share a heading.
func (p *page) kind(number int, all []view.Section) {
	p.printf(`<section id="k%d"><h2>%s <small>%s</small>`, number, view.SharedHeading(all...), all[0].Summary)
	if len(all) == 1 {
		p.printf(" <small>%s</small></h2>\n<div id=\"%s\">\n", all[0].Identity.String(), sectionID(all[0]))
		p.section(all[0])
		p.printf("</div></section>\n")
		return
	}
	p.printf("</h2>\n")
	overview, hasOverview := view.MetricMatrix(all)
	if hasOverview {
		p.table(overview, tableLook{})
		p.printf("<p class=\"note\">%s</p>\n", overview.Title)
	}
	const listed, few = 3, 6
	shown := p.shownOf(all)
	folded := len(shown) > few
	for place, section := range shown {
		if folded && place == listed {
			p.printf("<details><summary>%s more</summary>\n", units.Count(len(all)-listed))
		}
		open := place < listed && hasMainFigures(section)
		if hasOverview {
			open = place == 0 && (hasMainTable(section, 2) || slices.ContainsFunc(section.Charts, showsStructure))
		}
		p.printf("<details class=\"part\" id=\"%s\"%s><summary>%s</summary>\n", sectionID(section), when(open, " open"),
			cmp.Or(section.Identity.String(), "Overall"))
		p.section(section)
		p.printf("</details>\n")
	}
	if folded {
		p.printf("</details>\n")
	}
	p.leftOut(len(all)-len(shown), "section")
	p.printf("</section>\n")
}

func hasMainFigures(section view.Section) bool {
	return len(section.MainMetrics())+len(section.Charts) > 0 || hasMainTable(section, 1)
}

func hasMainTable(section view.Section, leastRows int) bool {
	return slices.ContainsFunc(section.Tables, func(t report.Table) bool {
		return !t.Detail && len(t.Rows) >= leastRows
	})
}

// showsStructure is true of the charts that no row of an overview can stand for.
func showsStructure(c report.Chart) bool {
	_, isFlame := chart.As[chart.Flame](c)
	_, isTimeline := chart.As[chart.Timeline](c)
	return isFlame || isTimeline
}

// section gives verdicts first, then figures, pictures and tables.
func (p *page) section(section view.Section) {
	if p.full() {
		return
	}
	standIn := standInTable(section)
	writeTables := func(verdicts bool) {
		for i, table := range lists.First(section.Tables, p.limits.items) {
			if len(table.Rows) > 0 && view.IsMainVerdict(table) == verdicts {
				p.titledTable(section, table, partID(section, 't', i), !table.Detail || i == standIn)
			}
		}
	}
	writeTables(true)
	p.metrics(section)
	p.gaps(section)
	for _, shown := range p.chartsOf(section) {
		p.figure(shown)
	}
	if omitted := len(section.Charts) - p.limits.items; omitted > 0 {
		p.printf("<p class=\"left-out\">Not on this page: %s.</p>\n", units.Plural(omitted, "more chart"))
	}
	writeTables(false)
	p.leftOut(len(section.Tables)-p.limits.items, "table")
	if section.Source != "" && section.Source != p.source {
		p.printf("<p class=\"note\">Read from %s</p>\n", section.Source)
	}
}

func (p *page) chartsOf(section view.Section) []exhibit {
	return lists.Filter(p.charts, func(x exhibit) bool { return x.section.Index == section.Index })
}

// standInTable is the short table to unfold in a section that would otherwise show nothing, or -1.
func standInTable(section view.Section) int {
	const short = 20
	if hasMainFigures(section) {
		return -1
	}
	return slices.IndexFunc(section.Tables, func(t report.Table) bool {
		return len(t.Rows) > 0 && len(t.Rows) <= short
	})
}

func (p *page) metrics(section view.Section) {
	const mostTiles = 18
	tiles := lists.First(section.MainMetrics(), mostTiles)
	if len(tiles) > 0 {
		p.printf(`<dl class="tiles">`)
		for _, metric := range tiles {
			p.printf("<div><dt>%s</dt><dd>%s</dd>", metric.Name, view.Quantity(metric.Value, metric.Unit))
			if interval := view.IntervalOf(metric); interval != "" {
				p.printf(`<dd class="interval" title="95%% interval">%s</dd>`, interval)
			}
			p.printf("</div>")
		}
		p.printf("</dl>\n")
	}
	if len(section.Metrics) > len(tiles) {
		p.printf("<details><summary>All metrics <small>%d</small></summary>\n", len(section.Metrics))
		p.table(view.MetricList(section.Metrics), tableLook{})
		p.printf("</details>\n")
	}
}

func (p *page) gaps(sections ...view.Section) {
	gaps := view.Gaps(sections...)
	for _, gap := range lists.First(gaps, p.limits.items) {
		p.printf("<p class=\"note\">%s</p>\n", gap.Sentence(0))
	}
	p.leftOut(len(gaps)-p.limits.items, "reason")
}
