package sampler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/blocked"
	"github.com/perfrig/perfrig/internal/monotonic"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

const (
	// tick is the pause between two looks at the rings. Every longer wait is seen, and shorter ones are sampled.
	tick = 2500 * time.Microsecond
	// quickTick takes its place quickTicks times after each wait, and so always while waits are frequent.
	quickTick, quickTicks, mostQuickTicks = time.Millisecond, 2, 20
	// longestLook bounds the work of one tick, and so perfrig's share of a CPU.
	longestLook = uint64(time.Millisecond)
	batchTime   = uint64(100 * time.Millisecond)
	// mostSwitches ends the recording at about 4 GB. It counts the records, two for each switch.
	mostSwitches = 100_000_000
)

// batch is what the watcher found in some ticks.
type batch struct {
	switches  []byte // records as the kernel wrote them
	records   []record
	sightings []sighting
	newest    uint64
}

// sighting is a line of the wall file, and for a wait the thread as it was read.
type sighting struct {
	rundir.WallLine
	thread *blocked.Thread
	interpreted
}

// watched is a living thread.
type watched struct {
	pid, tid int32
	switched uint64 // the time of its latest switch
	blocked  bool
	listed   bool // among the changed
	// seen says that it was read in its latest wait, so the delay at the end of that is wanted too.
	seen bool
	// unconfirmed stands if the rings, when next read, show no switch up to its time.
	unconfirmed *sighting
}

// watcher follows the switches as they happen, and reads each thread that has newly blocked.
type watcher struct {
	streams      streams
	reader       *blocked.Reader
	interpreters interpreters
	batches      chan batch
	stopAt       atomic.Uint64 // 0 until it is told to stop

	threads   map[int32]*watched
	processes map[int32]bool
	changed   []*watched
	looked    []*watched
	unnamed   []int32 // processes whose command line is still to be read
	found     batch
	hurry     int // how many quick ticks are due

	// interpreting is set once an interpreter has been mapped. Until then no process need be searched for one.
	interpreting bool

	switches int
	denied   map[int32]bool // by process
	fault    error
}

func newWatcher(opened streams) *watcher {
	w := &watcher{
		streams: opened, interpreters: newInterpreters(), batches: make(chan batch, 64),
		threads: map[int32]*watched{}, processes: map[int32]bool{}, denied: map[int32]bool{},
	}
	w.reader = blocked.NewReader(func() []int32 {
		newestFirst := func(a, b int32) int { return cmp.Compare(b, a) }
		return slices.SortedFunc(maps.Keys(w.processes), newestFirst)
	})
	return w
}

func monotonicNow() uint64 { return uint64(monotonic.Now()) }

// adopt takes a process that is older than the recording. Its threads may be in a wait that no record tells of.
func (w *watcher) adopt(pid int32) {
	root := os.DirFS("/")
	w.processes[pid] = true
	for _, r := range (existing{root: root, id: w.streams[0].ids[0]}).process(uint32(pid)) {
		w.found.records = append(w.found.records, r)
		w.interpreting = w.interpreters.follow(r.data) || w.interpreting
	}
	stat, _ := procstat.Parse(topology.Word(root, fmt.Sprint("proc/", pid, "/stat")))
	w.note(rundir.WallLine{
		Time: int64(monotonicNow()), PID: pid, TID: pid, Command: blocked.Command(pid), Parent: int32(stat.Parent),
	})
	for _, tid := range topology.Numbered(root, fmt.Sprint("proc/", pid, "/task"), "") {
		t := w.thread(pid, int32(tid))
		t.blocked = true
		w.list(t)
	}
}

func (w *watcher) isFull() bool { return w.switches >= mostSwitches }

func (w *watcher) run() error {
	raiseProcessors(0)
	defer askForShortTurns(300 * time.Microsecond)()
	handedOver := monotonicNow()
	for {
		if w.isFull() && w.stopAt.CompareAndSwap(0, monotonicNow()) {
			w.streams.each(perfevent.Descriptor.Stop)
		}
		last := w.stopAt.Load() != 0
		w.drain()
		if last {
			w.batches <- w.found
			return nil
		}
		w.readCommands()
		w.readThreads()
		now := monotonicNow()
		if now-handedOver >= batchTime {
			w.batches <- w.found
			w.found, handedOver = batch{switches: make([]byte, 0, len(w.found.switches))}, now
		}
		if w.hurry > 0 || len(w.unnamed)+len(w.changed) > 0 {
			w.hurry = min(max(w.hurry-1, 0), mostQuickTicks)
			doze(quickTick)
		} else {
			doze(tick)
		}
	}
}

// doze sleeps without telling Go's scheduler, which would wake two more threads each
// time. When that needs this one, it sends a signal, and a short sleep does no harm.
func doze(length time.Duration) {
	pause := unix.NsecToTimespec(length.Nanoseconds())
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&pause)), 0, 0)
}

// askForShortTurns lets this thread run soon after it wakes on a busy host, from Linux 6.12 on. Any user may ask.
func askForShortTurns(short time.Duration) (undo func()) {
	attr := func(turn time.Duration) {
		if own, err := unix.SchedGetAttr(0, 0); err == nil && own.Policy == unix.SCHED_NORMAL {
			own.Runtime = uint64(turn)
			_ = unix.SchedSetAttr(0, own, 0)
		}
	}
	runtime.LockOSThread()
	attr(short)
	return func() {
		attr(0)
		runtime.UnlockOSThread()
	}
}

