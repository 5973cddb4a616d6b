package view

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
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

// HasVerdicts reports whether a table judges its rows.
func HasVerdicts(table *report.Table) bool { return hasColumn(table, verdictColumn) }

func hasColumn(table *report.Table, name string) bool {
	return slices.ContainsFunc(table.Columns, func(c report.Column) bool { return c.Name == name })
}

// GridOf puts a table into words. Columns that would say nothing are left out.
func GridOf(table *report.Table) Grid {
	grid := Grid{
		Name: table.Name, Title: Heading(table.Title, table.Name), Omitted: table.Omitted, Claim: 1,
		Rows: make([][]Cell, len(table.Rows)),
	}
	if HasVerdicts(table) || table.Whole {
		grid.Claim = 3
	}
	for _, column := range table.Columns {
		if silent(table, column) {
			continue
		}
		head := Column{Name: Clean(column.Name), Detail: column.Detail, Wrap: column.Wrap}
		head.Numeric = slices.ContainsFunc(table.Rows, func(row report.Row) bool { _, is := Number(row[column.Name]); return is })
		switch {
		case column.Name == changeColumn:
			head.Name, head.Essential = "change", true
		case column.Name == lowColumn && hasColumn(table, highColumn):
			head.Name, head.Essential, head.Detail = "95% interval", true, false
		}
		grid.Columns = append(grid.Columns, head)
		for i, row := range table.Rows {
			cell := cellOf(row, column)
			if cell.Text == "" && head.Numeric {
				cell = Cell{Text: noFigure, Tone: Faint}
			}
			grid.Rows[i] = append(grid.Rows[i], cell)
		}
	}
	return grid
}

// silent is true of a column that is empty, that another column's cells
// include, or that repeats one identity down a whole comparison.
func silent(table *report.Table, column report.Column) bool {
	name := column.Name
	switch {
	case !slices.ContainsFunc(table.Rows, func(row report.Row) bool { return Exact(row[name]) != "" }):
		return true
	case slices.ContainsFunc(table.Columns, func(c report.Column) bool { return c.UnitFrom == name }):
		return true
	case name == highColumn:
		return hasColumn(table, lowColumn)
	case HasVerdicts(table) && slices.Contains([]string{"analyzer", "workload", "params", "pass", "host", "labels"}, name):
		return !slices.ContainsFunc(table.Rows, func(row report.Row) bool { return Exact(row[name]) != Exact(table.Rows[0][name]) })
	}
	return false
}

func cellOf(row report.Row, column report.Column) Cell {
	value := row[column.Name]
	number, isNumber := Number(value)
	unit := column.Unit
	if column.UnitFrom != "" {
		unit = Exact(row[column.UnitFrom])
	}
	switch {
	case Missing(value):
		return Cell{}
	case value == true:
		return Cell{Text: "yes"}
	case value == false:
		return Cell{Text: "no"}
	case column.Name == verdictColumn:
		return Cell{Text: Clean(Exact(value)), Tone: toneOf(Exact(value))}
	case !isNumber:
		return Cell{Text: Clean(Exact(value))}
	case column.Name == changeColumn:
		return Cell{Text: signedPercent(number), Value: &number, Tone: toneOf(Exact(row[verdictColumn]))}
	case column.Name == "difference" && number > 0:
		return Cell{Text: "+" + Quantity(number, unit), Value: &number}
	case column.Name == lowColumn && !Missing(row[highColumn]):
		high, _ := Number(row[highColumn])
		return Cell{Text: signedPercent(number) + " … " + signedPercent(high), Value: &number}
	case unit == "" && column.UnitFrom == "" && !strings.Contains(Exact(value), "."):
		return Cell{Text: Exact(value), Value: &number} // a position, such as a line or a pid
	}
	return Cell{Text: Quantity(number, unit), Value: &number}
}

func toneOf(verdict string) Tone {
	switch verdict {
	case "better", "pass", "passed", "ok", "met":
		return Good
	case "worse", "fail", "failed", "exceeded":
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
	keep := make([]bool, len(g.Rows))
	for _, tone := range []Tone{Bad, Good, ""} {
		for i, row := range g.Rows {
			if rows > 0 && !keep[i] && (tone == "" || slices.ContainsFunc(row, func(c Cell) bool { return c.Tone == tone })) {
				keep[i] = true
				rows--
			}
		}
	}
	var kept [][]Cell
	for i, row := range g.Rows {
		if keep[i] {
			kept = append(kept, row)
		}
	}
	g.Rows, g.Omitted = kept, g.Omitted+len(g.Rows)-len(kept)
}
