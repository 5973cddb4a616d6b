package perfdata

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// These bound the blocks and the records that wait for their turn, in a file that marks no rounds.
const (
	maxWaiting = (128 << 20) / blockSize
	maxQueue   = 1 << 20
)

// decoder puts records in order of time and acts on them. Each CPU has a ring
// of its own and the recorder empties them in rounds, so at the end of a round
// nothing can still come that is older than the newest of the round before.
type decoder struct {
	*Recording
	visit  func(*Sample)
	blocks blocks

	queue           []waiting
	order, scratch  []turn
	spare           []waiting
	newest, settled uint64

	sample   Sample
	deferred map[uint64][]byte // user chains that came after their samples, by cookie
	counts   map[uint64]uint64 // the last reading of each counter, by id
	// The kernel tells of a full ring, and newer recorders sum the same losses up again at the end.
	lostInRing, lostSummed, lostInCPU uint64
}

type waiting struct {
	record
	event *Event
	time  uint64
}

// turn is what is sorted: it is small and holds no pointer.
type turn struct {
	time  uint64
	index int
}

func (d *decoder) run(ctx context.Context) error {
	err := d.readAll(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	d.flush(math.MaxUint64)
	d.Lost = max(d.lostInRing, d.lostSummed) + d.lostInCPU
	if d.Cut == nil && !errors.Is(err, io.EOF) {
		d.Cut = err
	}
	if len(d.Events) == 0 {
		return errors.New("it ends before it names an event")
	}
	return nil
}

// readAll ends in io.EOF if all is well.
func (d *decoder) readAll(ctx context.Context) error {
	records := io.NewSectionReader(d.source, int64(d.data.offset), int64(d.data.size))
	plain := &splitter{source: records, blocks: &d.blocks}
	packed := &chunks{next: func() ([]byte, error) { return d.readToChunk(ctx, plain) }}
	var err error
	if packed.rest, err = packed.next(); err != nil {
		return err
	}
	unpacked, err := packed.unpacked()
	if err != nil {
		return err
	}
	defer unpacked.Close()
	if _, err = d.readToChunk(ctx, &splitter{source: unpacked, blocks: &d.blocks}); err == nil {
		err = errors.New("a compressed record holds another")
	}
	return fmt.Errorf("among the compressed records: %w", err)
}

// readToChunk handles records up to the next compressed one, and gives its bytes.
func (d *decoder) readToChunk(ctx context.Context, from *splitter) ([]byte, error) {
	for count := 0; count%4096 != 0 || ctx.Err() == nil; count++ {
		r, err := from.next()
		if err != nil {
			return nil, err
		}
		c := cursor{data: r.body}
		switch r.kind {
		case recordCompressed:
			return r.body, nil
		case recordCompressed2:
			return c.take(c.u64()), nil
		case recordTracingData:
			err = from.skip(uint64(c.u32()))
		case recordTrace:
			size := c.u64()
			d.TraceBytes += size
			err = from.skip(size)
		case recordRound:
			d.flush(d.settled)
			d.settled = d.newest
		case recordSample, recordMmap, recordMmap2, recordComm, recordFork, recordLateChain:
			d.enqueue(r)
		case recordExit, recordSwitch, recordCPUSwitch:
			if d.OnChange != nil {
				d.enqueue(r)
			}
		default:
			d.note(r)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

const (
	updateName   = 2
	miscFiltered = 1 << 15 // dropped by the user's own filter
)

// note takes the records whose order does not matter.
func (d *decoder) note(r record) {
	c := cursor{data: r.body}
	switch r.kind {
	case recordThrottle:
		d.Throttled++
	case recordLost:
		d.lostInRing += wordAt(r.body, 8)
	case recordLostSamples:
		switch event := d.eventOf(r.kind, r.body); {
		case r.misc&miscFiltered != 0:
		case event != nil && event.timeOf(r.kind, r.body) != 0:
			d.lostInCPU += c.u64()
		default:
			d.lostSummed += c.u64()
		}
	case recordAttr:
		attr := c.take(max(smallestAttr, wordAt(r.body, 0)>>32))
		if c.short || len(d.Events) == maxEvents {
			d.Unreadable++
			return
		}
		d.addEvent(attr, c.data)
	case recordFeature:
		feature := c.u64()
		d.addFeature(feature, c.data)
	case recordBuildID:
		d.addBuildID(r.misc, r.body)
	case recordEventUpdate:
		if kind, event := c.u64(), d.byID[c.u64()]; kind == updateName && event != nil && beforeNUL(c.data) != "" {
			event.Name = beforeNUL(c.data)
		}
	}
}

func (d *decoder) enqueue(r record) {
	w := waiting{record: r, event: d.eventOf(r.kind, r.body)}
	if w.event != nil {
		w.time = w.event.timeOf(r.kind, r.body)
	}
	if r.kind == recordLateChain {
		c := cursor{data: r.body}
		cookie := c.u64()
		d.deferred[cookie] = slices.Clone(c.words(c.u64(), 1))
	}
	if w.time == 0 || w.time == math.MaxUint64 {
		d.apply(&w)
		return
	}
	r.block.users++
	d.queue = append(d.queue, w)
	d.newest = max(d.newest, w.time)
	if d.blocks.busy > maxWaiting || len(d.queue) > maxQueue {
		d.flush(d.queue[len(d.queue)/2].time)
		if d.blocks.busy > maxWaiting*7/8 || len(d.queue) > maxQueue*7/8 {
			d.flush(math.MaxUint64)
		}
	}
}

// flush acts on the records up to that time.
func (d *decoder) flush(limit uint64) {
	d.order, d.spare = d.order[:0], d.spare[:0]
	for i := range d.queue {
		if w := &d.queue[i]; w.time <= limit {
			d.order = append(d.order, turn{w.time, i})
		} else {
			d.spare = append(d.spare, *w)
		}
	}
	d.scratch = slices.Grow(d.scratch[:0], len(d.order))
	sortTurns(d.order, d.scratch)
	for _, next := range d.order {
		w := &d.queue[next.index]
		d.apply(w)
		d.blocks.put(w.block)
	}
	d.queue, d.spare = d.spare, d.queue
}

// sortTurns is a merge sort. Each ring's records come in order, so it has little to merge, and takes
// a third of the time of package slices. The scratch must have room for the turns.
func sortTurns(turns, scratch []turn) {
	half := len(turns) / 2
	if half == 0 {
		return
	}
	sortTurns(turns[:half], scratch)
	sortTurns(turns[half:], scratch)
	if turns[half-1].time <= turns[half].time {
		return
	}
	left, right := append(scratch, turns[:half]...), turns[half:]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && right[0].time < left[0].time {
			turns[i], right = right[0], right[1:]
		} else {
			turns[i], left = left[0], left[1:]
		}
	}
}

func (d *decoder) apply(w *waiting) {
	c := cursor{data: w.body}
	switch w.kind {
	case recordSample:
		d.deliver(w, &c)
	case recordLateChain: // it is newer than all its samples
		delete(d.deferred, c.u64())
	default:
		c.short = !d.machine.Apply(w.kind, w.misc, w.body)
		if d.OnChange != nil {
			d.tell(w)
		}
	}
	if c.short {
		d.Unreadable++
	}
}
