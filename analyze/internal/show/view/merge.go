package view

import (
	"fmt"
	"maps"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// ownedTable is a table with the identity of its section.
type ownedTable struct {
	*report.Table
	owner Identity
}

// merged shows the tables that several sections have under one name. Short
// ones become one table, with columns that say whose each row is; of long
// ones, the first stands for all.
func merged(tables []ownedTable) []Grid {
	const shortTable, roomForAll = 2, 30
	rows, longest := 0, 0
	for _, table := range tables {
		rows += len(table.Rows)
		longest = max(longest, len(table.Rows))
	}
	first, isAlone := tables[0], len(tables) == 1
	fields := fieldNames(lists.Map(tables, func(t ownedTable) Identity { return t.owner }))
	switch {
	case len(fields) == 0:
		return lists.Map(tables, func(t ownedTable) Grid { return GridOf(t.Table) })
	case !isAlone && (longest <= shortTable || HasVerdicts(first.Table) || rows <= roomForAll):
		return []Grid{joined(tables, fields)}
	}
	grid, owner := GridOf(first.Table), first.owner.String()
	if owner != "" && (!isAlone || !mentions(strings.ToLower(grid.Title), owner)) {
		grid.Title += " [" + owner + "]"
	}
	if !isAlone {
		grid.Title += fmt.Sprintf(" (1 of %d; --table %s has all)", len(tables), Clean(grid.Name))
	}
	return []Grid{grid}
}

// joined takes the first row of each ranking, then the second, and so on, so that cutting
// the result short treats all alike. Other tables follow one another.
func joined(tables []ownedTable, fields []string) Grid {
	all := report.Table{Name: tables[0].Name, Title: tables[0].Title, Whole: tables[0].Whole}
	for _, name := range fields {
		if !hasColumn(tables[0].Table, name) {
			all.Columns = append(all.Columns, column.Text(name))
		}
	}
	byRank := map[int][]report.Row{}
	for _, table := range tables {
		all.Omitted += table.Omitted
		for _, field := range table.Columns {
			if !hasColumn(&all, field.Name) {
				all.Columns = append(all.Columns, field)
			}
		}
		for rank, row := range table.Rows {
			owned := report.Row{}
			for _, field := range table.owner {
				owned[field.Name] = field.Value
			}
			maps.Copy(owned, row)
			if !isRanking(&all) {
				rank = 0
			}
			byRank[rank] = append(byRank[rank], owned)
		}
	}
	for rank := range len(byRank) {
		all.Rows = append(all.Rows, byRank[rank]...)
	}
	return GridOf(&all)
}
