package swimlane

import (
	"fmt"
	"iter"
	"math"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/units"
)

// Observed gives each core's tasks, then the schedulers' and the orchestrator's work, by the
// device's clock. The ID of a task's span is its row's index plus 1. For the page it marks
// the tasks of a path, and adds their ids as deps.json has them, so that a search finds those.
func (l *Linked) Observed(names task.Names, path []task.ID, forPage bool) observed.Source {
	onPath := map[task.ID]bool{}
	for _, id := range path {
		onPath[id] = forPage
	}
	origin, nanoseconds := l.origin(), l.Clock()
	var tracks observed.Recorder
	add := func(device, queue string, start, end int64, span observed.Span) {
		span.Start, span.End = nanoseconds(start), nanoseconds(max(start, end))
		tracks.Add(observed.Task{Kind: observed.Queue, Process: device, Name: queue}, span)
	}
	for _, lane := range l.Lanes {
		core := fmt.Sprintf("%s %d", l.Rows[lane[0]].Type, l.Rows[lane[0]].Core)
		for _, at := range lane {
			row := l.Rows[at]
			span := observed.Span{Name: "task", Detail: l.detail(row), ID: int(at) + 1, Critical: onPath[row.Task]}
			if row.Kernel >= 0 {
				span.Name = names.Of(row.Kernel)
			}
			if forPage {
				span.Detail += ", id " + row.Task.Decimal()
			}
			add("AICore", core, row.Start, row.End, span)
		}
	}
	for _, thread := range l.Threads {
		scheduler := fmt.Sprint("scheduler ", thread.ID)
		for _, phase := range thread.Phases {
			if phase.End > phase.Start && phase.Start >= origin {
				span := observed.Span{Name: phase.Kind, Detail: units.Plural(phase.Tasks, "task")}
				add("AICPU", scheduler, phase.Start, phase.End, span)
			}
		}
	}
	for _, submit := range l.Submits {
		span := observed.Span{Name: "submit", Detail: submit.Task.String()}
		add("AICPU", "orchestrator", max(origin, submit.Start), submit.End, span)
	}
	return observed.Source{Name: "Swimlane", Note: outputs.SimulatorCaveat, Tracks: tracks.Tracks()}
}

// Clock turns stamps into the times of Observed.
func (r *Records) Clock() func(stamp int64) int64 {
	origin := r.origin()
	return func(stamp int64) int64 { return int64(math.Round(float64(stamp-origin) * r.Tick)) }
}

func (r *Records) detail(row Row) string {
	if !row.Joined {
		return row.Task.String()
	}
	before := units.Duration(float64(row.Start-row.Dispatch) * r.Tick)
	after := units.Duration(float64(row.Finish-row.End) * r.Tick)
	return row.Task.String() + ", dispatched " + before + " before, noticed " + after + " after"
}

// Flows gives the dependencies between the spans of Observed. Where a task ran on
// several cores, they lead from the part that ended last to the one that started first.
func (l *Linked) Flows() iter.Seq[observed.Flow] {
	return func(yield func(observed.Flow) bool) {
		first, last := make([]int, len(l.Tasks)), make([]int, len(l.Tasks))
		id := 0
		for i, t := range l.Tasks {
			for _, row := range t.Rows {
				id++
				if row.Start == t.Start {
					first[i] = id
				}
				if row.End == t.End {
					last[i] = id
				}
			}
		}
		for from, to := range l.waits {
			if !yield(observed.Flow{From: last[from], To: first[to]}) {
				return
			}
		}
	}
}

// origin is the earliest stamp. Outside the rows, 0 is one that was never taken.
func (r *Records) origin() int64 {
	origin := int64(math.MaxInt64)
	see := func(stamp int64) {
		if stamp > 0 {
			origin = min(origin, stamp)
		}
	}
	for _, row := range r.Rows {
		origin = min(origin, row.Start)
		see(row.Dispatch)
	}
	for _, thread := range r.Threads {
		for _, phase := range thread.Phases {
			see(phase.Start)
		}
	}
	for _, submit := range r.Submits {
		see(submit.Start)
	}
	return origin
}
