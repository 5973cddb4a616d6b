package device

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/spans"
)

const (
	none = -1 // no span, or no name
	// deepest bounds the walk from a span to those around it.
	deepest = 1000
)

// host answers what the threads were doing at some time.
type host struct {
	*devicework.Trace
	trees []spans.Tree // by thread
}

func newHost(t *devicework.Trace) *host {
	h := &host{Trace: t, trees: make([]spans.Tree, len(t.Threads))}
	for i, thread := range t.Threads {
		h.trees[i].Build(thread.Spans)
	}
	return h
}

// at is the innermost span at a site.
func (h *host) at(site devicework.Site) int {
	if !site.Known {
		return none
	}
	tree := &h.trees[site.Thread]
	latest := sort.Search(len(tree.Spans), func(i int) bool { return tree.Spans[i].Start > site.Time }) - 1
	return around(tree, latest, func(span spans.Span) bool { return span.End >= site.Time })
}

// around finds the first span that fits, from one outwards.
func around(tree *spans.Tree, i int, fits func(spans.Span) bool) int {
	for depth := 0; i != spans.NoParent && depth < deepest; depth++ {
		if fits(tree.Spans[i]) {
			return i
		}
		i = int(tree.Parent[i])
	}
	return none
}

// operatorAt names the innermost operator at a site, or else the annotation, or else the call itself.
func (h *host) operatorAt(site devicework.Site) int32 {
	innermost := h.at(site)
	if innermost == none {
		return none
	}
	tree := &h.trees[site.Thread]
	for _, role := range []int32{devicework.Operator, devicework.Annotation} {
		i := around(tree, innermost, func(span spans.Span) bool { return span.Tag == role })
		if i != none && !devicework.IsStep(h.Names.Name(tree.Spans[i].Name)) {
			return tree.Spans[i].Name
		}
	}
	return tree.Spans[innermost].Name
}

// pythonAround names the innermost function that has a file and a line, as built-in ones do not.
func (h *host) pythonAround(thread int32, i int) string {
	tree := &h.trees[thread]
	i = around(tree, i, func(span spans.Span) bool {
		return span.Tag == devicework.Python && strings.Contains(h.Names.Name(span.Name), "): ")
	})
	if i == none {
		return ""
	}
	return h.Names.Name(tree.Spans[i].Name)
}

// doing is the name with the most self time on a thread during a gap.
type doing struct {
	thread int32
	span   int // the longest with that name
	time   int64
	// traced is how much of the gap lies in any span.
	traced int64
}

func (h *host) during(thread int32, g gap) doing {
	tree := &h.trees[thread]
	self := map[int]int64{}
	var order []int
	tree.Within(g.start, g.end, func(i int) {
		overlap := tree.Spans[i].Overlap(g.start, g.end)
		self[i] += overlap
		order = append(order, i)
		if parent := int(tree.Parent[i]); parent != spans.NoParent {
			self[parent] -= min(overlap, self[parent])
		}
	})
	d := doing{thread: thread, span: none}
	byName := map[int32]int64{}
	for _, i := range order {
		byName[tree.Spans[i].Name] += self[i]
		d.traced += self[i]
	}
	for _, i := range order {
		time := byName[tree.Spans[i].Name]
		if time > d.time || time == d.time && d.span != none && self[i] > self[d.span] {
			d.span, d.time = i, time
		}
	}
	return d
}

// explain prefers the thread that ended the gap. Where that was mostly outside any span, as
// the thread of a backward pass is during the forward one, it asks the other launching threads.
func (h *host) explain(g gap, launchers []int32) doing {
	best := doing{span: none}
	if g.next.Caller.Known {
		best = h.during(g.next.Caller.Thread, g)
	}
	for _, thread := range launchers {
		if 2*best.traced >= g.duration() {
			break
		}
		if other := h.during(thread, g); other.traced > best.traced {
			best = other
		}
	}
	return best
}

// isAmong is true of any process if none is named, and on Ascend, where CANN has a pid of its own making.
func (h *host) isAmong(pid string, pids map[string]bool) bool {
	return len(pids) == 0 || pids[pid] || h.IsAscend
}

// hostTimeTable sums the self time of the threads of some processes, or of all.
func (h *host) hostTimeTable(top int, pids map[string]bool) report.Table {
	totals := totals{}
	for i, tree := range h.trees {
		if !h.isAmong(h.Threads[i].PID, pids) {
			continue
		}
		for j, span := range tree.Spans {
			totals.add(span.Name, tree.Self[j])
		}
	}
	return analyzer.Fill(hostTable.Of(), totals.largestFirst(), top, func(t *total) report.Row {
		return report.Row{"name": h.Names.Name(t.name), "self": t.time, "count": t.count}
	})
}

// total is the time and the count of one name.
type total struct {
	name  int32
	time  int64
	count int
}

type totals map[int32]*total

func (all totals) add(name int32, time int64) {
	t := all[name]
	if t == nil {
		t = &total{name: name}
		all[name] = t
	}
	t.time += time
	t.count++
}

func (all totals) largestFirst() []*total {
	return slices.SortedFunc(maps.Values(all), func(a, b *total) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.name, b.name))
	})
}
