package branches

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/report"
)

func text(name string) report.Column    { return report.Column{Name: name} }
func count(name string) report.Column   { return report.Column{Name: name, Unit: report.Count} }
func percent(name string) report.Column { return report.Column{Name: name, Unit: report.Percent} }

func detail(column report.Column) report.Column {
	column.Detail = true
	return column
}

func share[N uint64 | float64](part, whole N) float64 { return 100 * float64(part) / float64(whole) }

// ranked keeps some of the items, the largest first. Equal ones stay in their order.
func ranked[T any, N cmp.Ordered](items []T, keep func(T) bool, size func(T) N) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	slices.SortStableFunc(kept, func(a, b T) int { return cmp.Compare(size(b), size(a)) })
	return kept
}

// fill makes rows of no more items than will be shown, since a row's source line costs time.
func fill[T any](table report.Table, items []T, limit int, row func(T) report.Row) report.Table {
	if limit > 0 && len(items) > limit {
		items, table.Omitted = items[:limit], len(items)-limit
	}
	for _, item := range items {
		table.Rows = append(table.Rows, row(item))
	}
	return table
}

// filled leaves out the tables without rows, and the columns that no row has.
func filled(tables ...report.Table) []report.Table {
	tables = slices.DeleteFunc(tables, func(t report.Table) bool { return len(t.Rows) == 0 })
	for i, table := range tables {
		tables[i].Columns = slices.DeleteFunc(table.Columns, func(c report.Column) bool {
			return !slices.ContainsFunc(table.Rows, func(row report.Row) bool { return row[c.Name] != nil })
		})
	}
	return tables
}

// groups keeps one value for each key, in order of first sight.
type groups[K comparable, V any] struct {
	byKey map[K]*V
	all   []*V
}

func (g *groups[K, V]) at(key K) *V {
	value := g.byKey[key]
	if value == nil {
		if g.byKey == nil {
			g.byKey = map[K]*V{}
		}
		value = new(V)
		g.byKey[key], g.all = value, append(g.all, value)
	}
	return value
}
