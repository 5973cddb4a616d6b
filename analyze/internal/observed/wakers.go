package observed

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Wakers tells who ended a wait. No record does, so it is inferred: the waker is
// tied to the object, and was running at the moment of the wake-up.
type Wakers struct {
	window Window
	// alive has the threads of each equal part of the window.
	alive [][]*Life
	// exits has each process's children in order of their exit.
	exits map[*Process][]*Process
	// waits has the waits that were seen, by what they were for.
	waits map[object][]lifePause
	users map[objectUser]bool
	ports map[port][]*Process
	// monitors are Go's sysmon threads. One wakes for every timer, just as the thread that serves it does.
	monitors map[*Life]bool
	ofGo     map[*Process]bool
	// heartbeats only ever sleep, and are killed in their sleep. One may wake at the moment by chance.
	heartbeats map[*Life]bool
	leads      map[*Process][]lifePause

	duty   map[*Life]float64
	habits map[object]map[*Life]float64
}

// object is a lock, a pipe or a socket. A private lock belongs to a process.
type object struct {
	process *Process
	name    string
}

type objectUser struct {
	object
	life *Life
}

type lifePause struct {
	life  *Life
	index int
}

func (at lifePause) pause() *Pause { return &at.life.Pauses[at.index] }

func objectOf(life *Life, wait *Wait) object {
	name := wait.Object
	// The waiters of one of glibc's condition variables take turns on the two halves of a word.
	if wait.Kind == rundir.WaitLock && strings.HasPrefix(name, "0x") {
		if address, err := strconv.ParseUint(name, 0, 64); err == nil {
			name = strconv.FormatUint(address&^7, 16)
		}
	}
	if wait.Shared {
		return object{name: name}
	}
	return object{life.Process, name}
}

// These times are in nanoseconds.
const (
	// timingError is how far a measured wake-up is usually off.
	timingError = 30e3
	// handover is how soon before or after a wake-up the waker is likely to have woken or blocked itself.
	handover = 200e3
	// teardown is how long the kernel may take from a thread's last record to waking those who wait for its end.
	teardown = 20e6
)

// NewWakers takes schedules that have one clock. A wait on a loopback socket may lead from one into another.
func NewWakers(schedules ...*Schedule) *Wakers {
	const parts = 512
	w := &Wakers{
		window: schedules[0].Window, alive: make([][]*Life, parts), exits: map[*Process][]*Process{},
		waits: map[object][]lifePause{}, users: map[objectUser]bool{}, ports: map[port][]*Process{},
		duty: map[*Life]float64{}, habits: map[object]map[*Life]float64{}, monitors: map[*Life]bool{},
		heartbeats: map[*Life]bool{}, ofGo: map[*Process]bool{}, leads: map[*Process][]lifePause{},
	}
	for _, s := range schedules {
		for _, life := range s.Lives {
			w.index(life)
		}
		for _, p := range s.Processes {
			if leads := leadsOf(p); leads != nil {
				w.leads[p] = leads
			}
			if p.Exited && p.Parent != nil {
				w.exits[p.Parent] = append(w.exits[p.Parent], p)
			}
		}
	}
	for _, children := range w.exits {
		slices.SortFunc(children, func(a, b *Process) int { return cmp.Compare(a.End, b.End) })
	}
	return w
}

func (w *Wakers) index(life *Life) {
	for part := w.partAt(life.Start - timingError); part <= w.partAt(life.End+teardown); part++ {
		w.alive[part] = append(w.alive[part], life)
	}
	if first := slices.IndexFunc(life.Pauses, func(p Pause) bool { return p.Seen }); first >= 0 {
		w.monitors[life] = life.Pauses[first].Wait.isIn("runtime.sysmon")
		w.ofGo[life.Process] = w.ofGo[life.Process] || w.monitors[life]
	}
	isNoSleep := func(p Pause) bool { return p.Seen && p.Wait.Kind != rundir.WaitSleep }
	if slices.ContainsFunc(life.Pauses, func(p Pause) bool { return p.TimedOut }) && life.deathbed() != nil {
		w.heartbeats[life] = !slices.ContainsFunc(life.Pauses, isNoSleep)
	}
	for i, pause := range life.Pauses {
		if !pause.Seen || !pause.hasWaker() {
			continue
		}
		on := objectOf(life, pause.Wait)
		if pause.Merged == 0 {
			w.waits[on] = append(w.waits[on], lifePause{life, i})
		}
		if user := (objectUser{on, life}); !w.users[user] {
			w.users[user] = true
			w.indexPorts(life.Process, pause.Wait)
		}
	}
}

func (w *Wakers) partAt(time int64) int {
	length := w.window.Duration()/int64(len(w.alive)) + 1
	return int(min(max(0, time-w.window.Start)/length, int64(len(w.alive)-1)))
}

// hasWaker is false for a wait that a timer or a device ends, and for one for the GIL, which is a cause itself.
func (p *Pause) hasWaker() bool {
	if p.Wait == nil || p.TimedOut {
		return false
	}
	switch p.Wait.Kind {
	case rundir.WaitSleep, rundir.WaitFile, rundir.WaitDevice, rundir.WaitPageFault, rundir.WaitGIL:
		return false
	}
	return true
}

// mayCross reports whether another thread or a child may have ended the pause at a known moment.
func (p *Pause) mayCross() bool {
	return p.Wait != nil && !p.TimedOut && !p.Unfinished && p.Merged == 0
}

// RunsGo reports whether a process is a Go program, whose goroutines move between its threads.
func (w *Wakers) RunsGo(p *Process) bool { return w.ofGo[p] }

