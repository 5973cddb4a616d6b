package overhead

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/report"
)

// workKinds are the phases that count as a thread's work. Any other falls into idle.
var workKinds = [...]string{"complete", "async_poll", "dispatch"}

// thread is the account of one scheduler thread, in ticks.
type thread struct {
	id                                  int32
	work                                [len(workKinds)]int64
	idle, total                         int64
	loops, finishes, popHits, popMisses int64
	tasks                               int
	fanIn, fanOut                       degrees
}

type degrees struct{ edges, most int }

func (d *degrees) add(degree int) {
	d.edges += degree
	d.most = max(d.most, degree)
}

// accountFor gives nil for a thread that did no work.
func accountFor(source swimlane.Thread) *thread {
	t := &thread{id: source.ID}
	var busy []intervals.Interval
	for _, phase := range source.Phases {
		kind := slices.Index(workKinds[:], phase.Kind)
		if kind < 0 {
			continue
		}
		stretch := intervals.Interval{Start: phase.Start, End: max(phase.Start, phase.End)}
		busy = append(busy, stretch)
		t.work[kind] += stretch.Length()
		t.total += stretch.Length()
		t.loops = max(t.loops, phase.Loop)
		t.popHits += phase.PopHits
		t.popMisses += phase.PopMisses
		if phase.Kind == "complete" {
			t.finishes += phase.Tasks
		}
	}
	if len(busy) == 0 {
		return nil
	}
	slices.SortFunc(busy, func(a, b intervals.Interval) int { return cmp.Compare(a.Start, b.Start) })
	latest := busy[0].Start
	for _, stretch := range busy {
		t.idle += max(0, stretch.Start-latest)
		latest = max(latest, stretch.End)
	}
	t.total += t.idle
	return t
}

// threads accounts for each thread that did any work. As in simpler's model, a task counts
// for the thread that noticed its end last, and its edges for the thread of its first row.
func (m *model) threads() []*thread {
	var threads []*thread
	byID := map[int32]*thread{}
	for _, source := range m.Threads {
		if t := accountFor(source); t != nil {
			threads = append(threads, t)
			byID[t.id] = t
		}
	}
	for _, own := range m.Tasks {
		last := slices.MaxFunc(own.Rows, func(a, b swimlane.Row) int { return cmp.Compare(a.Finish, b.Finish) })
		if t := byID[m.ThreadOf(last.Core)]; t != nil {
			t.tasks++
		}
		if t := byID[m.ThreadOf(own.Rows[0].Core)]; t != nil && own.Node != swimlane.None {
			in, out := len(m.Graph.In(own.Node)), len(m.Graph.Out(own.Node))
			if slices.ContainsFunc(m.Graph.In(own.Node), func(e deps.Edge) bool { return e.From == e.To }) {
				in--
				out--
			}
			t.fanIn.add(in)
			t.fanOut.add(out)
		}
	}
	return threads
}

func (m *model) addThreads(r *analyzer.Result) {
	var rows []report.Row
	var total, loops float64
	for _, t := range m.threads() {
		total += m.ns(t.total)
		loops += float64(t.loops)
		row := report.Row{
			"thread": int(t.id), "total": m.ns(t.total), "idle": m.ns(t.idle),
			"loops": t.loops, "finishes": t.finishes, "tasks": t.tasks, "pop_hit": t.popHits, "pop_miss": t.popMisses,
		}
		for kind, name := range workKinds {
			row[name] = m.ns(t.work[kind])
		}
		if m.Graph != nil {
			row["fan_in_edges"], row["max_fan_in"] = t.fanIn.edges, t.fanIn.most
			row["fan_out_edges"], row["max_fan_out"] = t.fanOut.edges, t.fanOut.most
		}
		rows = append(rows, row)
	}
	r.Show(overheadThreadsTable.Of(rows...))
	if len(rows) == 0 {
		r.Lack(loopMetric, "the records have no scheduler phases, as below level 3", fullCapture)
	} else if total > 0 && loops > 0 {
		r.Measure(loopMetric, total/loops)
		r.Measure(noticeMetric, m.mean(m.tails)/(total/loops))
	}
}
