package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/perfrig/perfrig/analyze/internal/render/view"
)

const (
	gutter = "  "
	// A name stays recognisable at comfortable columns, and is never given fewer than narrowest.
	comfortable, narrowest = 32, 12
)

// fittedColumn is a column of a grid with the room it was given.
type fittedColumn struct {
	view.Column
	index        int
	width, least int
}

// fit makes a grid no wider than room; 0 is no limit. Numbers are never cut.
// Constant and Detail columns go before names get uncomfortably short, and other
// columns only when names can get no shorter. The notes say what went.
func fit(grid view.Grid, room int) (columns []fittedColumn, notes []string) {
	for i := range grid.Columns {
		columns = append(columns, measure(grid, i))
	}
	if room == 0 {
		return columns, nil
	}
	for i := len(columns) - 1; i >= 0 && total(columns, comfortable) > room && len(columns) > 1; i-- {
		if text, same := constant(grid, columns[i].index); same && !columns[i].Numeric && width(text) <= comfortable {
			notes = slices.Insert(notes, 0, columns[i].Name+" is "+text+" in each row")
			columns = slices.Delete(columns, i, i+1)
		}
	}
	var dropped []string
	drop := func(limit int, droppable func(fittedColumn) bool) {
		for i := len(columns) - 1; i > 0 && total(columns, limit) > room; i-- {
			if droppable(columns[i]) {
				dropped = slices.Insert(dropped, 0, columns[i].Name)
				columns = slices.Delete(columns, i, i+1)
			}
		}
	}
	drop(comfortable, func(c fittedColumn) bool { return c.Detail })
	drop(narrowest, func(c fittedColumn) bool { return c.Numeric && !c.Essential })
	drop(narrowest, func(fittedColumn) bool { return true })
	limit := room
	for limit > narrowest && total(columns, limit) > room {
		limit--
	}
	for i, column := range columns {
		columns[i].width = column.within(limit)
	}
	if len(dropped) > 0 {
		notes = append(notes, "no room for "+view.List(dropped, 3))
	}
	return columns, notes
}

// constant reports whether several rows all say the same in a column. A verdict
// is what the reader came for, however often it is given.
func constant(grid view.Grid, index int) (string, bool) {
	first := grid.Rows[0][index]
	return first.Text, len(grid.Rows) > 1 && first.Text != "" && grid.Columns[index].Name != "verdict" &&
		!slices.ContainsFunc(grid.Rows, func(row []view.Cell) bool { return row[index].Text != first.Text })
}

func measure(grid view.Grid, index int) fittedColumn {
	column := fittedColumn{Column: grid.Columns[index], index: index}
	for _, row := range grid.Rows {
		column.width = max(column.width, width(row[index].Text))
	}
	if column.Numeric {
		column.least = column.width
	}
	if !grid.Headless {
		column.width = max(column.width, width(column.Name))
	}
	column.Wrap = column.Wrap || column.Name == "description"
	return column
}

// isProse tells a sentence, which is wrapped, from a name, which is shortened.
func isProse(cell string) bool {
	words := strings.Fields(cell)
	return len(words) >= 4 && len(cell) < 12*len(words) && cell[0] != ' ' &&
		!strings.Contains(cell, "::") && !strings.ContainsAny(words[0]+words[1], "(<")
}

func (c fittedColumn) within(limit int) int { return max(min(c.width, limit), c.least) }

// total is the width of the columns when none that can shrink is wider than limit.
func total(columns []fittedColumn, limit int) int {
	sum := len(gutter) * (len(columns) - 1)
	for _, column := range columns {
		sum += column.within(limit)
	}
	return sum
}

func (c fittedColumn) fitted(cell string) string {
	if c.Wrap || isProse(cell) {
		return strings.Join(wrap(cell, c.width), "\n")
	}
	return shorten(cell, c.width)
}

// width counts terminal cells: two for a wide character, none for a combining one.
func width(words string) int {
	cells := 0
	for _, r := range words {
		cells += runeWidth(r)
	}
	return cells
}

func runeWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return text.RuneWidth(r)
}

// shorten takes out the middle of a name, whose ends say the most. A room of 0 is no limit.
func shorten(name string, room int) string {
	if room == 0 || width(name) <= room {
		return name
	}
	room -= runeWidth('…')
	head := prefix(name, room/2)
	room -= width(head)
	tail := len(name)
	for {
		r, size := utf8.DecodeLastRuneInString(name[:tail])
		if room -= runeWidth(r); room < 0 {
			return head + "…" + name[tail:]
		}
		tail -= size
	}
}

// prefix is as much of words as fits in room.
func prefix(words string, room int) string {
	for at, r := range words {
		if room -= runeWidth(r); room < 0 {
			return words[:at]
		}
	}
	return words
}

// wrap breaks lines at spaces, and inside a word only when it is longer than a
// line. Runs of spaces stay, since evidence may be a program's aligned output.
func wrap(words string, room int) []string {
	var lines []string
	for room > 1 {
		line := prefix(words, room)
		if len(line) == len(words) {
			break
		}
		if space := strings.LastIndexByte(words[:len(line)+1], ' '); space > 0 {
			line = line[:space]
		}
		lines, words = append(lines, strings.TrimRight(line, " ")), strings.TrimLeft(words[len(line):], " ")
	}
	if words != "" {
		lines = append(lines, words)
	}
	return lines
}
