package digest

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// largestPerThread is how many names describe a thread's work.
const largestPerThread = 2

// Total is the time of one name over all threads.
type Total struct {
	Name  string
	Kind  Kind
	Count int
	// Inclusive is the time for which a thread was inside the name, so
	// recursion counts once.
	Inclusive, Self, Longest int64
	// These divide each thread's part by the frames for which it was recorded.
	InclusivePerFrame, SelfPerFrame float64
}

// threadName is a name's time on one thread.
type threadName struct {
	count         int
	cover         spans.Cover
	self, longest int64
	busyBelow     int64 // where it is outermost: the busy time of it and all within
}

func (n *threadName) add(span spans.Span, self int64) {
	n.count++
	n.cover.Add(span)
	n.self += self
	n.longest = max(n.longest, span.Duration())
}

func (d *Digest) sumNames() {
	totals := make([]Total, len(d.Names))
	// One table serves all threads, since there may be thousands of both.
	local := make([]threadName, len(totals))
	for _, thread := range d.Threads {
		for _, name := range thread.sumInto(local) {
			part, total := local[name], &totals[name]
			local[name] = threadName{}
			total.Name, total.Kind = d.Names[name], d.kinds[name]
			total.Count += part.count
			total.Inclusive += part.cover.Total
			total.Self += part.self
			total.Longest = max(total.Longest, part.longest)
			if thread.Frames > 0 {
				total.InclusivePerFrame += float64(part.cover.Total) / thread.Frames
				total.SelfPerFrame += float64(part.self) / thread.Frames
			}
			if part.busyBelow > 0 {
				candidates := append(thread.Largest, Part{Name: d.Names[name], Time: part.busyBelow})
				thread.Largest = largest(candidates, largestPerThread)
			}
		}
	}
	d.Totals = slices.DeleteFunc(totals, func(total Total) bool { return total.Count == 0 })
}

// sumInto fills the entries of the thread's names, and lists them.
func (t *Thread) sumInto(local []threadName) (names []int32) {
	var outermost int32
	for i, span := range t.Slices {
		if local[span.Name].count == 0 {
			names = append(names, span.Name)
		}
		local[span.Name].add(span, t.Tree.Self[i])
		if t.Tree.Parent[i] == spans.NoParent {
			outermost = span.Name
		}
		if t.Kinds[i] == Work {
			local[outermost].busyBelow += t.Tree.Self[i]
		}
	}
	return names
}

// largest keeps the n parts with the most time. Ties stay in their order.
func largest(parts []Part, n int) []Part {
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(b.Time, a.Time) })
	return lists.First(parts, n)
}

// AsyncTotals sums the async operations by name, in order of their first start. Inclusive is the time for
// which at least one was in flight. Self is the sum of their durations, which overlap and so can exceed the trace.
func (d *Digest) AsyncTotals() []Total {
	slices.SortStableFunc(d.Async, func(a, b spans.Span) int { return cmp.Compare(a.Start, b.Start) })
	byName := lists.GroupBy(d.Async, func(span spans.Span) int32 { return span.Name })
	return lists.Map(byName, func(operations []spans.Span) Total {
		var sum threadName
		for _, span := range operations {
			sum.add(span, span.Duration())
		}
		name := d.Names[operations[0].Name]
		return Total{Name: name, Count: sum.count, Inclusive: sum.cover.Total, Self: sum.self, Longest: sum.longest}
	})
}
