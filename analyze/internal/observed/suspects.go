package observed

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/rundir"
)

// suspect is a thread that may have ended a wait. Only the ratios of the weights mean anything.
type suspect struct {
	life   *Life
	weight float64
}

// likeliest gives the suspect that stands out, or nil.
func (w *Wakers) likeliest(life *Life, pause *Pause, dying bool) *Life {
	const margin, unusual = 1.5, 0.02
	suspects := w.suspects(life, pause, dying)
	var habit map[*Life]float64
	if len(suspects) > 1 {
		habit = w.habitOf(life, pause.Wait)
	}
	var first, second suspect
	for _, s := range suspects {
		s.weight *= habit[s.life] + unusual
		if s.weight > first.weight {
			first, second = s, first
		} else if s.weight > second.weight {
			second = s
		}
	}
	switch {
	case first.weight >= margin*second.weight:
		return first.life
	// A shell holds the pipes of its child, and wakes when that ends.
	case first.life.Process.Parent == second.life.Process && second.life.awaitsChildAt(pause):
		return first.life
	case second.life.Process.Parent == first.life.Process && first.life.awaitsChildAt(pause):
		return second.life
	}
	// Threads that have only just woken are links of one chain, as in a pool, and either leads to its start.
	a, b := first.life.wokeJustBefore(pause), second.life.wokeJustBefore(pause)
	switch {
	case a == nil || b == nil || a.TimedOut && b.TimedOut: // two timers start two chains
		return nil
	case b.TimedOut || !a.TimedOut && a.End <= b.End:
		return first.life
	}
	return second.life
}

// wokeJustBefore gives the wait from which the thread came just before another's wake-up, or nil.
func (l *Life) wokeJustBefore(pause *Pause) *Pause {
	moment := min(pause.Woken+timingError, pause.End)
	for i := l.pauseBefore(moment); i >= 0 && pause.Woken-l.Pauses[i].End < 5*handover; i-- {
		if l.Pauses[i].Wait != nil && l.Pauses[i].End < moment {
			return &l.Pauses[i]
		}
	}
	return nil
}

// awaitsChildAt reports whether the thread waited for a child until about the end of another's pause.
func (l *Life) awaitsChildAt(pause *Pause) bool {
	const mostPauses = 8
	before := l.Pauses[:l.pauseBefore(pause.Woken)+1]
	return slices.ContainsFunc(before[max(0, len(before)-mostPauses):], func(p Pause) bool {
		return p.Wait != nil && p.Wait.Kind == rundir.WaitChild && p.End > pause.Start
	})
}

// suspects leaves out, for a thread that is dying, those that the end of the process has woken with it.
func (w *Wakers) suspects(life *Life, pause *Pause, dying bool) []suspect {
	var found []suspect
	for _, other := range w.alive[w.partAt(pause.Woken)] {
		if other == life {
			continue
		}
		weight := w.tie(life, pause, other)
		if weight == 0 || dying && other.Process == life.Process && other.wokeToDieBy(pause.End) {
			continue
		}
		// That a thread was running says little if it always is.
		if weight *= timing(pause, other); weight > 0 {
			found = append(found, suspect{other, weight / w.dutyOf(other)})
		}
	}
	return found
}

func (l *Life) wokeToDieBy(time int64) bool {
	bed := l.deathbed()
	return bed != nil && bed.End <= time
}

