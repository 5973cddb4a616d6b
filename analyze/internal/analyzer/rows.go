package analyzer

import "github.com/perfrig/perfrig/analyze/report"

// Fill gives a table a row for each of the first top items (0: all), and counts
// the rest as omitted. It saves making rows that nobody will see.
func Fill[Item any](table report.Table, items []Item, top int, row func(Item) report.Row) report.Table {
	if top > 0 && len(items) > top {
		items, table.Omitted = items[:top], table.Omitted+len(items)-top
	}
	for _, item := range items {
		table.Rows = append(table.Rows, row(item))
	}
	return table
}
