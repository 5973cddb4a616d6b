package launch

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// child is a process that is set up, and waits to execute.
//
// os/exec cannot make one. It shares the parent's memory until the exec, and
// Linux then reports the parent's peak as the child's. So this is a real fork,
// after which the child gives back the memory that it inherited.
type child struct {
	pid    int
	gate   int // a byte written here lets it go on
	script *script
	keeper keeper
}

// fork takes over the three files.
func fork(request *Request, files []int) (*child, *ExecError) {
	defer func() {
		for _, file := range files {
			_ = unix.Close(file)
		}
	}()
	if len(files) != len(request.Files) {
		return nil, failure("pass the standard files", unix.EMFILE)
	}
	gate, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, failure("fork", err)
	}
	var hold [2]int
	if err := unix.Pipe2(hold[:], unix.O_CLOEXEC); err != nil {
		_, _ = unix.Close(gate[0]), unix.Close(gate[1])
		return nil, failure("fork", err)
	}
	c := &child{gate: gate[0], keeper: keeper{hold: hold[1]}}
	if c.script, err = newScript(request, files, gate[1]); err == nil {
		c.pid, err = c.script.fork(gate, hold)
	}
	_, _ = unix.Close(gate[1]), unix.Close(hold[0])
	if err != nil {
		c.close()
		return nil, failure("fork", err)
	}
	ready := c.ready()
	c.keeper.pid = int(c.script.shared.keeper)
	if !ready {
		defer c.close()
		_, _ = unix.Wait4(c.pid, nil, 0, nil)
		if _, _, failed := c.outcome(); failed != nil {
			return nil, failed
		}
		return nil, failure("fork", unix.ESRCH)
	}
	resetPeak(c.pid) // next to nothing is resident now
	return c, nil
}

func (c *child) ready() bool {
	for {
		n, err := unix.Read(c.gate, make([]byte, 1))
		if !errors.Is(err, unix.EINTR) {
			return n == 1
		}
	}
}

func (c *child) release() { _ = unix.Send(c.gate, []byte{0}, unix.MSG_NOSIGNAL) }

// outcome gives the time of the exec and the usage up to it, or what failed.
func (c *child) outcome() (started Instant, before Usage, failed *ExecError) {
	shared := c.script.shared
	if shared.errno != 0 {
		failed = &ExecError{Step: c.script.steps[shared.failed], Errno: shared.errno}
	}
	started = Instant{Monotonic: time.Duration(shared.started.Nano()), Wall: time.Unix(shared.date.Unix()).UTC()}
	return started, usageOf(&shared.usage), failed
}

func (c *child) close() {
	c.keeper.end()
	_, _ = unix.Close(c.gate), unix.Close(c.keeper.hold)
	if c.script != nil {
		_ = unix.Munmap(c.script.memory)
	}
}

func (s *script) fork(gate, hold [2]int) (int, error) {
	maps, _ := os.ReadFile("/proc/self/maps")
	s.shared.regionCount = copy(s.shared.regions[:], inherited(string(maps)))
	s.shared.gate, s.shared.hold = gate, hold
	pid, errno := forkAndRun(s.shared, uintptr(os.Getpagesize()))
	if errno != 0 {
		return 0, errno
	}
	return int(pid), nil
}

// forkAndRun returns only in the parent. The child has one thread and no
// runtime, and soon no heap or globals either: it must not allocate, grow its
// stack, take a signal, or touch anything but shared and its own frame.
//
//go:nosplit
//go:norace
//go:nocheckptr
func forkAndRun(shared *shared, page uintptr) (uintptr, syscall.Errno) {
	all, former := ^uint64(0), uint64(0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&all)),
		uintptr(unsafe.Pointer(&former)), signalSetSize, 0, 0)
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if pid != 0 || errno != 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&former)), 0,
			signalSetSize, 0, 0)
		return pid, errno
	}

	_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE, uintptr(shared.gate[0]), 0, 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE, uintptr(shared.hold[1]), 0, 0, 0, 0, 0)
	cloneKeeper(uintptr(shared.gate[1]), uintptr(shared.hold[0]), &shared.keeper)

	frame := uintptr(unsafe.Pointer(&all)) &^ (page - 1)
	keepFrom, keepTo := frame-page, frame+2*page
	for _, r := range shared.regions[:shared.regionCount] {
		if below := min(r.end, keepFrom); r.start < below {
			_, _, _ = syscall.RawSyscall6(r.call, r.start, below-r.start, unix.MADV_DONTNEED, 0, 0, 0)
		}
		if above := max(r.start, keepTo); above < r.end {
			_, _, _ = syscall.RawSyscall6(r.call, above, r.end-above, unix.MADV_DONTNEED, 0, 0, 0)
		}
	}
	for i := range shared.callCount {
		c := &shared.calls[i]
		if _, _, errno := syscall.RawSyscall6(c.number, c.args[0], c.args[1], c.args[2], c.args[3], c.args[4], 0); errno != 0 {
			shared.failed, shared.errno = i, errno
			break
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 127, 0, 0, 0, 0, 0)
	}
}
