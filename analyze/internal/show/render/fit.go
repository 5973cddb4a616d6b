package render

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

const gutter = "  "

// Widths of a shortened name.
const (
	comfortable = 48
	readable    = 20
	narrowest   = 12
)

// commandColumn holds command lines. They are known by their program and first file, so they get no more room.
const commandColumn, longestCommand = "process", 56

// fittedColumn is a column of a grid with the room it was given.
type fittedColumn struct {
	view.Column
	index        int
	width, least int
}

// fit makes a grid no wider than room; 0 is no limit. Numbers are never cut.
// It gives up what matters least first, and its notes say what that was.
func fit(grid view.Grid, room int) (columns []fittedColumn, notes []string) {
	columns = measure(grid)
	if room == 0 {
		return columns, nil
	}
	for i, column := range columns {
		if column.Name == commandColumn {
			columns[i].width = min(column.width, longestCommand)
		}
	}
	// drop goes from the right, until the rest fits with names of that width.
	drop := func(names int, droppable func(fittedColumn) bool) (gone []fittedColumn) {
		for i := len(columns) - 1; i >= 0 && len(columns) > 1 && total(columns, names) > room; i-- {
			if droppable(columns[i]) {
				gone = append(gone, columns[i])
				columns = slices.Delete(columns, i, i+1)
			}
		}
		return gone
	}
	dropped := drop(comfortable, func(c fittedColumn) bool { return c.Detail })
	for _, column := range drop(comfortable, func(c fittedColumn) bool { return isConstant(grid, c) }) {
		notes = slices.Insert(notes, 0, column.Name+` is "`+grid.Rows[0][column.index].Text+`" in each row`)
	}
	for i, column := range columns {
		if column.Numeric && total(columns, comfortable) > room {
			top, bottom := halves(column.Name)
			columns[i].width = min(column.width, max(column.least, width(top), width(bottom)))
		}
	}
	isSpare := func(c fittedColumn) bool { return c.Numeric && !c.Essential && c.index > 0 }
	firstFigure := slices.IndexFunc(grid.Columns, func(c view.Column) bool { return c.Numeric })
	dropped = append(dropped, drop(readable, func(c fittedColumn) bool {
		return isSpare(c) && c.index > firstFigure+1
	})...)
	dropped = append(dropped, drop(narrowest, isSpare)...)
	dropped = append(dropped, drop(narrowest, func(fittedColumn) bool { return true })...)
	keepWordsWhole(grid, columns, room)
	limit := room
	for limit > narrowest && total(columns, limit) > room {
		limit--
	}
	for i, column := range columns {
		columns[i].width = column.within(limit)
	}
	switch len(dropped) {
	case 0:
	case 1:
		notes = append(notes, "no room for "+dropped[0].Name)
	default:
		notes = append(notes, "no room for "+units.Plural(len(dropped), "column"))
	}
	return columns, notes
}

// abbreviated has the names of a grid as they fit, which may leave room for more columns.
// Names that only their arguments tell apart lose their middle instead.
func abbreviated(grid view.Grid, room int) view.Grid {
	if room == 0 {
		return grid
	}
	columns, _ := fit(grid, room)
	grid.Rows = lists.Map(grid.Rows, slices.Clone)
	for _, column := range columns {
		short, cut := map[string]string{}, map[string]string{}
		shorts, cuts := map[string]int{}, map[string]int{}
		for _, row := range grid.Rows {
			name := row[column.index].Text
			isCommand := column.Name == commandColumn
			if column.Wrap || width(name) <= column.width || isProse(name) && !isCommand || short[name] != "" {
				continue
			}
			short[name], cut[name] = abbreviate(name, column.width), shorten(name, column.width)
			if isCommand {
				short[name] = shorten(units.Command(name, column.width), column.width)
			}
			shorts[short[name]]++
			cuts[cut[name]]++
		}
		for _, row := range grid.Rows {
			name := row[column.index].Text
			if short[name] != "" && shorts[short[name]] <= cuts[cut[name]] {
				row[column.index].Text = short[name]
			}
		}
	}
	return grid
}

// keepWordsWhole lets no wrapped column get narrower than its longest word, as far as the others stay readable.
func keepWordsWhole(grid view.Grid, columns []fittedColumn, room int) {
	for i, column := range columns {
		if !column.Wrap {
			continue
		}
		for _, row := range grid.Rows {
			for word := range strings.FieldsSeq(row[column.index].Text) {
				columns[i].least = max(columns[i].least, min(width(word), comfortable))
			}
		}
		if over := total(columns, readable) - room; over > 0 {
			columns[i].least = max(columns[i].least-over, column.least)
		}
	}
}

// isConstant reports whether several rows all have one short name in a column.
// A verdict is what the reader came for, however often it is given.
func isConstant(grid view.Grid, column fittedColumn) bool {
	first := grid.Rows[0][column.index].Text
	return len(grid.Rows) > 1 && !column.Numeric && column.Name != "verdict" && first != "" &&
		width(first) <= readable &&
		!slices.ContainsFunc(grid.Rows, func(row []view.Cell) bool { return row[column.index].Text != first })
}

// measure gives each column all the room that it wants.
func measure(grid view.Grid) []fittedColumn {
	var columns []fittedColumn
	for index, head := range grid.Columns {
		column := fittedColumn{Column: head, index: index}
		for _, row := range grid.Rows {
			column.width = max(column.width, width(row[index].Text))
		}
		if column.Numeric {
			column.least = column.width
		}
		if !grid.Headless {
			column.width = max(column.width, width(column.Name))
		}
		columns = append(columns, column)
	}
	return columns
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

func (c fittedColumn) fitted(cell string) []string {
	if c.Wrap || isProse(cell) {
		return wrap(cell, c.width)
	}
	return []string{shorten(cell, c.width)}
}

// head is the column's name, on two lines if it needs them.
func (c fittedColumn) head() []string {
	if top, bottom := halves(c.Name); width(c.Name) > c.width && top != "" {
		return []string{shorten(top, c.width), shorten(bottom, c.width)}
	}
	return []string{shorten(c.Name, c.width)}
}

// halves breaks a name after the separator that is nearest its middle.
func halves(name string) (top, bottom string) {
	best := 0
	for at, r := range name {
		if strings.ContainsRune("_- ", r) && max(at+1, len(name)-at-1) < max(best, len(name)-best) {
			best = at + 1
		}
	}
	return strings.TrimSpace(name[:best]), name[best:]
}
