package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// tableLook is what script/table.js needs to know beyond the cells.
type tableLook struct {
	whole bool   // the rows are read together, so more of them show at first
	bars  string // the column whose figures get bars
	// narrows is the flame graph from which the rows of a stretch of time are worked out. It may be empty.
	narrows markup
}

func (p *page) titledTable(section view.Section, table report.Table, id markup, open bool) {
	look := tableLook{whole: table.Whole, bars: rankingColumn(&table)}
	for _, shown := range p.chartsOf(section) {
		if shown.flame != nil && shown.flame.Course != nil && slices.Contains(shown.flame.Tables, table.Name) {
			look.narrows = shown.id
		}
	}
	table.Rows, table.Omitted = slices.Concat(table.Rows, table.Rest), table.Omitted-len(table.Rest)
	if !view.HasVerdicts(&table) { // those are cut later, the good and bad ones last
		kept := leadingRows(&table, p.limits.rows+p.limits.rest)
		table.Rows, table.Omitted = kept, table.Omitted+len(table.Rows)-len(kept)
	}
	grid := view.GridOf(&table)
	if grid.Title == view.SharedHeading(section) {
		grid.Title = ""
	}
	p.printf("<details id=\"%s\"%s><summary>%s <small>%s · %s</small></summary>\n",
		id, when(open, " open"), grid.Title, table.Name, units.Plural(len(grid.Rows)+grid.Omitted, "row"))
	p.table(grid, look)
	p.printf("</details>\n")
}

// rankingColumn is the first with a unit that is no detail, in a table whose rows can be weighed against each other.
func rankingColumn(table *report.Table) string {
	const leastRows = 3
	isFigure := func(c report.Column) bool { return !c.Detail && (c.Unit != "" || c.UnitFrom != "") }
	at := slices.IndexFunc(table.Columns, isFigure)
	if at < 0 || len(table.Rows) < leastRows || table.Columns[at].UnitFrom != "" || view.HasVerdicts(table) {
		return ""
	}
	return cmp.Or(table.RankedBy, table.Columns[at].Name)
}

// leadingRows keeps limit rows in their order. The table's own order and each of its figures take turns to choose
// one, so that sorting by any column starts with the right rows.
func leadingRows(table *report.Table, limit int) []report.Row {
	if len(table.Rows) <= limit || table.Whole {
		return lists.First(table.Rows, limit)
	}
	own := make([]int, len(table.Rows))
	for i := range own {
		own[i] = i
	}
	orders := [][]int{own}
	for _, c := range table.Columns {
		if c.Unit == "" {
			continue
		}
		values := make([]float64, len(table.Rows))
		for i, row := range table.Rows {
			values[i], _ = column.Number(row[c.Name])
		}
		order := slices.Clone(own)
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
		orders = append(orders, order)
	}
	chosen := map[int]bool{}
	for turn := 0; len(chosen) < limit; turn++ {
		chosen[orders[turn%len(orders)][turn/len(orders)]] = true
	}
	return lists.Map(slices.Sorted(maps.Keys(chosen)), func(i int) report.Row { return table.Rows[i] })
}

// table leaves out the end tags that HTML does not need: they would be a third of its size.
func (p *page) table(grid view.Grid, look tableLook) {
	grid.Cut(p.limits.rows + p.limits.rest)
	rows := lists.First(grid.Rows, p.limits.rows)
	columns := lists.First(grid.Columns, p.limits.items)
	p.printf(`<div class="table"><table%s data-narrows="%s"><thead><tr>`,
		class(when(look.whole, "whole")), look.narrows)
	for _, column := range columns {
		bars := when(column.Numeric && look.bars != "" && column.Name == look.bars, "bars")
		p.printf("<th%s>%s", class(when(column.Numeric, "n"), when(column.Wrap, "prose"), bars), column.Name)
	}
	p.printf("<tbody>\n")
	for _, row := range rows {
		p.printf("<tr>")
		for i, column := range columns {
			p.printf("<td%s", class(when(column.Numeric, "n"), string(row[i].Tone)))
			if row[i].Value != nil {
				p.printf(` data-v="%s"`, view.Exact(*row[i].Value))
			}
			if row[i].High != nil && column.Essential { // the interval of a change, in percent
				p.printf(` data-high="%s"`, view.Exact(*row[i].High))
			}
			p.printf(">%s", row[i].Text)
		}
		p.printf("</tr>\n")
	}
	p.printf("</table>")
	p.rest(grid.Rows[len(rows):], columns)
	p.printf("</div>\n")
	p.leftOut(grid.Omitted, "row")
	p.leftOut(len(grid.Columns)-len(columns), "column")
}

// rest writes further rows as data. A cell has its text, value, tone and high end, as far as it needs them.
func (p *page) rest(rows [][]view.Cell, columns []view.Column) {
	if len(rows) == 0 || p.full() {
		return
	}
	all := make([][][]any, len(rows))
	for i, row := range rows {
		for j, column := range columns {
			c := row[j]
			cell := []any{p.text(c.Text), finite(c.Value), c.Tone, finite(c.High)}
			switch {
			case c.High != nil && column.Essential:
			case c.Tone != "":
				cell = cell[:3]
			case c.Value != nil:
				cell = cell[:2]
			default:
				cell = cell[:1]
			}
			all[i] = append(all[i], cell)
		}
	}
	p.spent.onRest += p.data(packed(all))
	p.spent.longestRest = max(p.spent.longestRest, len(rows))
	p.printf("<noscript>Without JavaScript, %s cannot be shown.</noscript>", units.Plural(len(rows), "more row"))
}

func finite(value *float64) any {
	if value == nil {
		return nil
	}
	return number(*value)
}

// class is the attribute for those of our own names that are not empty.
func class(names ...string) markup {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) == 0 {
		return ""
	}
	return markup(` class="` + strings.Join(names, " ") + `"`)
}

func when(applies bool, name string) string {
	if applies {
		return name
	}
	return ""
}
