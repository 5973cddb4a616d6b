package observed

import "slices"

// Step is a stretch of the critical path.
type Step struct {
	Stretch
	// Exiting marks the time in which the kernel takes down a thread whose records have ended. It counts as running.
	Exiting bool
	// WakerUnknown marks a wait that somebody ended, and that stands only as it is not known who.
	WakerUnknown bool
}

// dying is the longest that a killed thread may run on, in nanoseconds.
const dying = 5e6

// Last is the thread whose end is the schedule's, or nil if there is none. It may be in a job that the root
// left in the background. Where the root lives on, as a server does, it is the thread that ran the most.
func (s *Schedule) Last() *Life {
	if len(s.Processes) == 0 || s.SystemWide {
		return nil
	}
	if root := s.Processes[0]; root.Exited {
		last := root
		for _, p := range s.Processes {
			if p.Exited && p.End > max(last.End, root.End+dying) {
				last = p
			}
		}
		return last.last()
	}
	busiest, most := s.Lives[0], int64(0)
	for _, life := range s.Lives {
		if running := life.TimeIn(Running, s.Window); !life.Exited && running > most {
			busiest, most = life, running
		}
	}
	return busiest
}

// last is the main thread, unless that left another to go on working. The
// last to exit is often an idle thread, which the end of the process has woken.
func (p *Process) last() *Life {
	main := p.Lives[0]
	last := main
	for _, life := range p.Lives[1:] {
		worked := life.TimeIn(Running, Window{main.End, life.End}) > dying
		for _, pause := range life.Pauses[life.pauseBefore(main.End)+1:] {
			worked = worked || pause.Seen && pause.Woken-pause.Start > dying
		}
		if worked && life.End > last.End || last == main && life.killedAsItWoke(main) {
			last = life
		}
	}
	return last
}

// Path walks back from a thread at the end of a window to the window's start, and
// crosses to whoever ended each wait. The steps come last first, and fill the window.
func (w *Wakers) Path(life *Life, window Window, visit func(Step)) {
	at := walk{Wakers: w, life: life, now: window.End, visit: visit}
	for at.now > window.Start {
		at.floor = window.Start
		if lead, found := w.leadBefore(at.life.Process, at.now); found && lead.pause().End >= at.now {
			at.standOn(lead.life)
		} else if found {
			at.floor = max(at.floor, lead.pause().End)
		}
		at.passPause()
	}
}

// walk is how far back a path has come.
type walk struct {
	*Wakers
	life *Life
	// floor is the earliest time that the thread may take the path to.
	now, floor int64
	// crossings counts those since the last step.
	crossings int
	visit     func(Step)
}

// Threads that are all blocked at the end of a window may name each other.
const mostIdleCrossings = 16

func (w *walk) back(to int64, step Step) {
	if to = max(to, w.floor); to < w.now {
		step.Life, step.Window = w.life, Window{to, w.now}
		w.visit(step)
		w.now, w.crossings = to, 0
	}
}

func (w *walk) cross(to *Life) {
	if w.now > w.floor {
		w.life = to
		w.crossings++
	}
}

// standOn crosses to a thread whose wait is to stay on the path.
func (w *walk) standOn(life *Life) { w.life, w.crossings = life, mostIdleCrossings }

// passPause goes back to the thread's last pause, and through that or to its waker.
func (w *walk) passPause() {
	life, running := w.life, Step{Stretch: Stretch{State: Running}}
	w.back(life.End, Step{Stretch: running.Stretch, Exiting: true})
	i := life.pauseBefore(w.now)
	if i < 0 && life.Creator == nil {
		w.back(w.floor, running)
		return
	}
	if i < 0 {
		w.back(life.Start, running)
		w.cross(life.Creator)
		return
	}
	pause := &life.Pauses[i]
	runnable := Step{Stretch: Stretch{State: Runnable, Pause: i}}
	w.back(pause.End, running)
	if waker, at := w.Of(life, i); waker != nil && w.crossings < mostIdleCrossings {
		w.back(at, runnable)
		if waker.wasStoppedFor(life, pause) {
			w.borrow(waker, pause.Start)
		} else {
			w.cross(waker)
		}
		return
	}
	w.back(pause.Woken, runnable)
	if other := w.standIn(life, pause); other != nil && w.now > w.floor && w.crossings < mostIdleCrossings {
		w.standOn(other)
		return
	}
	w.back(pause.Start, Step{Stretch: Stretch{State: Blocked, Pause: i}, WakerUnknown: pause.hasWaker()})
}

// borrow takes the steps back to a time from another thread, and stays with this one.
func (w *walk) borrow(other *Life, since int64) {
	var steps []Step
	other.Stretches(Window{since, w.now}, func(s Stretch) { steps = append(steps, Step{Stretch: s}) })
	own := w.life
	w.life = other
	w.back(max(other.End, since), Step{Stretch: Stretch{State: Running}, Exiting: true})
	for _, step := range slices.Backward(steps) {
		w.back(step.Start, step)
	}
	w.life = own
}
