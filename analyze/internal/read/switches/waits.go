package switches

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
)

// waitKey is all that a Wait holds, in a form that can be compared.
type waitKey struct {
	kind, call, object, local, peers string
	stack                            **stacks.Interned // its first element, as each stack is kept once
	owner                            *observed.Life
	shared                           bool
	// source is the wait of which this is the form that has timed out, or that with a goroutine's stack.
	source *observed.Wait
	leader observed.Leader
}

// addStack takes a sample during a wait, or with ahead one that the kernel took just before it.
func (b *builder) addStack(s *observed.Sample, ahead bool) {
	t := b.threads[int32(s.Task.TID)]
	if t == nil || t.off == ahead {
		return
	}
	b.key = stacks.AppendKey(b.key[:0], s.Stack)
	stack := b.stacks[string(b.key)]
	if stack == nil {
		stack = slices.Clone(s.Stack)
		b.stacks[string(b.key)] = stack
	}
	line := t.sighted
	if line == nil || s.Time <= line.Time || s.Time-line.Time > int64(len(line.Wait.Goroutines)) {
		t.stack = stack
	} else if len(stack) > 0 {
		t.parked = append(t.parked, goroutine{line.Wait.Goroutines[s.Time-line.Time-1], len(t.Pauses) - 1, stack})
	}
}

// describe gives a pause that has ended the wait that was seen in it.
func (b *builder) describe(t *thread, pause *observed.Pause) {
	var seen *rundir.Wait
	if t.sighted != nil {
		seen = t.sighted.Wait
	} else if t.stack != nil {
		seen = &rundir.Wait{Kind: kindIn(t.stack)}
	}
	if seen == nil || seen.Kind == "" {
		return
	}
	due := seen.Deadline
	if due == 0 && seen.Timeout > 0 {
		due = pause.Start + seen.Timeout
	}
	if due > 0 {
		t.dues = append(t.dues, timer{len(t.Pauses) - 1, due})
	}
	key := waitKey{kind: seen.Kind, call: seen.Call, object: seen.Object, local: seen.Local, shared: seen.Shared}
	var peers []*observed.Process
	for _, pid := range seen.Peers {
		if peer := b.processes[pid]; peer != nil {
			peers = append(peers, peer)
			key.peers += fmt.Sprint(pid, "@", peer.Start, " ")
		}
	}
	if t.stack != nil {
		key.stack = &t.stack[0]
	}
	if owner := b.threads[seen.Owner]; owner != nil && owner != t && owner.Process == t.Process {
		key.owner = owner.Life
	}
	if b.waits[key] == nil {
		b.waits[key] = &observed.Wait{
			Kind: seen.Kind, Call: seen.Call, Object: seen.Object, Local: seen.Local, Shared: seen.Shared,
			Stack: t.stack, Peers: peers, Owner: key.owner,
		}
	}
	pause.Wait, pause.Seen = b.waits[key], true
}

// timerHead is how long before a thread leaves its CPU its timer may start, in nanoseconds.
const timerHead = 100e3

// kindIn goes by the kernel's frames, in a sample that perf took at a switch.
func kindIn(stack []*stacks.Interned) string {
	kinds := [][2]string{
		{"nanosleep", rundir.WaitSleep}, {"futex", rundir.WaitLock}, {"pipe_", rundir.WaitPipe},
		{"sock_", rundir.WaitSocket}, {"_accept", rundir.WaitSocket}, {"sys_recv", rundir.WaitSocket},
		{"do_wait", rundir.WaitChild}, {"kernel_clone", rundir.WaitChild}, {"mm_fault", rundir.WaitPageFault},
		{"tty_", rundir.WaitDevice}, {"fsync", rundir.WaitFile}, {"io_schedule", rundir.WaitFile},
	}
	for _, frame := range stack {
		for _, kind := range kinds {
			if frame.Kind == stacks.Kernel && strings.Contains(frame.Function, kind[0]) {
				return kind[1]
			}
		}
	}
	return rundir.WaitOther
}

func (d timer) hasEnded(pause *observed.Pause) bool {
	const earliest = 500e3 // that a wake-up is measured before its time
	return !pause.Unfinished && pause.End >= d.time-timerHead && pause.Woken >= d.time-earliest
}

// completeWaits settles what only later records tell of the pauses that have ended.
func (b *builder) completeWaits() {
	background := b.backgroundGoroutines()
	for _, t := range b.all {
		b.nameGoroutines(t, background)
		b.markTimeouts(t)
		lendWaits(t.ended(), b.unseen)
	}
}

// markTimeouts makes a sleep of each wait that its own timer ended. That is how Go, Java and event loops sleep.
func (b *builder) markTimeouts(t *thread) {
	for _, d := range t.dues {
		pause := &t.Pauses[d.pause]
		if !d.hasEnded(pause) {
			continue
		}
		// Without a reading of the delay, the timer tells the wake-up. The kernel may let it run a thousandth late.
		if late := d.time + timerHead + (d.time-pause.Start)/1000; !pause.Timed && late > pause.Start {
			pause.Woken = min(pause.Woken, late)
		}
		key := waitKey{source: pause.Wait}
		if b.waits[key] == nil {
			sleep := observed.Wait{Kind: rundir.WaitSleep, Call: pause.Wait.Call, Stack: pause.Wait.Stack}
			if pause.Wait.Kind != rundir.WaitLock && pause.Wait.Kind != rundir.WaitOther {
				sleep.Object = pause.Wait.Object
			}
			b.waits[key] = &sleep
		}
		pause.Wait, pause.TimedOut = b.waits[key], true
	}
	t.dues = nil
}

// lendWaits gives each brief wait that was not seen the Wait of the nearest brief one that
// was. The watcher's ticks sample such waits, so this is right on average if there are many.
func lendWaits(pauses []observed.Pause, unseen *observed.Wait) {
	const brief, reach, fewest = 2e6, 200e6, 3
	isBrief := func(p *observed.Pause) bool { return p.Wait != nil && p.Woken-p.Start < brief && !p.Unfinished }
	var lenders []*observed.Pause
	for i := range pauses {
		if pauses[i].Seen && isBrief(&pauses[i]) {
			lenders = append(lenders, &pauses[i])
		}
	}
	if len(lenders) < fewest {
		return
	}
	for i := range len(pauses) - 1 { // the last may be cut short by the end of the process
		p := &pauses[i]
		for len(lenders) > 1 && lenders[1].Start-p.Start < p.Start-lenders[0].Start {
			lenders = lenders[1:]
		}
		nearest := lenders[0]
		if p.Wait == unseen && isBrief(p) && max(nearest.Start-p.Start, p.Start-nearest.Start) < reach {
			p.Wait, p.TimedOut = nearest.Wait, nearest.TimedOut
		}
	}
}
