package observed

import (
	"cmp"
	"slices"
	"sort"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
)

// standIn gives the thread whose doing a wait of Go's scheduler stands for, or nil. Goroutines move between threads.
// The monitor and idle threads wait for none, and the poller may take over a running one when any timer wakes it.
func (w *Wakers) standIn(life *Life, pause *Pause) *Life {
	if pause.Wait == nil || !w.RunsGo(life.Process) {
		return nil
	}
	isIdle := w.monitors[life] || pause.Wait.isIn("runtime.stopm")
	isAnyTimer := pause.TimedOut && pause.Wait.Call == "epoll_pwait" && pause.Wait.Leader == 0
	if !isIdle && !isAnyTimer {
		return nil
	}
	const spinning = 1e6 // how long a thread may look for more work
	var poller, busy *Life
	for _, other := range life.Process.Lives {
		if other == life || w.monitors[other] {
			continue
		}
		middle := (pause.Start + pause.Woken) / 2
		i := other.pauseBefore(middle)
		if i >= 0 && other.Pauses[i].Seen && other.Pauses[i].End > middle && other.Pauses[i].Wait.Call == "epoll_pwait" {
			poller = other
		}
		before := Window{max(pause.Start, pause.Woken-spinning), pause.Woken}
		isAlive := other.Start < before.Start && other.End > pause.Woken
		worked := isAlive && other.TimeIn(Blocked, before) < before.Duration()/2
		if worked && (isIdle || other.blocksWithin(pause.End, spinning)) {
			busy = other
		}
	}
	if busy == nil && isIdle {
		return poller
	}
	return busy
}

func (w *Wait) isIn(function string) bool {
	return slices.ContainsFunc(w.Stack, func(frame *stacks.Interned) bool { return frame.Function == function })
}

// blocksWithin reports whether a thread runs for less than some time between a moment and its next wait.
func (l *Life) blocksWithin(moment, time int64) bool {
	later := lists.First(l.Pauses[l.pauseBefore(moment)+1:], 16)
	next, found := lists.Find(later, func(p Pause) bool { return p.Wait != nil })
	return found && l.TimeIn(Running, Window{moment, next.Start}) < time
}

// leadsOf gives, in order, the sleeps of goroutines that the path takes whatever the threads of the process do.
// A goroutine other than main counts if the program ends with its sleep, or while yet another goroutine is at work.
func leadsOf(p *Process) (leads []lifePause) {
	for _, life := range p.Lives {
		for i, pause := range life.Pauses {
			if pause.Seen && pause.Merged == 0 && pause.Wait.Leader != 0 {
				leads = append(leads, lifePause{life, i})
			}
		}
	}
	slices.SortFunc(leads, func(a, b lifePause) int { return cmp.Compare(a.pause().Start, b.pause().Start) })
	if len(leads) == 0 || len(p.AtWorkInTheEnd()) > 1 || p.Exited && leads[len(leads)-1].pause().End > p.End-dying {
		return leads
	}
	return slices.DeleteFunc(leads, func(lead lifePause) bool { return lead.pause().Wait.Leader != MainGoroutine })
}

// leadBefore gives the last of those that starts before a time.
func (w *Wakers) leadBefore(p *Process, time int64) (lead lifePause, found bool) {
	leads := w.leads[p]
	after := sort.Search(len(leads), func(i int) bool { return leads[i].pause().Start >= time })
	if after == 0 {
		return lead, false
	}
	return leads[after-1], true
}
