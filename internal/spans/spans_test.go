package spans

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/stacks"
)

// numbered makes spans of (start, end, name), tagged with their place in the file.
func numbered(triples ...[3]int64) []Span {
	var list []Span
	for i, s := range triples {
		list = append(list, Span{Start: s[0], End: s[1], Name: int32(s[2]), Tag: int32(i)})
	}
	return list
}

func TestNestingAndSelfTime(t *testing.T) {
	tests := []struct {
		name    string
		rounded bool
		spans   []Span
		parents []int32 // by place in the file, as is self
		self    []int64
	}{
		{"children first", false, numbered([3]int64{2, 4}, [3]int64{4, 9}, [3]int64{0, 10}), []int32{2, 2, -1}, []int64{2, 5, 3}},
		{"the later of equals is the parent", false, numbered([3]int64{0, 5}, [3]int64{0, 5}), []int32{1, -1}, []int64{5, 0}},
		{"an instant at the end is outside", false, numbered([3]int64{-5, 5}, [3]int64{5, 5}), []int32{-1, -1}, []int64{10, 0}},
		{"overlap goes to the later start", false, numbered([3]int64{0, 100}, [3]int64{0, 10}, [3]int64{5, 20}), []int32{-1, 0, 1}, []int64{80, 5, 15}},
		{"a rounded child is taken whole", true, numbered([3]int64{5, 11}, [3]int64{0, 10}), []int32{1, -1}, []int64{6, 4}},
		{"but never more than there is", true, numbered([3]int64{0, 5}, [3]int64{5, 11}, [3]int64{0, 10}), []int32{2, 2, -1}, []int64{5, 5, 0}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var tree Tree
			tree.Build(test.spans)
			if test.rounded {
				tree.BuildRounded(tree.Spans)
			}
			parents, self := make([]int32, len(test.spans)), make([]int64, len(test.spans))
			for i, span := range tree.Spans {
				parents[span.Tag], self[span.Tag] = NoParent, tree.Self[i]
				if parent := tree.Parent[i]; parent != NoParent {
					parents[span.Tag] = tree.Spans[parent].Tag
				}
			}
			if !slices.Equal(parents, test.parents) || !slices.Equal(self, test.self) {
				t.Errorf("parents %v and self %v, want %v and %v", parents, self, test.parents, test.self)
			}
		})
	}
}

func drawSpans(t *rapid.T) []Span {
	list := make([]Span, rapid.IntRange(0, 30).Draw(t, "count"))
	for i := range list {
		start := rapid.Int64Range(-20, 20).Draw(t, "start")
		list[i] = Span{start, start + rapid.Int64Range(0, 20).Draw(t, "length"), rapid.Int32Range(0, 3).Draw(t, "name"), int32(i)}
	}
	if rapid.Bool().Draw(t, "in order of start") {
		slices.SortStableFunc(list, func(a, b Span) int { return int(a.Start - b.Start) })
		for i := range list {
			list[i].Tag = int32(i)
		}
	}
	return list
}

func TestEachInstantBelongsToTheInnermostSpan(t *testing.T) {
	var tree Tree
	rapid.Check(t, func(t *rapid.T) {
		list := drawSpans(t)
		want, covered := make([]int64, len(list)), int64(0)
		for now := int64(-20); now < 40; now++ {
			var owner *Span
			for i, s := range list {
				if s.Start <= now && now < s.End && (owner == nil || s.Start > owner.Start || s.Start == owner.Start && s.End < owner.End) {
					owner = &list[i]
				}
			}
			if owner != nil {
				want[owner.Tag]++
				covered++
			}
		}
		tree.Build(slices.Clone(list))
		for i, span := range tree.Spans {
			if span != list[span.Tag] || tree.Self[i] != want[span.Tag] {
				t.Fatalf("%v has self time %d, want %d", span, tree.Self[i], want[span.Tag])
			}
		}
		profile := stacks.New("time", "ns")
		tree.Fold(profile, stacks.Root, func(int) stacks.FrameID { return profile.Intern("f") })
		if folded, whole := profile.Totals()[stacks.Root], union(list); folded != covered || whole != covered {
			t.Fatalf("folded %d and union %d, want %d", folded, whole, covered)
		}
	})
}

func TestNamesAreNumberedByFirstSight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var names Names
		var seen []string
		for _, name := range rapid.SliceOf(rapid.StringMatching(`[ab]{0,4}`)).Draw(t, "names") {
			if !slices.Contains(seen, name) {
				seen = append(seen, name)
			}
			if got := names.Intern([]byte(name)); int(got) != slices.Index(seen, name) || !slices.Equal(names.All(), seen) {
				t.Fatalf("%q has the number %d among %q", name, got, seen)
			}
		}
	})
}

func TestARangeKeepsItsSpansAndTheirTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tree Tree
		tree.Build(drawSpans(t))
		from := rapid.Int64Range(-25, 45).Draw(t, "from")
		to := from + rapid.Int64Range(1, 30).Draw(t, "length")
		var got, want []int
		var clipped []Span
		for i, span := range tree.Spans {
			if span.Overlap(from, to) > 0 || span.Start == span.End && from <= span.Start && span.Start < to {
				part := Span{Start: max(span.Start, from), End: min(span.End, to)}
				want, clipped = append(want, i), append(clipped, part)
			}
		}
		tree.Within(from, to, func(i int) { got = append(got, i) })
		tree.BuildClamped(tree.Spans, from, to)
		var self int64
		for _, time := range tree.Self {
			self += time
		}
		if !slices.Equal(got, want) || self != union(clipped) {
			t.Fatalf("spans %v with %d, want %v with %d", got, self, want, union(clipped))
		}
	})
}

func union(spans []Span) int64 {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var cover Cover
	for _, span := range spans {
		cover.Add(span)
	}
	return cover.Total
}
