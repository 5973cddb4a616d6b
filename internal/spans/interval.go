package spans

import (
	"cmp"
	"slices"
)

// Overlap is how much of the span lies between from and to.
func (s Span) Overlap(from, to int64) int64 {
	return max(min(s.End, to)-max(s.Start, from), 0)
}

// Cover measures the union of spans that are added in order of start. The zero
// value is empty.
type Cover struct {
	Total int64
	reach int64
	begun bool
}

// Add takes in a span, and returns how much it added to Total.
func (c *Cover) Add(s Span) int64 {
	if !c.begun {
		c.reach, c.begun = s.Start, true
	}
	added := s.Overlap(c.reach, s.End)
	c.Total += added
	c.reach = max(c.reach, s.End)
	return added
}

// Within visits, in order, the spans that overlap a range. It costs no more
// than those spans and a search.
func (t *Tree) Within(from, to int64, visit func(i int)) {
	first, _ := slices.BinarySearchFunc(t.Spans, from, func(s Span, at int64) int { return cmp.Compare(s.Start, at) })
	var open []int
	for i := first - 1; i != NoParent; i = int(t.Parent[i]) {
		if t.Spans[i].End > from {
			open = append(open, i)
		}
	}
	for _, i := range slices.Backward(open) {
		visit(i)
	}
	for i := first; i < len(t.Spans) && t.Spans[i].Start < to; i++ {
		visit(i)
	}
}
