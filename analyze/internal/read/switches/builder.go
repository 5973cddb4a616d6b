package switches

import (
	"bufio"
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
)

// builder takes records and lines in order of time.
type builder struct {
	Reading
	threads   map[int32]*thread // the latest with each id
	all       []*thread
	processes map[int32]*observed.Process
	// pauses counts those that are kept, and room is the count at which they are next merged.
	pauses, room int

	lines *bufio.Scanner // nil once they have ended
	next  rundir.WallLine
	ended bool // the last line has told the end

	waits  map[waitKey]*observed.Wait
	stacks map[string][]*stacks.Interned
	unseen *observed.Wait
	key    []byte
}

// thread is a life that is being built.
type thread struct {
	*observed.Life
	// known says that a record has told its state, and off that its last pause has not ended.
	known, off bool
	// sighted is the line of the wait that it is in, and stack the stack of that.
	sighted *rundir.WallLine
	stack   []*stacks.Interned
	dues    []timer
	// parked are the goroutines for which its pauses may be, in order.
	parked []goroutine

	// delay is the last reading of its run delay, which covers the pauses before the index settled.
	delay    int64
	hasDelay bool
	settled  int
	// charged is the last reading of its CPU time, taken in the pause that began at chargedAt.
	charged, chargedAt int64
}

// timer says when a pause would have timed out.
type timer struct {
	pause int
	time  int64
}

func newBuilder() *builder {
	return &builder{
		Reading: Reading{Schedule: &observed.Schedule{}}, room: roomyPauses,
		threads: map[int32]*thread{}, processes: map[int32]*observed.Process{},
		waits: map[waitKey]*observed.Wait{}, stacks: map[string][]*stacks.Interned{}, unseen: &observed.Wait{},
	}
}

// advance moves the end of the schedule. Time never goes back, whatever a damaged record says.
func (b *builder) advance(time int64) int64 {
	const latest = 1 << 62
	if time > 0 && time < latest && !b.ended {
		b.Start = cmp.Or(b.Start, time)
		b.End = max(b.End, time)
	}
	return b.End
}

// threadOf finds a thread, or adds one that is older than the recording.
func (b *builder) threadOf(pid, tid int32) *thread {
	if t := b.threads[tid]; t != nil && t.Process.PID == int(pid) {
		return t
	}
	if b.processes[pid] == nil {
		b.addProcess(pid, nil, 0)
		if pid != tid {
			b.addThread(pid, pid, 0)
		}
	}
	return b.addThread(pid, tid, 0)
}

func (b *builder) addProcess(pid int32, parent *observed.Process, now int64) {
	p := &observed.Process{PID: int(pid), Start: now, Programs: []*observed.Program{{}}}
	if parent != nil {
		p.Parent, p.Programs[0] = parent, parent.Programs[len(parent.Programs)-1]
		parent.Children = append(parent.Children, p)
	}
	b.processes[pid] = p
	b.Processes = append(b.Processes, p)
}

func (b *builder) addThread(pid, tid int32, now int64) *thread {
	t := &thread{Life: &observed.Life{Process: b.processes[pid], TID: int(tid), Start: now}}
	t.Process.Lives = append(t.Process.Lives, t.Life)
	b.threads[tid] = t
	b.all = append(b.all, t)
	b.Lives = append(b.Lives, t.Life)
	return t
}

