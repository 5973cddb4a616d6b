package frames

import (
	"math"

	"github.com/perfrig/perfrig/analyze/report"
)

// mostRows bounds the tables that could have a row for every event.
const mostRows = 10000

func plain(name string) report.Column    { return report.Column{Name: name} }
func prose(name string) report.Column    { return report.Column{Name: name, Wrap: true} }
func duration(name string) report.Column { return report.Column{Name: name, Unit: report.Nanoseconds} }
func percent(name string) report.Column  { return report.Column{Name: name, Unit: report.Percent} }
func count(name string) report.Column    { return report.Column{Name: name, Unit: report.Count} }

func detail(column report.Column) report.Column {
	column.Detail = true
	return column
}

// rows is how many rows of a ranking will be shown.
func (r request) rows() int {
	if r.Top == 0 {
		return math.MaxInt
	}
	return r.Top
}

// fill gives a table the rows that will be shown of a ranking.
func fill[Item any](table report.Table, items []Item, limit int, row func(Item) report.Row) report.Table {
	shown := items[:min(len(items), limit)]
	for _, item := range shown {
		table.Rows = append(table.Rows, row(item))
	}
	table.Omitted = len(items) - len(shown)
	return table
}

// add appends the tables that have rows.
func add(section *report.Section, tables ...report.Table) {
	for _, table := range tables {
		if len(table.Rows) > 0 {
			section.Tables = append(section.Tables, table)
		}
	}
}
