package render

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// widestAligned bounds a column where the width has no limit. A wider cell stays whole, but no other is padded to it.
const widestAligned = 100

func (s *screen) grid(grid view.Grid) {
	if len(grid.Rows) == 0 || len(grid.Columns) == 0 {
		s.paragraph(indent, "none", faint)
		return
	}
	room := 0
	if s.Width > 0 {
		room = max(s.Width-len(indent), narrowest)
	}
	if grid.Flows && room > 0 {
		grid = flowed(grid, room)
	}
	grid, headings := headed(withMeansAligned(grid, room), room)
	grid = abbreviated(grid, room)
	columns, notes := fit(grid, room)
	// Each cell is a list of lines. The first row is the head, whose cells end on the same line.
	head := lists.Map(columns, fittedColumn.head)
	headHeight := height(head)
	for i, lines := range head {
		head[i] = append(make([]string, headHeight-len(lines)), s.paintLines(lines, faint)...)
	}
	if grid.Headless {
		head = nil
	}
	rows := [][][]string{head}
	for _, cells := range grid.Rows {
		rows = append(rows, lists.Map(columns, func(column fittedColumn) []string {
			cell := cells[column.index]
			lines := column.fitted(cell.Text)
			if s.brief && grid.Ranking && len(lines) > 2 { // a ranking is read down, not across
				lines = []string{lines[0], prefix(lines[1], column.width-text.RuneWidth('…')) + "…"}
			}
			return s.paintLines(lines, toneStyle(cell.Tone))
		}))
	}
	widths := columnWidths(rows, room)
	for at, row := range rows {
		s.paragraph(indent, headings[at-1], cyan)
		s.row(row, columns, widths)
	}
	if grid.Omitted > 0 {
		notes = slices.Insert(notes, 0, units.Plural(grid.Omitted, "more row")+" (--top 0)")
	}
	if len(notes) > 0 {
		s.paragraph(indent, "… "+strings.Join(notes, "; "), faint)
	}
}

func height(row [][]string) (lines int) {
	for _, cell := range row {
		lines = max(lines, len(cell), 1)
	}
	return lines
}

func columnWidths(rows [][][]string, room int) map[int]int {
	widths := map[int]int{}
	for at, row := range rows {
		for i, lines := range row {
			for _, line := range lines {
				if size := width(line); size <= widestAligned || room > 0 || at == 0 {
					widths[i] = max(widths[i], size)
				}
			}
		}
	}
	return widths
}

// row builds each line from the right, so that what follows a cell that is too wide can close up to it.
func (s *screen) row(cells [][]string, columns []fittedColumn, widths map[int]int) {
	for at := range height(cells) {
		var line string
		for i, lines := range slices.Backward(cells) {
			var words string
			if at < len(lines) {
				words = lines[at]
			}
			switch spare := widths[i] - width(words); {
			case spare < 0:
				line = words + gutter + strings.TrimLeft(line, " ")
			case columns[i].Numeric:
				line = strings.Repeat(" ", spare) + words + gutter + line
			default:
				line = words + strings.Repeat(" ", spare) + gutter + line
			}
		}
		s.lines = append(s.lines, strings.TrimRight(indent+line, " "))
	}
}

func toneStyle(tone view.Tone) string {
	switch tone {
	case view.Good:
		return green
	case view.Bad:
		return red
	case view.Unclear:
		return yellow
	case view.Faint:
		return faint
	}
	return plain
}

func (s *screen) paintLines(lines []string, style string) []string {
	return lists.Map(lines, func(line string) string { return s.paint(line, style) })
}

// withMeansAligned pads the margins of a column to one width, so that the means
// before them line up, if there is room for that.
func withMeansAligned(grid view.Grid, room int) view.Grid {
	marginOf := func(cell view.Cell) int {
		if at := strings.Index(cell.Text, " ±"); at >= 0 && cell.Value != nil {
			return width(cell.Text[at:])
		}
		return 0
	}
	widest := make([]int, len(grid.Columns))
	for _, row := range grid.Rows {
		for i, cell := range row {
			widest[i] = max(widest[i], marginOf(cell))
		}
	}
	if slices.Max(widest) == 0 {
		return grid
	}
	aligned := grid
	aligned.Rows = lists.Map(grid.Rows, slices.Clone)
	for _, row := range aligned.Rows {
		for i, cell := range row {
			row[i].Text += strings.Repeat(" ", widest[i]-marginOf(cell))
		}
	}
	if room > 0 && total(measure(aligned), room) > room {
		return grid
	}
	return aligned
}

// flowed sets the second half of a long list beside the first, if there is room.
func flowed(grid view.Grid, room int) view.Grid {
	const shortList = 5
	if len(grid.Rows) <= shortList || 2*(total(measure(grid), room)+len(gutter)) > room {
		return grid
	}
	half := (len(grid.Rows) + 1) / 2
	rows := make([][]view.Cell, half)
	for i := range rows {
		beside := make([]view.Cell, len(grid.Columns))
		if half+i < len(grid.Rows) {
			beside = grid.Rows[half+i]
		}
		rows[i] = slices.Concat(grid.Rows[i], []view.Cell{{}}, beside)
	}
	grid.Rows, grid.Columns = rows, slices.Concat(grid.Columns, []view.Column{{}}, grid.Columns)
	return grid
}
