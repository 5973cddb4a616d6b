// Package intervals does set algebra on stretches of time or of memory.
//
// Asking "when was a task waiting while a core was free" as an intersection
// keeps the overhead model at n log n, where testing each gap against each
// event would be quadratic.
package intervals

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Interval runs from Start up to, but not including, End.
type Interval struct{ Start, End int64 }

// Length is how long the interval is.
func (i Interval) Length() int64 { return i.End - i.Start }

// Set is intervals in order, none empty, none touching another.
type Set []Interval

// Of is the union of the intervals. It reuses their storage.
func Of(list []Interval) Set {
	slices.SortFunc(list, func(a, b Interval) int { return cmp.Compare(a.Start, b.Start) })
	set := Set(list[:0])
	for _, i := range list {
		set = set.with(i)
	}
	return set
}

// with adds an interval that starts no earlier than any in the set.
func (s Set) with(i Interval) Set {
	switch last := len(s) - 1; {
	case i.End <= i.Start:
	case last >= 0 && i.Start <= s[last].End:
		s[last].End = max(s[last].End, i.End)
	default:
		s = append(s, i)
	}
	return s
}

// Depths cuts a window into stretches, and says how many of some intervals are open in each. They lie within it.
func Depths(window Interval, list []Interval) iter.Seq2[Interval, int] {
	// The window's end comes last in both, so that neither runs out.
	starts, ends := slices.Repeat([]int64{window.End}, len(list)+1), slices.Repeat([]int64{window.End}, len(list)+1)
	for at, i := range list {
		starts[at], ends[at] = i.Start, i.End
	}
	slices.Sort(starts)
	slices.Sort(ends)
	return func(yield func(Interval, int) bool) {
		started, ended := 0, 0
		for now := window.Start; now < window.End; {
			for starts[started] <= now {
				started++
			}
			for ends[ended] <= now {
				ended++
			}
			next := min(starts[started], ends[ended])
			if !yield(Interval{now, next}, started-ended) {
				return
			}
			now = next
		}
	}
}

// Length is how much the set covers.
func (s Set) Length() int64 {
	var length int64
	for _, i := range s {
		length += i.Length()
	}
	return length
}

// Union is what either set covers.
func (s Set) Union(other Set) Set {
	either := make(Set, 0, len(s)+len(other))
	for len(s)+len(other) > 0 {
		if len(s) == 0 || len(other) > 0 && other[0].Start < s[0].Start {
			s, other = other, s
		}
		either = either.with(s[0])
		s = s[1:]
	}
	return either
}

// Intersect is what both sets cover.
func (s Set) Intersect(other Set) Set {
	both := make(Set, 0, max(len(s), len(other)))
	for len(s) > 0 && len(other) > 0 {
		both = both.with(Interval{max(s[0].Start, other[0].Start), min(s[0].End, other[0].End)})
		if s[0].End < other[0].End {
			s = s[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// Subtract is what s covers and other does not.
func (s Set) Subtract(other Set) Set {
	if len(s) == 0 {
		return nil
	}
	gaps := make(Set, 0, len(other)+1)
	from := s[0].Start
	for _, i := range other {
		gaps = gaps.with(Interval{from, i.Start})
		from = max(from, i.End)
	}
	return s.Intersect(gaps.with(Interval{from, s[len(s)-1].End}))
}

// Meter returns a function that measures how much of an interval the set covers, in log n.
func (s Set) Meter() func(Interval) int64 {
	before := make([]int64, len(s)+1)
	for k, i := range s {
		before[k+1] = before[k] + i.Length()
	}
	upTo := func(point int64) int64 {
		k := sort.Search(len(s), func(k int) bool { return s[k].End >= point })
		if k < len(s) && s[k].Start < point {
			return before[k] + point - s[k].Start
		}
		return before[k]
	}
	return func(i Interval) int64 { return upTo(i.End) - upTo(i.Start) }
}
