package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
)

// headed makes room for every figure of a table of verdicts that is too wide.
// The columns before the metric, which say whose it is, become headings: one
// above each row, by its index, where they change.
func headed(grid view.Grid, room int) (view.Grid, map[int]string) {
	index := func(name string) int {
		return slices.IndexFunc(grid.Columns, func(c view.Column) bool { return c.Name == name })
	}
	metric := index("metric")
	if room == 0 || metric < 1 || index("verdict") < metric {
		return grid, nil
	}
	if total(slices.DeleteFunc(measure(grid), func(c fittedColumn) bool { return c.Detail }), room) <= room {
		return grid, nil
	}
	headings, rows := map[int]string{}, make([][]view.Cell, len(grid.Rows))
	var last string
	for i, row := range grid.Rows {
		var names []string
		for _, cell := range row[:metric] {
			if cell.Text != "" {
				names = append(names, cell.Text)
			}
		}
		heading := strings.Join(names, " / ")
		if heading != last {
			headings[i], last = cmp.Or(heading, "the rest")+":", heading
		}
		rows[i] = row[metric:]
	}
	grid.Columns, grid.Rows = grid.Columns[metric:], rows
	return grid, headings
}
