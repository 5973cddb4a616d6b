package observed

import (
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// diesAfter reports whether the thread did nothing after a wait but exit, as when its process is ended.
func (l *Life) diesAfter(index int) bool {
	const mostPauses = 4
	if !l.Exited || len(l.Pauses)-index > mostPauses || l.Pauses[index].TimedOut {
		return false
	}
	return l.TimeIn(Running, Window{l.Pauses[index].End, l.End}) < handover
}

// diesAtOnceAfter reports whether the thread ran too briefly after a wait to have ended the process itself.
func (l *Life) diesAtOnceAfter(pause *Pause) bool {
	const atOnce = 25e3
	return l.Exited && l.TimeIn(Running, Window{pause.End, l.End}) < atOnce
}

// AtWorkInTheEnd gives the threads that the end of the process did not find in a wait.
func (p *Process) AtWorkInTheEnd() []*Life {
	return lists.Filter(p.Lives, func(l *Life) bool { return p.Exited && l.End > p.End-dying && l.deathbed() == nil })
}

// deathbed gives the wait from which the thread woke only to exit, or nil.
func (l *Life) deathbed() *Pause {
	var found *Pause
	for i := len(l.Pauses) - 1; i >= 0 && l.diesAfter(i); i-- {
		if l.Pauses[i].Wait != nil && (found == nil || l.Pauses[i].Seen && !found.Seen) {
			found = &l.Pauses[i]
		}
	}
	return found
}

// killer finds the thread that has ended the process: one that was at work, or else the first to wake.
func (l *Life) killer(pause *Pause) *Life {
	var first *Life
	earliest := pause.End
	// Its killer may lose the CPU to a thread that dies at once, and so exit after it.
	diesAtOnce := l.diesAtOnceAfter(pause)
	for _, other := range l.Process.Lives {
		if other == l || !other.Exited || other.End < max(pause.Start, pause.Woken-teardown) {
			continue
		}
		since := other.Start
		if bed := other.deathbed(); bed != nil {
			since = bed.End
		} else if other.End > l.End && !diesAtOnce || other.TimeIn(Running, Window{pause.End, other.End}) > timingError {
			continue // it worked on, so it was killed in its turn
		}
		if since < earliest && other.runBefore(pause.Woken).End > pause.Start {
			first, earliest = other, since
		}
	}
	return first
}

// killedAsItWoke reports whether the thread ended the process just as a timer may have woken another.
func (l *Life) killedAsItWoke(other *Life) bool {
	if len(other.Pauses) == 0 || !l.Exited || l.TimeIn(Blocked, Window{l.End - dying, l.End}) > 0 {
		return false
	}
	pause := other.Pauses[len(other.Pauses)-1]
	return pause.TimedOut && l.End <= pause.End && other.End-l.End < handover
}

// signaller gives the ancestor that has ended a thread's last wait of its sort, and so its process, or nil.
// That one ran at the moment, and soon ended or waited itself. It has sent a signal, or closed a pipe.
func (l *Life) signaller(index int) *Life {
	pause := &l.Pauses[index]
	if !l.Process.Exited {
		return nil
	}
	const mostPauses = 1000 // that it takes to shut down
	later := l.Pauses[index+1:]
	if len(later) > mostPauses || slices.ContainsFunc(later, func(p Pause) bool { return p.Seen && p.Wait == pause.Wait }) {
		return nil
	}
	var nearest *Life
	least := int64(teardown)
	for ancestor := l.Process.Parent; ancestor != nil; ancestor = ancestor.Parent {
		for _, other := range ancestor.Lives {
			ran := other.runBefore(min(pause.Woken+timingError, pause.End))
			early := max(0, pause.Woken-ran.End)
			mayBeEarly := !pause.Timed && early < 5*handover || other.Exited && ran.End == other.End
			stops := other.TimeIn(Running, Window{pause.Woken, pause.Woken + 2*dying}) < dying
			if ran.End > pause.Start && (early < handover || mayBeEarly) && stops && early < least {
				nearest, least = other, early
			}
		}
	}
	return nearest
}

// wasStoppedFor reports whether a thread ended at its first chance once another began to wait for its end. The waiter
// has then most likely stopped it, by a signal or a flag. If not, the waiter's own work has taken nearly as long.
func (l *Life) wasStoppedFor(waiter *Life, pause *Pause) bool {
	const fewestRepeats, longer = 3, 4
	awaitsEnd := pause.Wait.Kind == rundir.WaitChild || pause.Wait.Owner == l || pause.Wait.Call == "" ||
		slices.Contains(signalCalls(), pause.Wait.Call)
	left := Window{pause.Start, l.End}
	// The end of a process wakes all its threads, whatever they wait for.
	if waiter.Process == l.Process && pause.Wait.Owner != l && waiter.diesAtOnceAfter(pause) {
		return false
	}
	if !awaitsEnd || !l.Exited || l.End > pause.End || pause.Start-l.Start < longer*(pause.End-pause.Start) {
		return false
	}
	// It may finish one sleep of its loop.
	if i := l.pauseBefore(pause.Start); i >= 0 && l.Pauses[i].TimedOut && l.Pauses[i].End > pause.Start {
		same := func(p Pause) bool { return p.Wait == l.Pauses[i].Wait }
		if len(lists.Filter(l.Pauses[max(0, i-16):i], same)) >= fewestRepeats {
			left.Start = l.Pauses[i].End
		}
	}
	return left.Duration()-l.TimeIn(Runnable, left) < dying
}

func apart(a, b int64) int64 { return max(a-b, b-a) }