func (w *watcher) drain() {
	first := len(w.found.records)
	for _, buffer := range w.streams[0].rings {
		buffer.drain(w.take)
	}
	// A brief process may start on one CPU and end on another.
	fresh := w.found.records[first:]
	slices.SortStableFunc(fresh, func(a, b record) int { return cmp.Compare(a.time, b.time) })
	for i := range fresh {
		w.follow(&fresh[i])
	}
	for _, t := range w.looked {
		if t.unconfirmed != nil {
			w.found.sightings = append(w.found.sightings, *t.unconfirmed)
			t.unconfirmed = nil
		}
	}
	w.looked = w.looked[:0]
}

// take neither sorts nor allocates for a switch, of which there may be half a million a second.
func (w *watcher) take(raw []byte) {
	if order.Uint32(raw) != unix.PERF_RECORD_SWITCH {
		copied := new(arena).copyRecord(raw, &w.streams[0].attr)
		w.found.records = append(w.found.records, copied)
		w.found.newest = max(w.found.newest, copied.time)
		return
	}
	w.switches++
	w.found.switches = append(w.found.switches, raw...)
	t := w.thread(int32(order.Uint32(raw[headerSize:])), int32(order.Uint32(raw[headerSize+4:])))
	at := order.Uint64(raw[headerSize+8:])
	w.found.newest = max(w.found.newest, at)
	if t.unconfirmed != nil && at <= uint64(t.unconfirmed.Time) {
		t.unconfirmed = nil
	}
	if at >= t.switched {
		const out, preempted = unix.PERF_RECORD_MISC_SWITCH_OUT, unix.PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
		t.switched, t.blocked = at, order.Uint16(raw[4:])&(out|preempted) == out
		w.list(t)
		if t.blocked {
			w.hurry += quickTicks
		}
	}
}

func (w *watcher) thread(pid, tid int32) *watched {
	t := w.threads[tid]
	if t == nil || t.pid != pid {
		t = &watched{pid: pid, tid: tid}
		w.threads[tid] = t
	}
	return t
}

func (w *watcher) list(t *watched) {
	if !t.listed && (t.blocked || t.seen) {
		t.listed = true
		w.changed = append(w.changed, t)
	}
}

func (w *watcher) follow(r *record) {
	w.interpreting = w.interpreters.follow(r.data) || w.interpreting
	pid := int32(r.number(headerSize))
	switch r.kind() {
	case unix.PERF_RECORD_FORK:
		w.processes[pid] = true
	case unix.PERF_RECORD_COMM:
		if r.misc()&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
			w.processes[pid] = true
			w.unnamed = append(w.unnamed, pid)
		}
	case unix.PERF_RECORD_EXIT:
		tid := int32(r.number(headerSize + 8))
		delete(w.threads, tid)
		if tid == pid {
			delete(w.processes, pid)
		}
	}
}

func (w *watcher) note(line rundir.WallLine) {
	w.found.sightings = append(w.found.sightings, sighting{WallLine: line})
}

// readCommands tries again at the next tick, since the record of an exec comes before the arguments are in place.
func (w *watcher) readCommands() {
	w.unnamed = slices.DeleteFunc(w.unnamed, func(pid int32) bool {
		now := monotonicNow()
		command := blocked.Command(pid)
		if command != nil {
			w.note(rundir.WallLine{Time: int64(now), PID: pid, TID: pid, Command: command})
		}
		return command != nil || !w.processes[pid]
	})
}

// readThreads starts with those that have been blocked longest, and leaves the rest to the next tick.
func (w *watcher) readThreads() {
	slices.SortFunc(w.changed, func(a, b *watched) int { return cmp.Compare(a.switched, b.switched) })
	start, done := monotonicNow(), 0
	for ; done < len(w.changed) && monotonicNow()-start < longestLook; done++ {
		w.read(w.changed[done])
	}
	w.changed = slices.Delete(w.changed, 0, done)
}

func (w *watcher) read(t *watched) {
	t.listed, t.seen = false, false
	found := &sighting{WallLine: rundir.WallLine{PID: t.pid, TID: t.tid}}
	if t.blocked {
		thread, err := w.reader.Look(t.pid, t.tid)
		switch {
		case err == nil:
			found.thread, found.Wait = thread, &thread.Wait
			if w.interpreting {
				found.interpreted = w.interpreters.readWait(thread)
			}
		case errors.Is(err, os.ErrPermission):
			// An exiting process has no memory left, and its files then belong to root.
			if state := w.reader.State(t.pid, t.tid); state == 'S' {
				w.denied[t.pid] = true
				found.Wait = &rundir.Wait{}
			}
		}
		t.seen = true
	}
	if ran, delay, known := w.reader.Times(t.pid, t.tid); known {
		found.Delay = &delay
		if found.Wait != nil { // that of a running thread is as old as the last tick
			found.Ran = ran
		}
	}
	if found.Wait != nil || found.Delay != nil {
		found.Time = int64(monotonicNow())
		t.unconfirmed = found
		w.looked = append(w.looked, t)
	}
}
