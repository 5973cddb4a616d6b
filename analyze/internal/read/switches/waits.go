package switches

import (
	"encoding/binary"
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
	// expired is the wait of which this is the form that has timed out.
	expired *observed.Wait
}

// addStack takes a sample during a wait, or with ahead one that the kernel took just before it.
func (b *builder) addStack(s *observed.Sample, ahead bool) {
	t := b.threads[int32(s.Task.TID)]
	if t == nil || t.off == ahead {
		return
	}
	b.key = b.key[:0]
	for _, frame := range s.Stack {
		b.key = binary.LittleEndian.AppendUint32(b.key, uint32(frame.ID))
	}
	if t.stack = b.stacks[string(b.key)]; t.stack == nil {
		t.stack = slices.Clone(s.Stack)
		b.stacks[string(b.key)] = t.stack
	}
}

// describe gives a pause that has ended the wait that was seen in it.
func (b *builder) describe(t *thread, pause *observed.Pause) {
	seen := t.sighted
	if seen == nil && t.stack != nil {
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
	// Go's poller has the stack of a goroutine that sleeps, and that is not the one that a socket wakes.
	if seen.Kind != rundir.WaitSleep && pause.End < due-timerHead && isGoSleep(t.stack) {
		t.stack = nil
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

func isGoSleep(stack []*stacks.Interned) bool {
	return len(stack) > 1 && stack[len(stack)-2].Function == "time.Sleep"
}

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

// markTimeouts makes a sleep of each wait that its own timer ended. That is how Go, Java and event loops sleep.
func (b *builder) markTimeouts(t *thread) {
	for _, d := range t.dues {
		pause := &t.Pauses[d.pause]
		if pause.Unfinished || pause.Woken < d.time-timerHead {
			continue
		}
		// Without a reading of the delay, the timer tells the wake-up. The kernel may let it run a thousandth late.
		if late := d.time + timerHead + (d.time-pause.Start)/1000; !pause.Timed && late > pause.Start {
			pause.Woken = min(pause.Woken, late)
		}
		key := waitKey{expired: pause.Wait}
		if b.waits[key] == nil {
			sleep := observed.Wait{Kind: rundir.WaitSleep, Call: pause.Wait.Call, Stack: pause.Wait.Stack}
			if pause.Wait.Kind != rundir.WaitLock && pause.Wait.Kind != rundir.WaitOther && !isGoSleep(sleep.Stack) {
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
	for i := range pauses {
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
