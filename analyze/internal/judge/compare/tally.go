package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// checksumColumn marks a table whose rows must be equal rather than close.
const checksumColumn = "checksum"

// Tally is a keyed table's first figure for each key, as a mean over executions.
type Tally struct {
	table   report.Table // without rows
	figure  report.Column
	cut     bool // rows were left out, so a missing key proves nothing
	entries []*entry
	byKey   map[string]*entry
}

type entry struct {
	key      string
	cells    []any // of the key columns
	mean     float64
	checksum string
	listed   bool // in any execution
}

// Tallies averages the keyed tables of a section's executions. A row that an
// execution lacks counts as 0 there.
func Tallies(executions [][]report.Table) []Tally {
	keyed := lists.Filter(slices.Concat(executions...), func(t report.Table) bool { return len(t.Key) > 0 })
	var tallies []Tally
	for _, tables := range lists.GroupBy(keyed, func(t report.Table) string { return t.Name }) {
		tally := newTally(tables[0])
		for _, table := range tables {
			tally.add(table)
		}
		for _, e := range tally.entries {
			e.mean /= float64(len(executions))
		}
		tallies = append(tallies, tally)
	}
	return tallies
}

func newTally(table report.Table) Tally {
	tally := Tally{table: table, byKey: map[string]*entry{}}
	tally.table.Rows, tally.table.Unlisted = nil, nil
	tally.figure, _ = lists.Find(table.Columns, func(c report.Column) bool {
		return c.Unit != "" && !slices.Contains(table.Key, c.Name)
	})
	// When one row grows, the share of every other falls. The amount behind a share tells which it was.
	amount := cmp.Or(table.RankedBy, strings.TrimSuffix(tally.figure.Name, "_share"))
	for _, c := range table.Columns {
		if c.Name == amount && c.Unit != "" {
			tally.figure = c
		}
	}
	return tally
}

func (t *Tally) add(table report.Table) {
	t.cut = t.cut || table.Omitted > 0
	for place, row := range slices.Concat(table.Rows, table.Unlisted) {
		value, measured := column.Number(row[t.figure.Name])
		checksum, _ := row[checksumColumn].(string)
		if !measured && !t.hasChecksums() {
			continue
		}
		cells := lists.Map(table.Key, func(name string) any { return row[name] })
		key := strings.Join(lists.Map(cells, func(cell any) string { return fmt.Sprint(cell) }), "\x00")
		e := t.byKey[key]
		if e == nil {
			e = &entry{key: key, cells: cells, checksum: checksum}
			t.byKey[key] = e
			t.entries = append(t.entries, e)
		}
		e.mean += value
		e.listed = e.listed || place < len(table.Rows)
	}
}

func (t *Tally) hasChecksums() bool {
	return slices.ContainsFunc(t.table.Columns, func(c report.Column) bool { return c.Name == checksumColumn })
}