// tie weighs how closely a thread is bound to the object of a wait. It is 0 for one that cannot end it.
func (w *Wakers) tie(life *Life, pause *Pause, other *Life) float64 {
	wait, sameProcess := pause.Wait, other.Process == life.Process
	switch wait.Kind {
	case rundir.WaitLock:
		switch {
		case other == wait.Owner && other.Exited && other.End <= pause.End && other.End > pause.Woken-teardown:
			return 1000 // a join
		case other == wait.Owner:
			return 30
		case w.users[objectUser{objectOf(life, wait), other}] || slices.Contains(wait.Peers, other.Process):
			return 20
		case sameProcess && w.monitors[other]:
			return 0.01
		case sameProcess && w.heartbeats[other]:
			return 0.1
		case sameProcess && other.keepsMutexFrom(life, pause):
			return 20
		case sameProcess:
			return 1
		case wait.Shared && pause.Timed && other.handsOver(pause):
			return 0.1
		}
	case rundir.WaitPipe, rundir.WaitSocket:
		if slices.Contains(wait.Peers, other.Process) || w.isConnected(wait, other.Process) {
			return 1
		}
		// A descriptor is handed down to processes that start later.
		for ancestor := other.Process.Parent; ancestor != nil && !sameProcess; ancestor = ancestor.Parent {
			if slices.Contains(wait.Peers, ancestor) {
				return 0.1
			}
		}
	case "": // too brief to be seen
		// Among the processes of a build, one may fit a single wait by chance.
		if other.alternatesWith(pause) && (sameProcess || slices.ContainsFunc(life.beside(pause), other.alternatesWith)) {
			return 1
		}
	case rundir.WaitOther:
		if sameProcess && strings.Contains(wait.Object, "eventfd") {
			return 1
		}
	}
	return 0
}

// keepsMutexFrom reports whether a thread lost its CPU to a waiter that then blocked at once on something else.
// So it goes when a condition variable is signalled: the waiter needs the mutex that the signaller still holds.
func (l *Life) keepsMutexFrom(waiter *Life, pause *Pause) bool {
	after := waiter.pauseBefore(pause.Start) + 2
	if after >= len(waiter.Pauses) {
		return false
	}
	next := waiter.Pauses[after]
	if next.Wait == nil || next.Start-pause.End > timingError {
		return false
	}
	if next.Seen && (next.Wait.Kind != rundir.WaitLock || objectOf(waiter, next.Wait) == objectOf(waiter, pause.Wait)) {
		return false
	}
	i := l.pauseBefore(pause.End)
	if i < 0 {
		return false
	}
	// It has to run again to release the mutex.
	off := l.Pauses[i]
	return off.Wait == nil && off.Start > pause.Start && off.End > next.Start && off.End < next.End
}

// alternatesWith reports whether a thread ran just for the length of another's brief wait, as in a ping-pong.
func (l *Life) alternatesWith(pause *Pause) bool {
	i := l.pauseBefore(l.runBefore(pause.End).End)
	if pause.End-pause.Start > handover || i < 0 || i+1 == len(l.Pauses) {
		return false
	}
	// A thread that only computes gets the CPU for just as long, whatever the wait is for.
	const nearby = 16
	if !slices.ContainsFunc(l.Pauses[max(0, i-nearby):i+2], func(p Pause) bool { return p.Wait != nil }) {
		return false
	}
	return apart(l.Pauses[i].End, pause.Start) < timingError && apart(l.Pauses[i+1].Start, pause.End) < timingError
}

// beside gives the pauses before and after one.
func (l *Life) beside(pause *Pause) (neighbours []*Pause) {
	before := l.pauseBefore(pause.Start)
	for _, i := range []int{before, before + 2} {
		if i >= 0 && i < len(l.Pauses) {
			neighbours = append(neighbours, &l.Pauses[i])
		}
	}
	return neighbours
}

// timing weighs how well a thread's time on the CPU fits the wake-up.
func timing(pause *Pause, other *Life) float64 {
	ran := other.runBefore(min(pause.Woken+timingError, pause.End))
	exited := other.Exited && ran.End == other.End
	if ran.Duration() == 0 || ran.End <= pause.Start && (!exited || ran.End < pause.Start-teardown) {
		return 0
	}
	early := float64(max(0, pause.Woken-ran.End))
	var weight float64
	switch {
	case exited && early < teardown:
		weight = 1 / (1 + early/(5*handover))
	case !pause.Timed: // the thread may have waited long for a CPU
		weight = 1 / (1 + early/handover)
	case early > teardown:
		return 0
	default:
		weight = 1 / (1 + early*early/(timingError*timingError))
	}
	if other.handsOver(pause) {
		weight *= 8
	}
	if woke := other.wokeJustBefore(pause); woke != nil && woke.End > pause.Woken {
		weight /= 40 // more likely it was woken along with the waiter
	}
	return weight
}

