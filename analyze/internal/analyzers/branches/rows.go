package branches

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// ranked copies the items, the largest first. Equal ones stay in their order.
func ranked[T any, N cmp.Ordered](items []T, size func(T) N) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(size(b), size(a)) })
}

// fill gives a table a row for each of the first top items (0: all). What a row can hold depends on the CPU and on
// whether the binaries are at hand, so empty texts and ratios to nothing are left out, and then the empty columns.
func fill[Item any](declared analyzer.Table, items []Item, top int, row func(Item) report.Row) report.Table {
	filled := analyzer.Fill(report.Table{}, items, top, row)
	table := declared.Of(lists.Map(filled.Rows, analyzer.Sparse)...)
	table.Omitted = filled.Omitted
	return table
}

// cellIf is a cell that fill leaves out unless it is known.
func cellIf(known bool, cell any) any {
	if known {
		return cell
	}
	return ""
}

// ratio is not finite, and so no figure, where the divisor is 0.
func ratio(dividend, divisor uint64) float64 { return float64(dividend) / float64(divisor) }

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
		g.byKey[key] = value
		g.all = append(g.all, value)
	}
	return value
}
