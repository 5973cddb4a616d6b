package branches

import (
	"slices"

	"github.com/perfrig/perfrig/internal/perfdata"
)

// The bits of branch_sample_type, from perf_event_open(2).
const (
	takesAny          = 1 << 3
	takesCalls        = 1 << 4
	takesReturns      = 1 << 5
	takesIndirectCall = 1 << 6
	takesAborts       = 1 << 7
	takesConditionals = 1 << 10
	takesCallStack    = 1 << 11
	takesIndirectJump = 1 << 12
	takesDirectCalls  = 1 << 13

	takesSome = takesCalls | takesReturns | takesIndirectCall | takesAborts |
		takesConditionals | takesIndirectJump | takesDirectCalls
)

// longestBlock is in bytes. Two records that lie further apart have lost others between them.
const longestBlock = 1 << 15

func hasHistory(event *perfdata.Event) bool {
	return event.Has(perfdata.HasBranches) && event.BranchType&takesCallStack == 0
}

// edge is a taken branch with one of its targets.
type edge struct {
	id                          int32
	from, to                    *site
	taken, mispredicted, cycles uint64
	// timeAfterMiss is that of the blocks that followed its mispredictions, which is where their cost shows.
	timeAfterMiss float64
	recordedType  int

	kind kind
	pairing
}

// block is code that ran straight from a branch's target to the next taken branch.
type block struct {
	start, end *site // end is where its last instruction starts
	count      uint64
	// cycles is the sum over those executions, timed in number, whose record had any.
	cycles, timed uint64
	time          float64 // see weigh

	code  []instruction // nil without the binary
	loops []*loop       // those whose range it overlaps
}

// gap parts two histories.
const gap = -1

// flow is the branch records of one event.
type flow struct {
	event *perfdata.Event
	// complete says that every taken branch was recorded, so the code between two ran straight.
	complete, byTime bool

	edges   groups[[2]*site, edge]
	blocks  []*block
	blockAt map[[2]*site]*block
	// Hot code is small, so these spare most records the maps, which would take half of the time.
	recentEdges [recentSlots]struct {
		key  rawEdge
		edge *edge
	}
	recentBlocks [recentSlots]*block
	// history holds the edges' ids in the order that they were taken. Calls and
	// loops are only known at the end, and trip counts need this order again.
	history []int32
	targets histogram

	samples, records, mispredicted, cycles uint64
	judged                                 uint64 // records that say whether they were predicted
	joined, broken                         uint64 // neighbouring records with and without a block between them
	time                                   float64

	steps []step // of the sample at hand
}

const recentSlots = 1024

// rawEdge is a record's addresses, with the mappings that give them their meaning.
type rawEdge struct {
	from, to               uint64
	fromMapping, toMapping *perfdata.Mapping
}

type step struct {
	block  *block
	after  *edge // set if the branch into the block was mispredicted
	cycles uint64
}

func newFlow(event *perfdata.Event, bits bitField) *flow {
	return &flow{
		event: event, blockAt: map[[2]*site]*block{}, targets: bits.histogram(),
		complete: event.BranchType&takesAny != 0 || event.BranchType&takesSome == 0,
		byTime:   event.IsOfTime(),
	}
}

func (f *flow) add(s *perfdata.Sample, all *sites) {
	f.samples++
	f.steps = f.steps[:0]
	if cap(f.history)-len(f.history) < 2*len(s.Branches) {
		// This doubles it. Append would copy it far more often.
		f.history = slices.Grow(f.history, len(f.history)+2*len(s.Branches))
	}
	var last, missed *edge // missed is the last, if that was mispredicted
	for i, record := range slices.Backward(s.Branches) {
		if record.From == 0 && record.To == 0 {
			last = nil
			continue
		}
		e := f.edgeOf(s, record, all)
		f.count(e, record)
		if i == 0 && f.isEcho(last, e) {
			break // it is counted, as perf does, but no code ran before it
		}
		if b := f.between(last, e); b == nil {
			f.history = append(f.history, gap)
		} else {
			f.steps = append(f.steps, step{b, missed, record.Cycles()})
		}
		f.history = append(f.history, e.id)
		last, missed = e, nil
		if record.Mispredicted() {
			missed = e
		}
	}
	f.weigh(s.Period)
}

