package sampler

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/sudo"
)

const (
	// latestRead is how long after its sample a stack may be read. A reader that takes
	// the CPU at once needs far less, and one that does not waits for milliseconds.
	latestRead = uint64(200 * time.Microsecond)
	// readerPause is the longest that a reader leaves its ring alone, which also tells of execs and exits.
	readerPause = 100 * time.Millisecond
)

// pinned reads an interpreter's stack for each sample. Each CPU has a thread that may run nowhere else, and
// that every sample there wakes. It so takes the CPU from the sampled thread, whose frames then stand still.
//
// That costs a switch for each sample, so the threads start only once an interpreter has been mapped.
type pinned struct {
	interpreters
	peekers []*peeker
	started bool
	running sync.WaitGroup
	stopped atomic.Bool
}

// peeker goes through a ring without emptying it.
type peeker struct {
	*ring
	next   uint64
	joined []byte
	tid    atomic.Int32 // of its reader, while that takes signals
}

// newPinned takes the program that is about to start, if there is one.
func newPinned(opened streams, program string) *pinned {
	p := &pinned{interpreters: newInterpreters()}
	for _, s := range opened {
		isDummy := s.attr.Type == unix.PERF_TYPE_SOFTWARE && s.attr.Config == unix.PERF_COUNT_SW_DUMMY
		if s.countsSwitches() || !isDummy && s.attr.Sample_type&unix.PERF_SAMPLE_CALLCHAIN == 0 {
			p.peekers, p.started = nil, true
			return p
		}
		for _, buffer := range s.rings {
			p.peekers = append(p.peekers, &peeker{ring: buffer})
		}
	}
	if p.mayBeIn(program) {
		p.start()
	}
	return p
}

// scout starts the readers once a record shows an interpreter.
func (p *pinned) scout(records []record) {
	maps := func(r record) bool { return r.kind() == unix.PERF_RECORD_MMAP2 && p.follow(r.data) }
	if !p.started && slices.ContainsFunc(records, maps) {
		p.start()
	}
}

func (p *pinned) start() {
	p.started = true
	raiseProcessors(len(p.peekers))
	for _, own := range p.peekers {
		p.running.Go(func() {
			// A CPU without a reader shows in the report, which counts the stacks that are missing.
			_ = sudo.Observing(func() error { return p.serve(own) })
		})
	}
}

// countsSwitches is true for the events that a reader would itself cause, by taking the CPU.
func (s *stream) countsSwitches() bool {
	config := s.attr.Config
	ofScheduler := config == unix.PERF_COUNT_SW_CONTEXT_SWITCHES || config == unix.PERF_COUNT_SW_CPU_MIGRATIONS
	return s.attr.Type == unix.PERF_TYPE_SOFTWARE && ofScheduler ||
		s.attr.Type == unix.PERF_TYPE_TRACEPOINT && strings.HasPrefix(s.event.Name, "sched:")
}

// peek hands over the records since its last call. Of a sample it gives only the start.
func (own *peeker) peek(take func([]byte)) {
	head := atomic.LoadUint64(&own.control.Data_head)
	for own.next < head {
		length := own.lengthAt(own.next)
		wanted := length
		if order.Uint32(own.data[own.next%uint64(len(own.data)):]) == unix.PERF_RECORD_SAMPLE {
			wanted = min(length, sampleTime+8)
		}
		own.joined = own.appendAt(own.joined[:0], own.next, wanted)
		// What the recorder has taken stays where it is until the kernel comes round to it again.
		if length < headerSize || atomic.LoadUint64(&own.control.Data_head)-own.next > uint64(len(own.data))/2 {
			own.next = head
			return
		}
		own.next += length
		take(own.joined)
	}
}

// serve is the reader of one CPU. It leaves its thread as it found it.
func (p *pinned) serve(own *peeker) error {
	const shortestTurn = 100 * time.Microsecond // that the kernel grants
	defer askForShortTurns(shortestTurn)()
	var anywhere, here unix.CPUSet
	here.Set(own.cpu)
	if err := errors.Join(unix.SchedGetaffinity(0, &anywhere), unix.SchedSetaffinity(0, &here)); err != nil {
		return err
	}
	defer func() { _ = unix.SchedSetaffinity(0, &anywhere) }()
	var bell, usual unix.Sigset_t
	bell.Val[0] = 1 << (unix.SIGIO - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &bell, &usual) // it cannot fail
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &usual, nil) }()
	own.signalSamples(unix.Gettid())
	defer own.signalSamples(0)

	pause := unix.NsecToTimespec(readerPause.Nanoseconds())
	for !p.stopped.Load() {
		const sigsetSize = 8
		_, _, _ = unix.Syscall6(unix.SYS_RT_SIGTIMEDWAIT, // after any failure, looking at the ring is still right
			uintptr(unsafe.Pointer(&bell)), 0, uintptr(unsafe.Pointer(&pause)), sigsetSize, 0, 0)
		own.peek(p.take)
	}
	return nil
}

// signalSamples has the kernel send SIGIO to a thread for every sample, or with 0 to none.
// Unlike the wake-ups of poll, that can be turned on while the event runs. Go ignores a stray one.
func (own *peeker) signalSamples(tid int) {
	own.tid.Store(int32(tid))
	flags := unix.O_ASYNC
	if tid == 0 {
		flags = 0
	}
	const oneThread = 0 // F_OWNER_TID
	owner := struct{ kind, tid int32 }{oneThread, int32(tid)}
	for _, descriptor := range own.writers {
		_, _, _ = unix.Syscall(unix.SYS_FCNTL, uintptr(descriptor), unix.F_SETOWN_EX, uintptr(unsafe.Pointer(&owner)))
		_, _ = unix.FcntlInt(uintptr(descriptor), unix.F_SETFL, flags)
	}
}

func (p *pinned) take(raw []byte) {
	if order.Uint32(raw) != unix.PERF_RECORD_SAMPLE {
		p.follow(raw)
		return
	}
	pid, tid := int32(order.Uint32(raw[sampleTask:])), int32(order.Uint32(raw[sampleTask+4:]))
	taken := order.Uint64(raw[sampleTime:])
	if monotonicNow()-taken > latestRead {
		p.meet(pid)
	} else if stack := p.read(pid, tid); stack.at-taken <= latestRead {
		stack.keep(tid, taken)
	}
}

func (p *pinned) stop() {
	p.stopped.Store(true)
	for _, own := range p.peekers {
		if tid := own.tid.Load(); tid != 0 {
			_ = unix.Tgkill(unix.Getpid(), int(tid), unix.SIGIO)
		}
	}
}

// raiseProcessors makes room in Go's scheduler for threads that must run as soon as they wake.
// They would else wait for the turns of the goroutines that unwind, which last 10 ms.
func raiseProcessors(urgent int) {
	const others = 4
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), urgent+others))
}
