// Package spans turns the timed events of one thread into a tree.
//
// Summing the durations of nested events counts the same time many times
// over, so every total here is either self time or a union of intervals.
// Records hold no pointers and a Tree keeps its buffers, so millions of spans
// cost the garbage collector nothing.
package spans

import (
	"cmp"
	"math"
	"slices"
)

// Span is a named stretch of time, in nanoseconds. End is not before Start.
type Span struct {
	Start, End int64
	Name       int32 // a number from Names, or from any dense numbering
	Tag        int32 // the caller's own, such as an index into further data
}

// Duration is the span's length.
func (s Span) Duration() int64 { return s.End - s.Start }

// NoParent is the Parent of an outermost span.
const NoParent = -1

// Tree is spans with their nesting. The zero value is ready for Build, which
// may be called again and again.
type Tree struct {
	// Spans are in order of start, so a parent comes before its children.
	Spans []Span
	// Parent and Self have an entry for each span. Self is never negative.
	Parent []int32
	Self   []int64
}

// Build nests spans that are given in the order of their file. It sorts them
// in place and keeps the slice.
//
// A span's parent is the innermost open span that ends after it starts. Of two
// equal spans the later in the file is the parent: tracers write a span when
// it ends. Each instant belongs to the open span that started last, so self
// times add up to the union of all spans.
func (t *Tree) Build(spans []Span) { t.BuildClamped(spans, math.MinInt64, math.MaxInt64) }

// BuildClamped is Build with the spans cut down to a range once they are nested.
// Clipping them first would make a parent and its child equal, and lose which is
// which. A span outside the range stays, with no length.
func (t *Tree) BuildClamped(spans []Span, from, to int64) {
	t.reset(spans)
	sortSpans(spans, t.Parent)
	t.nest()
	for i, span := range spans {
		spans[i].Start, spans[i].End = min(max(span.Start, from), to), min(max(span.End, from), to)
	}
	clear(t.Self)
	t.Segments(func(i int, start, end int64) { t.Self[i] += end - start })
}

// BuildRounded nests some of another tree's spans, given in that tree's order. It is for traces
// such as clang's, in which a child can only outlast its parent through rounding. The whole child
// is taken from its parent's self time, so self times add up to the durations of the outermost spans.
func (t *Tree) BuildRounded(spans []Span) {
	t.reset(spans)
	t.nest()
	for i, parent := range t.Parent {
		t.Self[i] = spans[i].Duration()
		if parent != NoParent {
			t.Self[i] = min(t.Self[i], t.Self[parent])
			t.Self[parent] -= t.Self[i]
		}
	}
}

func (t *Tree) reset(spans []Span) {
	t.Spans = spans
	t.Parent = slices.Grow(t.Parent[:0], len(spans))[:len(spans)]
	t.Self = slices.Grow(t.Self[:0], len(spans))[:len(spans)]
}

func (t *Tree) nest() {
	open := int32(NoParent)
	for i, span := range t.Spans {
		for open != NoParent && t.Spans[open].End <= span.Start {
			open = t.Parent[open]
		}
		t.Parent[i] = open
		open = int32(i)
	}
}

// sortSpans sorts by start, then longer first, then later first. It moves
// indexes rather than records, in the scratch space of order.
func sortSpans(spans []Span, order []int32) {
	if !orderByInsertion(spans, order) {
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortFunc(order, func(i, j int32) int {
			a, b := &spans[i], &spans[j]
			if a.Start != b.Start {
				return cmp.Compare(a.Start, b.Start)
			}
			return cmp.Or(cmp.Compare(b.End, a.End), cmp.Compare(j, i))
		})
	}
	for first := range order {
		held, at := spans[first], first
		for int(order[at]) != first {
			from := int(order[at])
			spans[at], order[at] = spans[from], int32(at)
			at = from
		}
		spans[at], order[at] = held, int32(at)
	}
}

// orderByInsertion is the quick way for spans that were written as they began or as they
// ended: none moves past more than its descendants. It gives up if they move much further.
func orderByInsertion(spans []Span, order []int32) bool {
	const movesPerSpan = 48
	moves := 0
	for i, span := range spans {
		at := i
		for ; at > 0; at-- {
			before := &spans[order[at-1]]
			if before.Start < span.Start || before.Start == span.Start && before.End > span.End {
				break
			}
			order[at] = order[at-1]
		}
		order[at] = int32(i)
		moves += i - at
		if moves > movesPerSpan*len(spans) {
			return false
		}
	}
	return true
}

// Segments visits, in order of time, each stretch in which span i is the
// innermost. The stretches are not empty, do not overlap and cover the spans.
func (t *Tree) Segments(visit func(i int, start, end int64)) {
	open, now := int32(NoParent), int64(math.MinInt64)
	advance := func(to int64) {
		for ; open != NoParent; open = t.Parent[open] {
			if end := min(t.Spans[open].End, to); end > now {
				visit(int(open), now, end)
				now = end
			}
			if t.Spans[open].End > to {
				break
			}
		}
		now = to
	}
	for i, span := range t.Spans {
		advance(span.Start)
		open = int32(i)
	}
	advance(math.MaxInt64)
}