// isEcho finds a fault of Skylake, which often gives the newest record twice.
// Taken at its word, a back branch would have run its whole loop with no other
// branch. A loop that really does so shows it among the older records too.
func (f *flow) isEcho(last, newest *edge) bool {
	return last == newest && f.blockOf(last, newest) == nil
}

func (f *flow) edgeOf(s *perfdata.Sample, record perfdata.Branch, all *sites) *edge {
	key := rawEdge{record.From, record.To, s.Locate(record.From), s.Locate(record.To)}
	recent := &f.recentEdges[(record.From+31*record.To)%recentSlots]
	if recent.edge != nil && recent.key == key {
		return recent.edge
	}
	from, to := all.at(key.fromMapping, record.From), all.at(key.toMapping, record.To)
	e := f.edges.at([2]*site{from, to})
	if e.from == nil {
		*e = edge{id: int32(len(f.edges.all) - 1), from: from, to: to}
	}
	recent.key, recent.edge = key, e
	return e
}

// blockOf gives the block from one edge to the next, or nil if it has not been seen.
func (f *flow) blockOf(in, out *edge) *block {
	recent := &f.recentBlocks[(31*uint32(in.id)+uint32(out.id))%recentSlots]
	if b := *recent; b == nil || b.start != in.to || b.end != out.from {
		*recent = f.blockAt[[2]*site{in.to, out.from}]
	}
	return *recent
}

func (f *flow) count(e *edge, record perfdata.Branch) {
	e.taken++
	f.records++
	e.cycles += record.Cycles()
	f.cycles += record.Cycles()
	if record.Mispredicted() {
		e.mispredicted++
		f.mispredicted++
	}
	if record.Mispredicted() || record.Predicted() {
		f.judged++
	}
	if e.recordedType == 0 {
		e.recordedType = record.Type()
	}
	f.targets.add(record.To)
}

// between gives the block that joins two records, or nil if none can.
func (f *flow) between(last, next *edge) *block {
	if last == nil || !f.complete {
		return nil
	}
	start, end := last.to, next.from
	if !end.within(start.place, longestBlock) {
		f.broken++
		return nil
	}
	b := f.blockOf(last, next)
	if b == nil {
		b = &block{start: start, end: end}
		f.blockAt[[2]*site{start, end}] = b
		f.blocks = append(f.blocks, b)
	}
	b.count++
	f.joined++
	return b
}

// weigh shares out the time that the sample at hand stands for.
//
// Samples that are taken by time already fall more often on slow code. Adding
// up their records' cycles would count that slowness twice, so each such sample
// is worth its period, however many cycles its records span.
func (f *flow) weigh(period uint64) {
	var cycles uint64
	for _, s := range f.steps {
		cycles += s.cycles
	}
	for _, s := range f.steps {
		time := float64(period) * float64(s.cycles)
		if f.byTime && cycles > 0 {
			time /= float64(cycles)
		} else if f.byTime {
			time = float64(period) / float64(len(f.steps))
		}
		s.block.time += time
		f.time += time
		if s.cycles > 0 {
			s.block.cycles += s.cycles
			s.block.timed++
		}
		if s.after != nil {
			s.after.timeAfterMiss += time
		}
	}
}

// histories calls visit for each unbroken run of records, oldest first, with its number from 1.
func (f *flow) histories(visit func(number int, run []*edge)) {
	var run []*edge
	number := 0
	for i, id := range f.history {
		if id != gap {
			run = append(run, f.edges.all[id])
		}
		if len(run) > 0 && (id == gap || i == len(f.history)-1) {
			number++
			visit(number, run)
			run = run[:0]
		}
	}
}
