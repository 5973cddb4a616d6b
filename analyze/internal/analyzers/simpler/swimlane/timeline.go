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

// Observed gives each core's tasks, then the schedulers' and the orchestrator's
// work, by the device's clock. The ID of a task's span is its row's index plus 1.
func (r *Records) Observed(names task.Names) observed.Source {
	origin, nanoseconds := r.origin(), r.Clock()
	span := func(name string, start, end int64, detail string) observed.Span {
		from := nanoseconds(start)
		return observed.Span{Name: name, Start: from, End: max(from, nanoseconds(end)), Detail: detail}
	}
	source := observed.Source{Name: "Swimlane", Note: outputs.SimulatorCaveat}
	add := func(device, name string, spans []observed.Span) {
		if len(spans) > 0 {
			queue := observed.Task{Kind: observed.Queue, Process: device, Name: name}
			source.Tracks = append(source.Tracks, observed.Track{Task: queue, Spans: observed.Listed(spans)})
		}
	}
	for _, rows := range ByCore(r.Rows) {
		spans := make([]observed.Span, len(rows))
		for i, at := range rows {
			row := r.Rows[at]
			name := "task"
			if row.Kernel >= 0 {
				name = names.Of(row.Kernel)
			}
			spans[i] = span(name, row.Start, row.End, r.detail(row))
			spans[i].ID = int(at) + 1
		}
		first := r.Rows[rows[0]]
		add("AICore", fmt.Sprintf("%s %d", first.Type, first.Core), spans)
	}
	for _, thread := range r.Threads {
		var spans []observed.Span
		for _, phase := range thread.Phases {
			if phase.End > phase.Start && phase.Start >= origin {
				spans = append(spans, span(phase.Kind, phase.Start, phase.End, units.Plural(phase.Tasks, "task")))
			}
		}
		add("AICPU", fmt.Sprint("scheduler ", thread.ID), spans)
	}
	var submits []observed.Span
	for _, submit := range r.Submits {
		submits = append(submits, span("submit", max(origin, submit.Start), submit.End, submit.Task.String()))
	}
	add("AICPU", "orchestrator", submits)
	return source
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
		for _, edge := range l.Graph.Edges {
			from, to := l.Task[edge.From], l.Task[edge.To]
			if from == Untimed || to == Untimed || from == to || !edge.Waits {
				continue
			}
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
	for i := range r.Rows {
		origin = min(origin, r.Rows[i].Start)
		see(r.Rows[i].Dispatch)
	}
	for _, thread := range r.Threads {
		for i := range thread.Phases {
			see(thread.Phases[i].Start)
		}
	}
	for _, submit := range r.Submits {
		see(submit.Start)
	}
	return origin
}

// ForPage marks the critical path in what Observed gave, and lets a search find a task by the id in deps.json too.
func (r *Records) ForPage(source observed.Source, path []task.ID) observed.Source {
	onPath := map[task.ID]bool{}
	for _, id := range path {
		onPath[id] = true
	}
	for i, track := range source.Tracks {
		spans := track.Spans.All()
		for j, span := range spans {
			if span.ID == 0 {
				continue
			}
			id := r.Rows[span.ID-1].Task
			spans[j].Critical = onPath[id]
			spans[j].Detail += ", id " + id.Decimal()
		}
		source.Tracks[i].Spans = observed.Listed(spans)
	}
	return source
}
