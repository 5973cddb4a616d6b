package view

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// Grid is a table whose cells have been put into words.
type Grid struct {
	Name, Title string
	Columns     []Column
	Rows        [][]Cell
	Omitted     int
	// Claim is the grid's share of the rows of a short report, where an
	// ordinary table has 1.
	Claim int
	// Ranking is true where the first rows say the most, and need no others.
	Ranking bool
	// Headless grids explain themselves, as names beside their values do.
	Headless bool
	// Flows lets the rows go on in a second column, as in a newspaper.
	Flows bool
}

// Column is the head of a grid's column.
type Column struct {
	Name    string
	Numeric bool
	Detail  bool
	Wrap    bool
	// Essential columns are the last that a narrow terminal drops.
	Essential bool
}

// Cell is a value for people, with the number behind it for sorting.
type Cell struct {
	Text  string
	Value *float64
	High  *float64 // the upper end, where Value is the lower end of an interval
	Tone  Tone
}

// Tone is what a cell's colour says. The text always says it too.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Unclear Tone = "unclear"
	Faint   Tone = "faint"
)

// noFigure stands where a column of numbers has none.
const noFigure = "–"

// The columns that make a table a comparison.
const (
	changeColumn  = "change_percent"
	lowColumn     = "low_percent"
	highColumn    = "high_percent"
	verdictColumn = "verdict"
)

const intervalHead = "95% interval"

// highEnd names the column that ends the interval which this one starts. Of any
// other column it is empty.
func highEnd(table *report.Table, name string) string {
	if figure, isLow := strings.CutSuffix(name, "_low"); isLow && hasColumn(table, figure) {
		return figure + "_high"
	}
	if name == lowColumn {
		return highColumn
	}
	return ""
}

// HasVerdicts reports whether a table judges its rows.
func HasVerdicts(table *report.Table) bool { return hasColumn(table, verdictColumn) }

// IsMainVerdict reports whether a table judges its rows and is no detail. It then comes before all other figures.
func IsMainVerdict(table report.Table) bool { return HasVerdicts(&table) && !table.Detail }

func isRanking(table *report.Table) bool { return !HasVerdicts(table) && !table.Whole }

func hasColumn(table *report.Table, name string) bool {
	return slices.ContainsFunc(table.Columns, func(c report.Column) bool { return c.Name == name })
}

// GridOf puts a table into words. Columns that would say nothing are left out.
func GridOf(table *report.Table) Grid {
	grid := Grid{
		Name: table.Name, Title: Heading(table.Title, table.Name), Omitted: table.Omitted, Claim: 1,
		Rows: make([][]Cell, len(table.Rows)), Ranking: isRanking(table),
	}
	if !grid.Ranking {
		grid.Claim = 3
	}
	for _, field := range table.Columns {
		if silent(table, field) {
			continue
		}
		head := Column{Name: Clean(field.Name), Detail: field.Detail, Wrap: field.Wrap}
		head.Numeric = slices.ContainsFunc(table.Rows, func(row report.Row) bool {
			_, isNumber := column.Number(row[field.Name])
			return isNumber
		})
		high := highEnd(table, field.Name)
		switch {
		case field.Name == changeColumn:
			head.Name, head.Essential = "change", true
		case field.Name == lowColumn && hasColumn(table, highColumn):
			head.Name, head.Essential, head.Detail = intervalHead, true, false
		case hasColumn(table, high):
			head.Name = intervalHead
		}
		grid.Columns = append(grid.Columns, head)
		for i, row := range table.Rows {
			cell := cellOf(row, field, high)
			if cell.Text == "" && head.Numeric {
				cell = Cell{Text: noFigure, Tone: Faint}
			}
			grid.Rows[i] = append(grid.Rows[i], cell)
		}
	}
	return grid
}

// silent is true of a column that is empty, that the title or another column's
// cells include, or that repeats one identity down a whole comparison.
func silent(table *report.Table, field report.Column) bool {
	name := field.Name
	isAlways := func(text string) bool {
		return !slices.ContainsFunc(table.Rows, func(row report.Row) bool { return Exact(row[name]) != text })
	}
	includesIt := func(c report.Column) bool { return c.UnitFrom == name || highEnd(table, c.Name) == name }
	if isAlways("") || slices.ContainsFunc(table.Columns, includesIt) {
		return true
	}
	isIdentity := slices.Contains([]string{"analyzer", "workload", "params", "pass", "host", "labels"}, name)
	return (field.InTitle || isIdentity && HasVerdicts(table)) && isAlways(Exact(table.Rows[0][name]))
}

// cellOf is also given the column that ends the field's interval, if it starts one.
func cellOf(row report.Row, field report.Column, highName string) Cell {
	value := row[field.Name]
	number, isNumber := column.Number(value)
	high, isInterval := column.Number(row[highName])
	unit := field.Unit
	if field.UnitFrom != "" {
		unit = Exact(row[field.UnitFrom])
	}
	switch {
	case Missing(value):
		return Cell{}
	case value == true:
		return Cell{Text: "yes"}
	case value == false:
		return Cell{Text: "no"}
	case field.Name == verdictColumn:
		return Cell{Text: Clean(Exact(value)), Tone: toneOf(Exact(value))}
	case field.Hash && len(Exact(value)) >= 40:
		return Cell{Text: Clean(Exact(value)[:12])}
	case !isNumber:
		return Cell{Text: Clean(Exact(value))}
	case field.Name == changeColumn:
		return Cell{Text: signedPercent(number), Value: &number, Tone: toneOf(Exact(row[verdictColumn]))}
	case field.Name == "difference" && number > 0:
		return Cell{Text: "+" + Quantity(number, unit), Value: &number}
	case isInterval && field.Name == lowColumn:
		return Cell{Text: signedPercent(number) + " … " + signedPercent(high), Value: &number, High: new(high)}
	case isInterval:
		return Cell{Text: Interval(number, high, unit), Value: &number, High: new(high)}
	case unit == "" && field.UnitFrom == "" && !strings.Contains(Exact(value), "."):
		return Cell{Text: Exact(value), Value: &number} // a position, such as a line or a pid
	}
	return Cell{Text: Quantity(number, unit), Value: &number}
}

func toneOf(verdict string) Tone {
	switch verdict {
	case "better", "pass", "passed", "ok", "met", "trusted":
		return Good
	case "worse", "fail", "failed", "exceeded", "not trusted":
		return Bad
	case "unclear":
		return Unclear
	}
	return ""
}

// Cut keeps that many rows: those with a bad verdict, then those with a good
// one, then the first. They stay in their order.
func (g *Grid) Cut(rows int) {
	if len(g.Rows) <= rows {
		return
	}
	var order []int
	for _, tone := range []Tone{Bad, Good, ""} {
		for i, row := range g.Rows {
			if tone == "" || slices.ContainsFunc(row, func(c Cell) bool { return c.Tone == tone }) {
				order = append(order, i)
			}
		}
	}
	kept := lists.Distinct(order)[:rows]
	slices.Sort(kept)
	g.Omitted += len(g.Rows) - rows
	g.Rows = lists.Map(kept, func(i int) []Cell { return g.Rows[i] })
}
