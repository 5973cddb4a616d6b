package swimlane

import "github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"

// entry is any record of the scheduler or the orchestrator. They share most fields.
type entry struct {
	Phase
	task    task.ID
	hasTask bool
	index   int64 // in a stream's metrics: the record that they belong to
}

// entry reads a record that will be kept in so many bytes.
func (p *parser) entry(size int) (e entry) {
	p.Spend(size)
	for key := range p.Members {
		switch string(key) {
		case "kind", "phase":
			e.Kind = p.kinds.Name(p.kinds.Intern(p.Text()))
		case "start_cycles":
			e.Start = p.natural()
		case "end_cycles":
			e.End = p.natural()
		case "start_time_us":
			e.Start = p.microseconds()
		case "end_time_us":
			e.End = p.microseconds()
		case "loop_iter":
			e.Loop = p.natural()
		case "tasks_processed":
			e.Tasks = p.natural()
		case "pop_hit":
			e.PopHits = p.natural()
		case "pop_miss":
			e.PopMisses = p.natural()
		case "run_epoch":
			e.epoch = p.Uint64()
		case "record_index":
			e.index = p.natural()
		case "task_id":
			e.task, e.hasTask = task.ID(p.Uint64()), true
		}
	}
	return e
}

func (p *parser) natural() int64 {
	value := p.Uint64()
	if value >= maxStamp {
		p.Failf("%d is no count or stamp", int64(value))
		return 0
	}
	return int64(value)
}

func (p *parser) phases() (phases []Phase) {
	for range p.Elements {
		phases = append(phases, p.entry(72).Phase)
	}
	return phases
}

// submits reads a list of records, or a list of such lists.
func (p *parser) submits() {
	for range p.Elements {
		if p.IsArray() {
			p.submits()
			continue
		}
		e := p.entry(32)
		if e.hasTask && e.End >= e.Start && e.End > 0 {
			p.Submits = append(p.Submits, Submit{Task: e.task, Start: e.Start, End: e.End, epoch: e.epoch})
		}
	}
}

// stream reads one thread in the newest layout, which keeps the pop counts apart.
func (p *parser) stream() {
	p.Spend(32)
	thread := Thread{ID: int32(len(p.Threads))}
	var metrics []entry
	var capture struct {
		Dropped   int64
		Truncated bool
	}
	for key := range p.Members {
		switch string(key) {
		case "scheduler_id":
			thread.ID = p.Int()
		case "capture":
			p.Small(&capture)
		case "records":
			thread.Phases = p.phases()
		case "metrics":
			for range p.Elements {
				metrics = append(metrics, p.entry(96))
			}
		}
	}
	for _, m := range metrics {
		if m.index >= int64(len(thread.Phases)) {
			p.Failf("scheduler %d has metrics for record %d, which it lacks", thread.ID, m.index)
			return
		}
		thread.Phases[m.index].PopHits += m.PopHits
		thread.Phases[m.index].PopMisses += m.PopMisses
	}
	p.phasesDropped += capture.Dropped
	p.truncated = p.truncated || capture.Truncated
	p.Threads = append(p.Threads, thread)
}
