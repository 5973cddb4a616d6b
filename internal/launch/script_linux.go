package launch

import (
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	signalSetSize   = 8
	lastSignal      = 64
	addrNoRandomize = 0x40000 // a personality flag
	maxMaskBits     = 1 << 13 // the kernel's limit on CPUs
)

// settling lets the threads that passed the release on go back to sleep. They would
// otherwise compete with the start of the workload, and push it to another CPU.
const settling = 300 * time.Microsecond

// script is the system calls that a forked child makes up to its exec. They
// and their arguments lie outside the Go heap, in memory that both sides share.
type script struct {
	memory []byte
	used   int
	shared *shared  // at the start of memory
	steps  []string // what each call is for
}

type shared struct {
	// The child writes these.
	started unix.Timespec
	date    unix.Timespec
	usage   unix.Rusage
	failed  int
	errno   syscall.Errno
	keeper  int32

	gate, hold             [2]int
	callCount, regionCount int
	calls                  [lastSignal + 32]call
	regions                [128]region // inherited memory to give back
}

type call struct {
	number uintptr
	args   [5]uintptr
}

func newScript(r *Request, files []int, gate int) (*script, error) {
	size := int(unsafe.Sizeof(shared{})) + 3*maxMaskBits/8 + 4096
	for _, word := range slices.Concat(r.Args, r.Env, []string{r.Path, r.Dir}) {
		size += len(word) + 24 // its end, alignment and pointer
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	s := &script{memory: memory, used: int(unsafe.Sizeof(shared{})), shared: (*shared)(unsafe.Pointer(&memory[0]))}

	if r.Terminal {
		s.add("start a session", unix.SYS_SETSID)
	} else { // a new session may mean a new scheduler group, which would be torn down on the workload's time
		s.add("start a process group", unix.SYS_SETPGID)
	}
	for target, file := range files {
		s.add("pass the standard files", unix.SYS_DUP3, uintptr(file), uintptr(target))
	}
	if r.Terminal {
		s.add("take the terminal", unix.SYS_IOCTL, 1, unix.TIOCSCTTY)
	}
	s.confine(r)
	s.add("enter "+r.Dir, unix.SYS_CHDIR, s.text(r.Dir))
	s.add("follow the launcher", unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL))
	s.resetSignals()

	scratch := s.store([]byte{0})
	s.add("report ready", unix.SYS_WRITE, uintptr(gate), scratch, 1)
	s.add("wait for the start", unix.SYS_READ, uintptr(gate), scratch, 1)
	s.add("wait for the start", unix.SYS_NANOSLEEP, s.store(bytesOf([]uintptr{0, uintptr(settling)})))
	s.add("read the usage", unix.SYS_GETRUSAGE, unix.RUSAGE_SELF, uintptr(unsafe.Pointer(&s.shared.usage)))
	s.add("read the clock", unix.SYS_CLOCK_GETTIME, unix.CLOCK_REALTIME, uintptr(unsafe.Pointer(&s.shared.date)))
	s.add("read the clock", unix.SYS_CLOCK_GETTIME, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&s.shared.started)))
	s.add("execute "+r.Path, unix.SYS_EXECVE, s.text(r.Path), s.list(r.Args), s.list(r.Env))
	return s, nil
}

// confine applies the settings that belong to one process.
func (s *script) confine(r *Request) {
	if len(r.CPUs) > 0 {
		s.add("pin to the CPUs", unix.SYS_SCHED_SETAFFINITY, 0, maxMaskBits/8, s.mask(r.CPUs))
	}
	if len(r.MemoryNodes) > 0 {
		// The kernel reads one bit fewer than it is told.
		bits := min(slices.Max(r.MemoryNodes)+2, maxMaskBits)
		s.add("bind memory to the nodes", unix.SYS_SET_MEMPOLICY, unix.MPOL_BIND, s.mask(r.MemoryNodes), uintptr(bits))
	}
	if r.NoASLR {
		current, _, _ := unix.RawSyscall(unix.SYS_PERSONALITY, 0xffffffff, 0, 0)
		s.add("turn ASLR off", unix.SYS_PERSONALITY, current|addrNoRandomize)
	}
	if r.NoHugePages {
		s.add("turn huge pages off", unix.SYS_PRCTL, unix.PR_SET_THP_DISABLE, 1)
	}
}

// resetSignals also undoes what perfrig's own parent ignored: a shell ignores
// SIGINT for a background job, and stop could then never reach the workload.
func (s *script) resetSignals() {
	zeros := s.store(make([]byte, 64)) // the default action, and the empty set
	for number := unix.Signal(1); number <= lastSignal; number++ {
		if number != unix.SIGKILL && number != unix.SIGSTOP {
			s.add("reset the signals", unix.SYS_RT_SIGACTION, uintptr(number), zeros, 0, signalSetSize)
		}
	}
	s.add("reset the signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, zeros, 0, signalSetSize)
}

func (s *script) add(step string, number uintptr, args ...uintptr) {
	c := &s.shared.calls[s.shared.callCount]
	c.number = number
	copy(c.args[:], args)
	s.shared.callCount++
	s.steps = append(s.steps, step)
}

// store copies data to the shared memory, and returns its address.
func (s *script) store(data []byte) uintptr {
	at := (s.used + 7) &^ 7
	s.used = at + copy(s.memory[at:], data)
	return uintptr(unsafe.Pointer(&s.memory[at]))
}

func (s *script) text(word string) uintptr { return s.store([]byte(word + "\x00")) }

func (s *script) list(words []string) uintptr {
	pointers := make([]uintptr, len(words)+1)
	for i, word := range words {
		pointers[i] = s.text(word)
	}
	return s.store(bytesOf(pointers))
}

func (s *script) mask(numbers []int) uintptr {
	words := make([]uint64, maxMaskBits/64)
	for _, number := range numbers {
		if number >= 0 && number < maxMaskBits {
			words[number/64] |= 1 << (number % 64)
		}
	}
	return s.store(bytesOf(words))
}

func bytesOf[T uint64 | uintptr](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(T(0))))
}
