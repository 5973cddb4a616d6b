package view

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// Draw returns the document as draw makes it. A brief one is first shortened
// to about that many lines: its tables lose rows, down to the few that make
// them worth a heading, and if it is still far too long the last tables go.
// A listing stays whole.
func (d *Document) Draw(lines int, draw func() string) string {
	if !d.brief || d.isListing {
		return draw()
	}
	const mostRows, fewRows, leastRows = 24, 4, 2
	d.cut(lines) // what cannot fit is not worth drawing
	drawn := draw()
	height := func() int { return strings.Count(drawn, "\n") }
	for rows := mostRows; rows >= fewRows && height() > lines; rows-- {
		if d.cut(rows) {
			drawn = draw()
		}
	}
	for rows := fewRows - 1; rows >= leastRows && height() > lines+lines/5; {
		if !d.dropTable() {
			d.cut(rows)
			rows--
		}
		drawn = draw()
	}
	return drawn
}

// CutRankings leaves that many rows of each ranking of a brief document.
func (d *Document) CutRankings(rows int) {
	if !d.brief || d.isListing {
		return
	}
	for _, block := range d.Blocks {
		for i, grid := range block.Grids {
			if grid.Ranking && len(grid.Rows) > rows+1 {
				block.Grids[i].Cut(rows)
			}
		}
	}
}

// cut reports whether any grid got shorter.
func (d *Document) cut(rows int) bool {
	changed := false
	for _, block := range d.Blocks {
		for i, grid := range block.Grids {
			// Saying that a single row is missing would take its line.
			if keep := rows * grid.Claim; len(grid.Rows) > keep+1 || len(grid.Rows) > keep && grid.Omitted > 0 {
				block.Grids[i].Cut(keep)
				changed = true
			}
		}
	}
	return changed
}

// dropTable takes the last table from the block that has the most, if that leaves it one.
func (d *Document) dropTable() bool {
	var fullest *Block
	most := 1
	for i, block := range d.Blocks {
		// Tables come last in a block, and only they have names.
		if first := slices.IndexFunc(block.Grids, func(g Grid) bool { return g.Name != "" }); first >= 0 &&
			len(block.Grids)-first >= most {
			fullest, most = &d.Blocks[i], len(block.Grids)-first
		}
	}
	if most == 1 {
		return false
	}
	last := len(fullest.Grids) - 1
	d.tables = slices.Insert(d.tables, 0, fullest.Grids[last].Name)
	fullest.Grids = fullest.Grids[:last]
	return true
}

// LeftOut names what a brief document does not show.
func (d *Document) LeftOut() string {
	var parts []string
	if len(d.findings) > 0 {
		parts = append(parts, tally(d.findings))
	}
	if metrics := lists.Distinct(d.metrics); len(metrics) > 0 {
		parts = append(parts, units.Plural(len(metrics), "metric"))
	}
	if tables := lists.Distinct(d.tables); len(tables) > 0 {
		parts = append(parts, Named("table", tables, 6))
	}
	return Clean(strings.Join(parts, ", "))
}
