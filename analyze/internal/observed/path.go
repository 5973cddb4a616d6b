package observed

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
		if worked && life.End > last.End {
			last = life
		}
	}
	return last
}

// Path walks back from a thread at the end of a window to the window's start, and
// crosses to whoever ended each wait. The steps come last first, and fill the window.
func (w *Wakers) Path(life *Life, window Window, visit func(Step)) {
	// Threads that are all blocked at the end of a window may name each other.
	const mostIdleCrossings = 16
	now, crossings := window.End, 0
	back := func(to int64, step Step) {
		if to = max(to, window.Start); to < now {
			step.Life, step.Window = life, Window{to, now}
			visit(step)
			now, crossings = to, 0
		}
	}
	running := Step{Stretch: Stretch{State: Running}}
	for now > window.Start {
		back(life.End, Step{Stretch: running.Stretch, Exiting: true})
		i := life.pauseBefore(now)
		if i < 0 && life.Creator == nil {
			back(window.Start, running)
			return
		}
		if i < 0 {
			back(life.Start, running)
			life = life.Creator
			continue
		}
		pause := &life.Pauses[i]
		runnable := Step{Stretch: Stretch{State: Runnable, Pause: i}}
		back(pause.End, running)
		waker, at := w.Of(life, i)
		if waker != nil && crossings < mostIdleCrossings {
			back(at, runnable)
			life = waker
			crossings++
			continue
		}
		back(pause.Woken, runnable)
		if poller := w.pollerBeside(life, pause); poller != nil {
			life, crossings = poller, mostIdleCrossings // so that its wait stands
			continue
		}
		back(pause.Start, Step{Stretch: Stretch{State: Blocked, Pause: i}, WakerUnknown: pause.hasWaker()})
	}
}

// pollerBeside gives the thread that slept for a goroutine while Go's monitor slept for the same timer, or nil.
// Either of the two may wake the goroutine, but only the poller's wait has its stack.
func (w *Wakers) pollerBeside(life *Life, pause *Pause) *Life {
	if !w.monitors[life] || !pause.TimedOut {
		return nil
	}
	middle := (pause.Start + pause.Woken) / 2
	for _, other := range life.Process.Lives {
		i := other.pauseBefore(middle)
		if i < 0 || w.monitors[other] {
			continue
		}
		if p := other.Pauses[i]; p.Seen && p.End > middle && p.Wait.Call == "epoll_pwait" {
			return other
		}
	}
	return nil
}
