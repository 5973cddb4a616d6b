package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/render/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// kind is the sections under one heading, by their index in the report.
type kind struct {
	title      string
	summary    string
	all, shown []int
}

// shownKinds leaves out the sections that hold only findings, and counts those that have no room.
func (p *page) shownKinds() (kinds []kind, omitted int) {
	groups := view.Kinds(p.report.Sections)
	for _, group := range groups {
		group = slices.DeleteFunc(group, func(i int) bool { return !hasBody(&p.report.Sections[i]) })
		if len(group) == 0 || len(kinds) == p.limits.items {
			omitted += len(group)
			continue
		}
		section := &p.report.Sections[group[0]]
		shown, _ := first(group, max(p.limits.items/2, 1))
		title, summary := view.Heading(section.Title, section.Analyzer), ""
		if view.IsHeadline(section) {
			title, summary, _ = strings.Cut(title, ": ")
		}
		kinds = append(kinds, kind{title, summary, group, shown})
	}
	return kinds, omitted
}

func hasBody(s *report.Section) bool {
	return len(s.Metrics)+len(s.Tables)+len(s.Charts)+len(s.Unavailable) > 0
}

func (p *page) kind(number int, k kind) {
	p.printf(`<section id="k%d"><h2>%s <small>%s</small>`, number, k.title, k.summary)
	if len(k.all) == 1 {
		i := k.all[0]
		p.printf(" <small>%s</small></h2>\n<div id=\"%s\">\n", p.identities[i].String(), sectionID(i))
		p.section(i)
		p.printf("</div></section>\n")
		return
	}
	p.printf("</h2>\n")
	p.overview(k.all)
	const listed, few = 3, 6
	folded := len(k.shown) > few
	for place, i := range k.shown {
		if folded && place == listed {
			p.printf("<details><summary>%s more</summary>\n", units.Count(len(k.all)-listed))
		}
		p.printf("<details class=\"part\" id=\"%s\"%s><summary>%s</summary>\n",
			sectionID(i), openIf(place == 0 && len(p.report.Sections[i].Tables)+len(p.report.Sections[i].Charts) > 0),
			cmp.Or(p.identities[i].String(), "Overall"))
		p.section(i)
		p.printf("</details>\n")
	}
	if folded {
		p.printf("</details>\n")
	}
	p.leftOut(len(k.all)-len(k.shown), "section")
	p.printf("</section>\n")
}

func openIf(open bool) markup {
	if open {
		return " open"
	}
	return ""
}

// overview sets the main metrics of a kind's sections against each other.
func (p *page) overview(sections []int) {
	var metrics [][]report.Metric
	var identities []view.Identity
	for _, i := range sections {
		if main := mainMetrics(&p.report.Sections[i]); len(main) > 0 {
			metrics, identities = append(metrics, main), append(identities, p.identities[i])
		}
	}
	if len(metrics) > 1 {
		grid := view.MetricMatrix(metrics, identities)
		p.table(grid)
		p.printf("<p class=\"note\">%s</p>\n", grid.Title)
	}
}

func mainMetrics(section *report.Section) []report.Metric {
	return slices.DeleteFunc(slices.Clone(section.Metrics), func(m report.Metric) bool { return m.Detail })
}

// section gives verdicts first, then figures, pictures and tables.
func (p *page) section(index int) {
	if p.full() {
		return
	}
	section := &p.report.Sections[index]
	tables, omittedTables := first(section.Tables, p.limits.items)
	writeTables := func(verdicts bool) {
		for i, table := range tables {
			if len(table.Rows) > 0 && (view.HasVerdicts(&table) && !table.Detail) == verdicts {
				p.titledTable(table, tableID(index, i))
			}
		}
	}
	writeTables(true)
	p.metrics(section)
	gaps, omittedGaps := first(view.Gaps(section), p.limits.items)
	for _, gap := range gaps {
		p.printf("<p class=\"note\">%s</p>\n", gap.Sentence(0))
	}
	p.leftOut(omittedGaps, "reason")
	charts, omittedCharts := first(section.Charts, p.limits.items)
	for _, c := range charts {
		p.figure(c)
	}
	if omittedCharts > 0 {
		p.printf("<p class=\"left-out\">Not on this page: %s.</p>\n", units.Plural(omittedCharts, "more chart"))
	}
	writeTables(false)
	p.leftOut(omittedTables, "table")
	if section.Source != "" {
		p.printf("<p class=\"note\">Read from %s</p>\n", section.Source)
	}
}

func (p *page) metrics(section *report.Section) {
	const mostTiles = 18
	tiles, _ := first(mainMetrics(section), mostTiles)
	if len(tiles) > 0 {
		p.printf(`<dl class="tiles">`)
		for _, metric := range tiles {
			p.printf("<div><dt>%s</dt><dd>%s</dd>", metric.Name, view.Quantity(metric.Value, metric.Unit))
			if metric.Low != nil && *metric.Low != *metric.High {
				p.printf(`<dd class="interval" title="95%% interval of the mean of %d executions">%s</dd>`,
					len(metric.Samples), view.Interval(*metric.Low, *metric.High, metric.Unit))
			}
			p.printf("</div>")
		}
		p.printf("</dl>\n")
	}
	if len(section.Metrics) > len(tiles) {
		p.printf("<details><summary>All metrics <small>%d</small></summary>\n", len(section.Metrics))
		p.table(view.MetricList(section.Metrics))
		p.printf("</details>\n")
	}
}

func (p *page) titledTable(table report.Table, id markup) {
	var omitted int
	table.Rows, omitted = first(table.Rows, p.limits.rows)
	table.Omitted += omitted
	grid := view.GridOf(&table)
	p.printf("<details id=\"%s\"%s><summary>%s <small>%s · %s</small></summary>\n",
		id, openIf(!table.Detail), grid.Title, table.Name, units.Plural(len(grid.Rows)+grid.Omitted, "row"))
	p.table(grid)
	p.printf("</details>\n")
}

// table leaves out the end tags that HTML does not need: they would be a third of its size.
func (p *page) table(grid view.Grid) {
	grid.Cut(p.limits.rows)
	columns, omittedColumns := first(grid.Columns, p.limits.items)
	p.printf(`<div class="table"><table><thead><tr>`)
	for _, column := range columns {
		if column.Numeric {
			p.printf(`<th class="n">%s`, column.Name)
		} else {
			p.printf(`<th>%s`, column.Name)
		}
	}
	p.printf("<tbody>\n")
	for _, row := range grid.Rows {
		p.printf("<tr>")
		for i, column := range columns {
			p.cell(row[i], column)
		}
		p.printf("</tr>\n")
	}
	p.printf("</table></div>\n")
	p.leftOut(grid.Omitted, "row")
	p.leftOut(omittedColumns, "column")
}

func (p *page) cell(cell view.Cell, column view.Column) {
	p.printf("<td")
	switch {
	case column.Numeric && cell.Tone != "":
		p.printf(` class="n %s"`, string(cell.Tone))
	case column.Numeric:
		p.printf(` class="n"`)
	case cell.Tone != "":
		p.printf(` class="%s"`, string(cell.Tone))
	}
	if cell.Value != nil {
		p.printf(` data-v="%s"`, view.Exact(*cell.Value))
	}
	p.printf(">%s", cell.Text)
}