// Of gives the thread that ended a pause, or nil, and the moment at which it did.
func (w *Wakers) Of(life *Life, index int) (waker *Life, at int64) {
	pause := &life.Pauses[index]
	if !pause.mayCross() {
		return nil, 0
	}
	child := w.Child(life, index)
	switch {
	case child != nil && child.Exited && child.End <= pause.End:
		return child.last(), max(pause.Woken, child.End)
	case child != nil:
		waker = child.Lives[0]
	case pause.hasWaker():
		waker, pause = w.inferred(life, index)
	}
	// A wait for a disk is not cut short when the process is ended.
	mayBeCut := pause.Wait.Kind != rundir.WaitFile && pause.End-pause.Start > handover
	if waker == nil && mayBeCut && life.diesAfter(index) {
		waker = life.killer(pause)
	}
	if waker == nil && mayBeCut && pause.Seen {
		waker = life.signaller(index)
	}
	if waker == nil {
		return nil, 0
	}
	moment := min(pause.Woken+timingError, pause.End)
	if waker.Exited && waker.End <= pause.Woken {
		return waker, pause.Woken
	}
	ran := waker.runBefore(moment)
	if ran.Start < pause.Woken {
		return waker, min(ran.End, pause.Woken)
	}
	return waker, ran.End
}

// inferred gives the likeliest waker or nil, and the pause with the wake-up at which that one fits.
func (w *Wakers) inferred(life *Life, index int) (*Life, *Pause) {
	pause, isDying := &life.Pauses[index], life.diesAfter(index)
	waker := w.likeliest(life, pause, isDying)
	if pause.Woken == pause.End || waker != nil && waker.handsOver(pause) {
		return waker, pause
	}
	// A delay that several waits have shared may put the wake-up before its waker ran.
	// One that was measured is now and then too long, by less than a millisecond.
	late := *pause
	late.Woken = late.End
	other := w.likeliest(life, &late, isDying)
	if other == nil {
		return waker, pause
	}
	woke := other.wokeJustBefore(&late)
	followsTimer := woke != nil && woke.TimedOut && !w.heartbeats[other] && pause.End-pause.Woken < 5*handover
	if followsTimer || waker == nil && !pause.Timed {
		return other, &late
	}
	return waker, pause
}

// Child gives the process whose exit or exec ended a pause, or nil.
func (w *Wakers) Child(life *Life, index int) *Process {
	pause := &life.Pauses[index]
	if !pause.mayCross() {
		return nil
	}
	if child := life.forkedBefore(index); child != nil {
		return child
	}
	exits := w.exits[life.Process]
	exitsBy := func(moment int64) int {
		return sort.Search(len(exits), func(i int) bool { return exits[i].End > moment })
	}
	after := exitsBy(min(pause.Woken+handover, pause.End))
	// A delay that several waits have shared may put the wake-up before the exit.
	if after < exitsBy(pause.End) && (after == 0 || exits[after-1].End <= pause.Start) {
		after++
	}
	if after == 0 {
		return nil
	}
	child := exits[after-1]
	late := pause.Woken - child.End
	var ended bool
	switch {
	case pause.Wait.Kind == rundir.WaitChild:
		ended = child.End > pause.Start || late < teardown
	case pause.Wait.Call == "": // not seen, so only the timing speaks for it
		// The longer the wait, the less likely is a child to exit near its end by chance.
		near := min(max(teardown/10, (pause.End-pause.Start)/20), teardown)
		ended = late < near && child.End > pause.Start-teardown/10
	case slices.Contains(signalCalls(), pause.Wait.Call):
		ended = child.End > pause.Start
	case slices.Contains(pollCalls(), pause.Wait.Call): // SIGCHLD ends them, as in make
		ended = child.End > pause.Start && late < teardown
	}
	if !ended {
		return nil
	}
	return child
}

func signalCalls() []string { return []string{"pause", "rt_sigsuspend", "rt_sigtimedwait"} }

func pollCalls() []string {
	return []string{"poll", "ppoll", "select", "pselect6", "epoll_wait", "epoll_pwait", "epoll_pwait2"}
}

// forkedBefore gives the child for whose exec a thread waits in vfork, or nil.
func (l *Life) forkedBefore(index int) *Process {
	pause, children := &l.Pauses[index], l.Process.Children
	after := sort.Search(len(children), func(i int) bool { return children[i].Start > pause.Start })
	const mostRivals = 16 // that other threads have forked meanwhile
	for _, child := range slices.Backward(children[max(0, after-mostRivals):after]) {
		if child.Lives[0].Creator != l {
			continue
		}
		inVfork := slices.Contains([]string{"vfork", "clone", "clone3"}, pause.Wait.Call)
		// The kernel wakes the parent just before it records the exec.
		looksSo := !pause.Seen && pause.Start-child.Start < handover && len(child.Programs) > 1 &&
			child.Programs[1].Start < pause.End+5*handover
		if (inVfork && pause.Seen || looksSo) && child.runsWithin(pause) {
			return child
		}
		break
	}
	return nil
}

func (p *Process) runsWithin(pause *Pause) bool {
	return p.Lives[0].runBefore(min(pause.Woken+timingError, pause.End)).Duration() > 0
}

// runBefore is the thread's last time on a CPU, up to a moment. It is empty if there is none.
func (l *Life) runBefore(moment int64) Window {
	end := min(moment, l.End)
	i := l.pauseBefore(end)
	for ; i >= 0 && l.Pauses[i].End >= end; i-- {
		if l.Pauses[i].Merged > 0 { // the thread may have run at any moment of it
			return Window{l.Pauses[i].Start, end}
		}
		end = l.Pauses[i].Start
	}
	if i < 0 {
		return Window{min(l.Start, end), end}
	}
	return Window{l.Pauses[i].End, end}
}
