package observed

import (
	"path"
	"slices"
	"sort"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

// Schedule is when each thread of a process tree ran, and what it waited for in between.
// Its times are those of the clock Base.
type Schedule struct {
	Base Base
	Window
	// Both lists are in order of their start. The first process is the root.
	Processes []*Process
	Lives     []*Life
	// SystemWide says that these are all that ran on a host, so there is no root.
	SystemWide bool
}

// Process is one from its fork to its exit.
type Process struct {
	PID    int
	Parent *Process // nil if that was not recorded
	// Programs are what it ran, in turn. Up to its first exec that is its parent's. There is at least one.
	Programs []*Program
	Lives    []*Life // the main thread first
	Children []*Process
	// Start and End are cut to the recording. Exited says that it ended within it.
	Start, End int64
	Exited     bool
}

// Program is what a process runs from one exec to the next.
type Program struct {
	Start int64
	Name  string
	// Command is nil if it was not read in time. Secrets in it are masked.
	Command []string
}

// Brief is the command without the program's folder, cut to a length that people read. A linker's fills a screen.
func (p *Program) Brief() string {
	if len(p.Command) == 0 {
		return p.Name
	}
	const longest = 100
	words := slices.Concat([]string{path.Base(p.Command[0])}, p.Command[1:])
	return text.Snip(units.Command(resolved.Quote(words...), longest), longest, "…")
}

// LastProgram is what the process ran in the end.
func (p *Process) LastProgram() *Program { return p.Programs[len(p.Programs)-1] }

// ProgramAt is what the process ran at a time.
func (p *Process) ProgramAt(time int64) *Program {
	after := sort.Search(len(p.Programs), func(i int) bool { return p.Programs[i].Start > time })
	return p.Programs[max(after-1, 0)]
}

// Life is a thread from its start to its end. It runs whenever it is in no pause.
type Life struct {
	Process    *Process
	TID        int
	Name       string // its last
	Creator    *Life  // nil if that was not recorded
	Start, End int64
	Exited     bool
	Pauses     []Pause // in order, and apart
}

// Task names the thread as a track or a sample does.
func (l *Life) Task() Task {
	return Task{Process: l.Process.ProgramAt(l.End).Name, Name: l.Name, PID: l.Process.PID, TID: l.TID}
}

// Pause is a time off the CPU: blocked from Start to Woken, and runnable from then to End.
type Pause struct {
	Start, Woken, End int64
	// Wait is nil for a thread that was preempted or is new. Woken is then Start.
	Wait *Wait
	// Seen says that the thread was read during this very wait. A wait too short for
	// that may have the Wait of a neighbour, just as a sample stands for the time around it.
	Seen bool
	// Timed says that Woken was measured. Otherwise it is End, and the wake-up may have been earlier.
	Timed bool
	// TimedOut says that the call's own timer ended the wait, and Unfinished that nothing did within the recording.
	TimedOut, Unfinished bool
	// Merged counts the pauses of a very long recording of which this is the sum, or is 0. The
	// length of a sum is exact, but it lies only near their place, so its waker cannot be told.
	Merged uint32
}

// Wait is what a thread was blocked in. Equal waits of a process share one value.
type Wait struct {
	// Kind is one of rundir's kinds of wait. It and Call are empty if the thread was not read.
	Kind, Call string
	// Object is a path, the address of a peer or that of a lock. Local is the address of this end of a socket.
	Object, Local string
	// Stack is outermost first, and may be empty.
	Stack []*stacks.Interned
	// Peers had the other end of a pipe or a socket. Owner held the lock, or is being joined.
	Peers []*Process
	Owner *Life
	// Shared says that another process may release the lock.
	Shared bool
	Leader Leader
}

// Leader marks the sleep of a goroutine that a Go program waits for. Other goroutines may keep its threads busy meanwhile.
type Leader uint8

// The goroutines that may lead. The zero value is none.
const (
	MainGoroutine Leader = iota + 1
	OtherGoroutine
)

// State is what a thread is doing.
type State string

// The states.
const (
	Running  State = "running"
	Runnable State = "runnable"
	Blocked  State = "blocked"
)

// Stretch is a time that a thread spent in one state.
type Stretch struct {
	Window
	Life  *Life
	State State
	// Pause indexes the thread's pauses, unless it is running.
	Pause int
}

// Wait is that of a blocked stretch, or that from which a runnable thread has woken. It may be nil.
func (s Stretch) Wait() *Wait {
	if s.State == Running {
		return nil
	}
	return s.Life.Pauses[s.Pause].Wait
}

// Merged reports whether the stretch is part of a sum of pauses.
func (s Stretch) Merged() bool { return s.State != Running && s.Life.Pauses[s.Pause].Merged > 0 }

// Stretches visits the thread's states within a window, in order and cut to its edges.
func (l *Life) Stretches(window Window, visit func(Stretch)) {
	part := func(start, end int64, state State, pause int) {
		if inside := window.Intersect(Window{start, end}); inside.Duration() > 0 {
			visit(Stretch{inside, l, state, pause})
		}
	}
	running := l.Start
	for i := max(l.pauseBefore(window.Start), 0); i < len(l.Pauses) && running < window.End; i++ {
		p := &l.Pauses[i]
		part(running, p.Start, Running, 0)
		part(p.Start, p.Woken, Blocked, i)
		part(p.Woken, p.End, Runnable, i)
		running = p.End
	}
	part(running, l.End, Running, 0)
}

// TimeIn is how long the thread was in a state, within a window.
func (l *Life) TimeIn(state State, window Window) (total int64) {
	l.Stretches(window, func(s Stretch) {
		if s.State == state {
			total += s.Duration()
		}
	})
	return total
}

// pauseBefore is the index of the last pause that starts before a time, or -1.
func (l *Life) pauseBefore(time int64) int {
	return sort.Search(len(l.Pauses), func(i int) bool { return l.Pauses[i].Start >= time }) - 1
}

// Duration is the length of a window with two ends. It is 0 for one that holds no time.
func (w Window) Duration() int64 { return max(0, w.End-w.Start) }

// Intersect is the time that lies in both windows.
func (w Window) Intersect(other Window) Window {
	return Window{Start: max(w.Start, other.Start), End: min(w.End, other.End)}
}
