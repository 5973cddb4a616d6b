package swimlane

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/jsonread"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/internal/spans"
)

// toleranceTicks is the slack that simpler's own critical path allows. The
// joined layout has lost its ticks, and gets two of the a2a3's 50 MHz in nanoseconds.
const toleranceTicks, toleranceJoined = 2, 40

// maxStamp keeps differences of stamps within an int64.
const maxStamp = 1 << 62

// coreRow and schedulerRow are the two sides of a record. Older files lack the last columns.
type (
	coreRow      struct{ core, task, register, start, end, received, epoch uint64 }
	schedulerRow struct{ core, register, dispatch, finish, epoch uint64 }
)

// parser gathers a file's parts, which may come in any order.
type parser struct {
	*jsonread.Decoder
	Records
	metadata        metadata
	coreRows        []coreRow
	schedulerRows   []schedulerRow
	kinds           spans.Names // lets the records of a kind share one string
	isRaw, isJoined bool
}

// Parse reads a records file, telling its layout from its content.
func Parse(r io.Reader) (*Records, error) {
	p := &parser{}
	if err := jsonread.Document(r, p.member); err != nil {
		return nil, err
	}
	if p.metadata.CoreToThread != nil {
		p.coreThreads = p.metadata.CoreToThread
	}
	p.firstVectorCore = slices.Index(p.metadata.CoreTypes, AIV.String())
	switch {
	case p.isRaw && p.metadata.Frequency < 1:
		return nil, errors.New("it has no metadata.clock_freq_hz, without which its cycles are no times")
	case p.isRaw:
		p.Tick, p.Tolerance = 1e9/p.metadata.Frequency, toleranceTicks
		p.HostTick = p.metadata.hostTick(p.Tick)
		p.Simulated = p.metadata.Anchors.Provider == "sim_syscnt"
		p.keepLastRun()
		p.join()
	case p.isJoined:
		p.Tick, p.HostTick, p.Tolerance = 1, 1, toleranceJoined
	default:
		return nil, errors.New(`it has neither "aicore_tasks" nor "tasks", so it holds no swimlane records`)
	}
	// A stable sort of so many rows takes several times as long.
	slices.SortFunc(p.Rows, func(a, b Row) int {
		if a.Task != b.Task {
			return cmp.Compare(a.Task, b.Task)
		}
		return cmp.Compare(a.order, b.order)
	})
	slices.SortStableFunc(p.Threads, func(a, b Thread) int { return cmp.Compare(a.ID, b.ID) })
	return new(p.Records), nil // a copy lets go of the parser's rows
}

func (p *parser) member(d *jsonread.Decoder, key string) {
	p.Decoder = d
	switch key {
	case "metadata":
		p.Small(&p.metadata)
	case "core_to_thread":
		p.Small(&p.coreThreads)
	case "aicore_tasks":
		p.isRaw = true
		for range p.Elements {
			var r coreRow
			p.columns(5, &r.core, &r.task, &r.register, &r.start, &r.end, &r.received, &r.epoch)
			p.coreRows = append(p.coreRows, r)
		}
	case "aicpu_tasks":
		p.schedulerTasks()
	case "scheduler_tasks":
		p.only("records", p.schedulerTasks)
	case "tasks":
		p.isJoined = true
		for range p.Elements {
			p.joinedRow()
		}
	case "aicpu_scheduler_phases":
		for range p.Elements {
			p.Spend(32)
			p.Threads = append(p.Threads, Thread{ID: int32(len(p.Threads)), Phases: p.phases()})
		}
	case "scheduler_records":
		p.only("streams", func() {
			for range p.Elements {
				p.stream()
			}
		})
	case "aicpu_orchestrator_phases":
		p.submits()
	}
}

// only reads one member of an object.
func (p *parser) only(name string, read func()) {
	for key := range p.Members {
		if string(key) == name {
			read()
		}
	}
}

func (p *parser) schedulerTasks() {
	for range p.Elements {
		var r schedulerRow
		p.columns(4, &r.core, &r.register, &r.dispatch, &r.finish, &r.epoch)
		p.schedulerRows = append(p.schedulerRows, r)
	}
}