func (b *builder) change(c perfdata.Change) {
	b.catchUp(int64(c.Time))
	if b.pauses >= b.room {
		b.makeRoom()
	}
	b.Full = b.Full || b.pauses >= mostPauses
	if b.pauses >= mostPauses || b.ended {
		return
	}
	now := b.advance(int64(c.Time))
	if c.Kind == perfdata.Forked && c.Time != 0 {
		b.fork(c, now)
		return
	}
	t := b.threadOf(c.Thread.PID, c.Thread.TID)
	if t.Name == "" || c.Kind == perfdata.Renamed {
		t.Name = c.Thread.Name
	}
	switch c.Kind {
	case perfdata.Executed:
		b.exec(t, c.Thread.Name, now)
	case perfdata.Exited:
		b.resume(t, now)
		if !t.Exited {
			t.End, t.Exited, t.known = now, true, true
		}
	case perfdata.SwitchedIn, perfdata.Blocked, perfdata.Preempted:
		b.Switches++
		b.SystemWide = b.SystemWide || c.SystemWide
		if !t.Exited { // a recording of whole CPUs goes on after the exit
			b.switched(t, c.Kind, now)
		}
	case perfdata.Forked, perfdata.Renamed:
	}
}

func (b *builder) fork(c perfdata.Change, now int64) {
	creator := b.threadOf(c.Parent.PID, c.Parent.TID)
	if c.Thread.PID == c.Thread.TID || b.processes[c.Thread.PID] == nil {
		b.addProcess(c.Thread.PID, creator.Process, now)
	}
	t := b.addThread(c.Thread.PID, c.Thread.TID, now)
	t.Name, t.Creator, t.hasDelay = c.Thread.Name, creator.Life, true
	b.pause(t, now, nil)
}

func (b *builder) exec(t *thread, name string, now int64) {
	// A thread that execs takes over the id of the main thread, which has exited by then.
	if t.Exited {
		for _, other := range t.Process.Lives {
			if !other.Exited && b.threads[int32(other.TID)].Life == other {
				b.threads[int32(t.TID)] = b.threads[int32(other.TID)]
			}
		}
		t = b.threads[int32(t.TID)]
	}
	p, program := t.Process, &observed.Program{Start: now, Name: name}
	if len(p.Programs) == 1 && p.Parent == nil && !t.known { // the exec that starts the recording
		p.Programs = nil
	}
	p.Programs = append(p.Programs, program)
	t.Name, t.known = name, true
}

func (b *builder) switched(t *thread, kind perfdata.ChangeKind, now int64) {
	if kind == perfdata.SwitchedIn && !t.known {
		b.pause(t, b.Start, b.unseen)
	}
	b.resume(t, now) // where a switch in was lost, the thread counts as paused up to here
	switch kind {
	case perfdata.Blocked:
		b.pause(t, now, b.unseen)
	case perfdata.Preempted:
		t.stack = nil
		b.pause(t, now, nil)
	default:
	}
}

func (b *builder) pause(t *thread, now int64, wait *observed.Wait) {
	t.known, t.off = true, true
	t.Pauses = append(t.Pauses, observed.Pause{Start: now, Woken: now, Wait: wait})
	b.pauses++
}

// resume ends the pause that a thread is in.
func (b *builder) resume(t *thread, now int64) {
	if !t.off {
		return
	}
	pause := &t.Pauses[len(t.Pauses)-1]
	pause.End = now
	if pause.Wait != nil {
		pause.Woken = now
		b.describe(t, pause)
	}
	t.off, t.sighted, t.stack = false, nil, nil
}

func (b *builder) finish() {
	b.catchUp(1<<63 - 1)
	for _, t := range b.all {
		t.Start = max(t.Start, b.Start)
		if b.SystemWide && !t.known && !t.Exited { // perf lists every thread of the host
			t.End = t.Start
		} else if !t.Exited {
			t.End = b.End
		}
		if t.off {
			b.resume(t, b.End)
			t.Pauses[len(t.Pauses)-1].Unfinished = true
		}
	}
	for _, p := range b.Processes {
		p.Start = max(p.Start, b.Start)
		p.Exited = !slices.ContainsFunc(p.Lives, func(l *observed.Life) bool { return !l.Exited })
		p.Programs[0].Name = cmp.Or(p.Programs[0].Name, p.Lives[0].Name)
		for _, life := range p.Lives {
			p.End = max(p.End, life.End)
		}
	}
	b.completeWaits()
}
