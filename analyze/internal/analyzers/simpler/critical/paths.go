// Package critical finds the tasks that set a simpler run's length.
//
// The static path is what the dependencies alone demand, with any number of
// cores. The observed path is what really happened: its compute and stall add
// up to the makespan, and each stall has a cause. It needs only the cores' own
// stamps, so it works at every level of capture.
package critical

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
)

// cause is what a task on the observed path waited for.
type cause uint8

const (
	dataWait cause = iota // a task that it needs
	coreWait              // the previous task on its core
	frontGap              // nothing that the records show
	causeCount
)

func (c cause) String() string { return [...]string{"data-wait", "core-wait", "front-gap"}[c] }

const none = swimlane.None

// finder walks one capture. Times are in ticks.
type finder struct{ *swimlane.Linked }

// before reports whether the stamps bear out that one task came before another.
// That also rules out cycles, as starts only grow along such edges.
func (f finder) before(pred, succ int32) bool {
	return f.Tasks[pred].End <= f.Tasks[succ].Start+f.Tolerance && f.Tasks[pred].Start < f.Tasks[succ].Start
}

func (f finder) length(t int32) int64 { return f.Tasks[t].End - f.Tasks[t].Start }

// static returns the heaviest chain of dependencies, its length, and how many edges the stamps bear out.
func (f finder) static() (path []int32, length int64, edges int) {
	order := make([]int32, len(f.Tasks))
	for t := range order {
		order[t] = int32(t)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(f.Tasks[a].Start, f.Tasks[b].Start), cmp.Compare(a, b))
	})
	weight, previous := make([]int64, len(order)), make([]int32, len(order))
	last := order[0]
	for _, t := range order {
		previous[t] = none
		for pred := range f.Predecessors(t) {
			if f.before(pred, t) {
				edges++
				if previous[t] == none || weight[pred] > weight[t] {
					previous[t], weight[t] = pred, weight[pred]
				}
			}
		}
		weight[t] += f.length(t)
		if weight[t] > weight[last] {
			last = t
		}
	}
	for t := last; t != none; t = previous[t] {
		path = append(path, t)
	}
	slices.Reverse(path)
	return path, weight[last], edges
}

// step is a task on the observed path.
type step struct {
	task           int32
	cause          cause
	stall, compute int64
}

// observed walks back from the last task to end, always to what held it up
// longest, and then shares the makespan out along that path.
func (f finder) observed() []step {
	onCore := f.corePredecessors()
	at, frontier := int32(0), f.Tasks[0].Start
	for t := range f.Tasks {
		frontier = min(frontier, f.Tasks[t].Start)
		if f.Tasks[t].End > f.Tasks[at].End {
			at = int32(t)
		}
	}
	var path []step
	for at != none {
		blocker, why := f.blocker(at, onCore[at])
		path = append(path, step{task: at, cause: why})
		at = blocker
	}
	slices.Reverse(path)
	for i := range path {
		t := f.Tasks[path[i].task]
		path[i].stall = max(0, t.Start-frontier)
		path[i].compute = max(0, t.End-max(t.Start, frontier))
		frontier = max(frontier, t.End)
	}
	return path
}

// holder is a task that may have held another up, and when it let go.
type holder struct {
	task  int32
	until int64
}

// blocker breaks ties as simpler's tool does, so that both give one path: by
// the ids as text, and for data over core.
func (f finder) blocker(t int32, onCore holder) (int32, cause) {
	best, why := holder{task: none}, frontGap
	if onCore.task != none && onCore.until <= f.Tasks[t].Start+f.Tolerance &&
		f.Tasks[onCore.task].Start < f.Tasks[t].Start {
		best, why = onCore, coreWait
	}
	for pred := range f.Predecessors(t) {
		end := f.Tasks[pred].End
		if f.before(pred, t) &&
			(best.task == none || end > best.until ||
				end == best.until && f.Tasks[pred].ID.Decimal() >= f.Tasks[best.task].ID.Decimal()) {
			best, why = holder{pred, end}, dataWait
		}
	}
	return best.task, why
}

// corePredecessors finds, for each task, the row that ended last before it on the core where it first started.
func (f finder) corePredecessors() []holder {
	taskOf := make([]int32, 0, len(f.Rows))
	for t := range f.Tasks {
		for range f.Tasks[t].Rows {
			taskOf = append(taskOf, int32(t))
		}
	}
	holders, found := make([]holder, len(f.Tasks)), make([]bool, len(f.Tasks))
	for _, lane := range f.Lanes {
		latest := holder{task: none}
		for _, at := range lane {
			t, row := taskOf[at], f.Rows[at]
			if !found[t] && row.Start == f.Tasks[t].Start {
				found[t], holders[t] = true, latest
			}
			if latest.task == none || row.End > latest.until {
				latest = holder{t, row.End}
			}
		}
	}
	return holders
}