// columns reads a row of numbers, of which there are at least so many.
func (p *parser) columns(least int, into ...*uint64) {
	p.Spend(8 * len(into))
	count := 0
	for range p.Elements {
		if count < len(into) {
			*into[count] = p.Uint64()
		}
		count++
	}
	if count < least {
		p.Failf("a row has %d columns, not %d or more", count, least)
	}
}

// keepLastRun drops all but the last run of a file that has several, as their task ids repeat.
func (p *parser) keepLastRun() {
	epochs := map[uint64]bool{}
	var last uint64
	for _, row := range p.coreRows {
		epochs[row.epoch] = true
		last = max(last, row.epoch)
	}
	p.runs = len(epochs)
	if p.runs < 2 {
		return
	}
	p.coreRows = slices.DeleteFunc(p.coreRows, func(row coreRow) bool { return row.epoch != last })
	p.schedulerRows = slices.DeleteFunc(p.schedulerRows, func(row schedulerRow) bool { return row.epoch != last })
	p.Submits = slices.DeleteFunc(p.Submits, func(s Submit) bool { return s.epoch != last })
	for i, thread := range p.Threads {
		p.Threads[i].Phases = slices.DeleteFunc(thread.Phases, func(phase Phase) bool { return phase.epoch != last })
	}
}

// join pairs the cores' rows with the schedulers'. A stamp of 0 was never taken.
func (p *parser) join() {
	valid := func(stamp uint64) bool { return stamp > 0 && stamp < maxStamp }
	key := func(core, register uint64) uint64 { return core<<48 ^ register }
	index := make(map[uint64]int32, len(p.coreRows))
	p.Rows = make([]Row, 0, len(p.coreRows))
	for _, raw := range p.coreRows {
		if !valid(raw.start) || !valid(raw.end) || raw.end < raw.start {
			p.invalid++
			continue
		}
		row := Row{
			Task: task.ID(raw.task), Core: int32(raw.core), Start: int64(raw.start), End: int64(raw.end),
			Type: AIV, Kernel: task.NoKernel, order: int32(len(p.schedulerRows) + len(p.Rows)),
		}
		if types := p.metadata.CoreTypes; raw.core < uint64(len(types)) && types[raw.core] == AIC.String() {
			row.Type = AIC
		}
		index[key(raw.core, raw.register)] = int32(len(p.Rows))
		p.Rows = append(p.Rows, row)
	}
	for i, side := range p.schedulerRows {
		at, found := index[key(side.core, side.register)]
		if !found || p.Rows[at].Joined || !valid(side.dispatch) || !valid(side.finish) {
			p.unmatched++
			continue
		}
		row := &p.Rows[at]
		row.Dispatch, row.Finish = int64(side.dispatch), int64(side.finish)
		row.Joined, row.order = true, int32(i)
	}
}

// joinedRow reads a row of the oldest layout, whose times are in microseconds.
func (p *parser) joinedRow() {
	p.Spend(56)
	row := Row{Type: AIV, Kernel: task.NoKernel, Start: -1, End: -1, order: int32(len(p.Rows))}
	for key := range p.Members {
		switch string(key) {
		case "task_id":
			row.Task = task.ID(p.Uint64())
		case "func_id":
			row.Kernel = p.Int()
		case "core_id":
			row.Core = p.Int()
		case "core_type":
			if string(p.Text()) == AIC.String() {
				row.Type = AIC
			}
		case "start_time_us":
			row.Start = p.microseconds()
		case "end_time_us":
			row.End = p.microseconds()
		case "dispatch_time_us":
			row.Dispatch = p.microseconds()
		case "finish_time_us":
			row.Finish = p.microseconds()
		}
	}
	if row.Start < 0 || row.End < row.Start {
		p.invalid++
		return
	}
	row.Joined = row.Finish > 0
	p.Rows = append(p.Rows, row)
}

func (p *parser) microseconds() int64 {
	value := p.Float64()
	if !(math.Abs(value*1000) < maxStamp/2) {
		p.Failf("%g is no time in microseconds", value)
	}
	return int64(math.Round(value * 1000))
}