// handsOver reports whether a thread woke just before the wake-up of another, or blocked or ended just after it.
func (l *Life) handsOver(pause *Pause) bool {
	ran := l.runBefore(min(pause.Woken+timingError, pause.End))
	i := l.pauseBefore(ran.End)
	if i >= 0 && l.Pauses[i].Wait != nil && pause.Woken-l.Pauses[i].End < handover {
		return true
	}
	if i+1 == len(l.Pauses) {
		return l.Exited && l.End-pause.Woken < handover
	}
	next := l.Pauses[i+1]
	return next.Wait != nil && apart(next.Start, pause.Woken) < handover
}

// dutyOf is the share of its life for which a thread ran, within bounds.
func (w *Wakers) dutyOf(life *Life) float64 {
	const least, most = 0.05, 0.5 // of two busy threads, that with less of a CPU is no likelier
	duty, known := w.duty[life]
	if !known {
		duty = float64(life.TimeIn(Running, Always())) / float64(life.End-life.Start+1)
		duty = min(max(duty, least), most)
		w.duty[life] = duty
	}
	return duty
}

// habitOf estimates which share of the waits for an object each thread ends, by
// expectation maximization. The waits with only one suspect thus settle those with several.
func (w *Wakers) habitOf(life *Life, wait *Wait) map[*Life]float64 {
	const mostWaits, rounds = 200, 30
	on := objectOf(life, wait)
	if habit, known := w.habits[on]; known {
		return habit
	}
	var cases [][]suspect
	all := w.waits[on]
	for i := 0; i < len(all); i += len(all)/mostWaits + 1 {
		waiter, index := all[i].life, all[i].index
		cases = append(cases, w.suspects(waiter, &waiter.Pauses[index], waiter.diesAfter(index)))
	}
	habit := map[*Life]float64{}
	for range min(rounds, len(cases)-1) {
		const anybody = 1e-3
		next := map[*Life]float64{}
		for _, suspects := range cases {
			var sum float64
			for _, s := range suspects {
				sum += s.weight * (habit[s.life] + anybody)
			}
			for _, s := range suspects {
				next[s.life] += s.weight * (habit[s.life] + anybody) / sum / float64(len(cases))
			}
		}
		habit = next
	}
	w.habits[on] = habit
	return habit
}

// port is an end of a connection within the host, as seen by the process that has it or by its peer.
type port struct {
	number uint16
	own    bool
}

// portsOf gives the port of a socket, and that of its peer if the peer is on this host. A missing one is 0.
func portsOf(wait *Wait) (own, peer uint16) {
	local, _ := netip.ParseAddrPort(wait.Local)
	first, _, _ := strings.Cut(wait.Object, ",")
	remote, _ := netip.ParseAddrPort(first)
	if remote.Addr().IsLoopback() || remote.Addr() == local.Addr() {
		return local.Port(), remote.Port()
	}
	return local.Port(), 0
}

func (w *Wakers) indexPorts(process *Process, wait *Wait) {
	own, peer := portsOf(wait)
	for _, p := range []port{{own, true}, {peer, false}} {
		if p.number != 0 && !slices.Contains(w.ports[p], process) {
			w.ports[p] = append(w.ports[p], process)
		}
	}
}

// isConnected reports whether a process was seen to wait on the other end of a socket.
func (w *Wakers) isConnected(wait *Wait, process *Process) bool {
	if wait.Local == "" {
		return false
	}
	own, peer := portsOf(wait)
	return slices.Contains(w.ports[port{peer, true}], process) || slices.Contains(w.ports[port{own, false}], process)
}
