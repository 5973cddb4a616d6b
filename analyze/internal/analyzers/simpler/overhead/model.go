// Package overhead answers whether simpler's scheduler or the kernels set the pace.
//
// Time counts as overhead only while a task was ready and a core that could
// have run it was free. An idle core with nothing to run, and a queue in front
// of busy cores, are the graph's doing and not the scheduler's.
package overhead

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
)

// model is the figures of one capture, in ticks.
type model struct {
	*swimlane.Linked
	window intervals.Interval // the makespan
	types  [swimlane.CoreTypes]coreType

	heads, tails []int64 // sorted
}

// coreType is the cores of one type that ran anything.
type coreType struct {
	cores   int
	running []intervals.Interval
	full    intervals.Set // when all of them were busy
	// switches are, for each core, the gaps before tasks that had already been dispatched to it.
	switches []intervals.Set
}

func newModel(linked *swimlane.Linked) *model {
	m := &model{Linked: linked, window: intervals.Interval{Start: math.MaxInt64}}
	m.heads, m.tails = make([]int64, 0, len(m.Rows)), make([]int64, 0, len(m.Rows))
	for _, lane := range m.Lanes {
		own := &m.types[m.Rows[lane[0]].Type]
		own.running = slices.Grow(own.running, len(m.Rows)-len(m.heads))
		var gaps intervals.Set
		for i, at := range lane {
			row := &m.Rows[at]
			head := row.Start - row.Dispatch
			if i > 0 {
				free := m.Rows[lane[i-1]].End
				head = min(head, row.Start-free)
				if row.Start > free && row.Dispatch < free {
					gaps = append(gaps, intervals.Interval{Start: free, End: row.Start})
				}
			}
			m.heads = append(m.heads, max(0, head))
			m.tails = append(m.tails, max(0, row.Finish-row.End))
			m.window.Start, m.window.End = min(m.window.Start, row.Start), max(m.window.End, row.End)
			own.running = append(own.running, intervals.Interval{Start: row.Start, End: row.End})
		}
		own.cores++
		own.switches = append(own.switches, gaps)
	}
	for _, own := range m.present {
		for stretch, busy := range intervals.Depths(m.window, own.running) {
			if busy >= own.cores {
				own.full = append(own.full, stretch)
			}
		}
		own.full = intervals.Of(own.full)
	}
	slices.Sort(m.heads)
	slices.Sort(m.tails)
	return m
}

// present gives the types of which some core ran anything.
func (m *model) present(yield func(swimlane.CoreType, *coreType) bool) {
	for kind := range swimlane.CoreTypes {
		if m.types[kind].cores > 0 && !yield(kind, &m.types[kind]) {
			return
		}
	}
}

func (m *model) ns(ticks int64) float64 { return float64(ticks) * m.HostTick }

// readyTimes gives, for each task, the end of the last task that it needs. One
// that needs no timed task is ready when it is dispatched, and so never waits.
func (m *model) readyTimes() []int64 {
	ready := make([]int64, len(m.Tasks))
	for i, t := range m.Tasks {
		ready[i] = t.Dispatch
		if pred := m.lastPredecessor(int32(i)); pred != swimlane.None {
			ready[i] = m.Tasks[pred].End
		}
	}
	return ready
}

// lastPredecessor is the one that ends last. Tasks are in order of id, so the index breaks a tie as the id would.
func (m *model) lastPredecessor(of int32) int32 {
	last, end := int32(swimlane.None), int64(0)
	for pred := range m.Predecessors(of) {
		if own := m.Tasks[pred].End; own > end || own == end && pred > last {
			last, end = pred, own
		}
	}
	return last
}

// afterSubmission moves each ready time to when the orchestrator had handed the task over.
func (m *model) afterSubmission(ready []int64) []int64 {
	for _, submit := range m.Submits {
		if node, found := m.Graph.Find(submit.Task); found && m.TaskOf[node] != swimlane.None {
			ready[m.TaskOf[node]] = max(ready[m.TaskOf[node]], submit.End)
		}
	}
	return ready
}

// waitsFor gives the stretch from ready to dispatched of each task that needs a type of core.
func (m *model) waitsFor(kind swimlane.CoreType, ready []int64) []intervals.Interval {
	waits := make([]intervals.Interval, 0, len(m.types[kind].running))
	isOfKind := func(row swimlane.Row) bool { return row.Type == kind }
	for i, t := range m.Tasks {
		wait := intervals.Interval{Start: max(ready[i], m.window.Start), End: min(t.Dispatch, m.window.End)}
		if wait.Length() > 0 && slices.ContainsFunc(t.Rows, isOfKind) {
			waits = append(waits, wait)
		}
	}
	return waits
}

// waits is the overhead that follows from one set of ready times.
type waits struct {
	// For each type, waiting is when it had work waiting, and overhead when it also had a free core.
	waiting, overhead [swimlane.CoreTypes]intervals.Set
	// all is when every type was in overhead. has is when some type had work
	// waiting, and each that did had a free core.
	all, has intervals.Set
}

func (m *model) waits(ready []int64) waits {
	w := waits{all: intervals.Set{m.window}}
	var anyWaiting, anyQueued intervals.Set
	for kind, own := range m.present {
		waiting := intervals.Of(m.waitsFor(kind, ready))
		w.waiting[kind], w.overhead[kind] = waiting, waiting.Subtract(own.full)
		w.all = w.all.Intersect(w.overhead[kind])
		anyWaiting = anyWaiting.Union(waiting)
		anyQueued = anyQueued.Union(waiting.Intersect(own.full))
	}
	w.has = anyWaiting.Subtract(anyQueued)
	return w
}

// gating is the chain of dependencies that ends in the last task to finish.
type gating struct {
	hops                  int
	span, exec, scheduler int64
}

func (m *model) gatingPath() (g gating) {
	at := int32(0)
	for i, t := range m.Tasks {
		if t.Finish > m.Tasks[at].Finish {
			at = int32(i)
		}
	}
	finish := m.Tasks[at].Finish
	g.span = math.MinInt64
	visited := make([]bool, len(m.Tasks)) // a damaged graph may have a cycle
	for {
		visited[at] = true
		t := m.Tasks[at]
		g.exec += t.End - t.Start
		g.span = max(g.span, finish-t.Start)
		at = m.lastPredecessor(at)
		if at == swimlane.None || visited[at] {
			g.scheduler += max(0, t.Start-t.Dispatch)
			return g
		}
		g.hops++
		g.scheduler += max(0, t.Start-m.Tasks[at].End)
	}
}
