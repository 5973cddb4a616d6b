package launch

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// launcherName is the launcher's argv[0]. It avoids the word perfrig, so that
// pkill -f perfrig leaves it to clean up.
const launcherName = "rig-launcher"

const (
	// When the rest of a tree is to follow its main process, it gets leftoverPause to
	// do so by itself, and after SIGTERM leftoverGrace.
	leftoverPause = 25 * time.Millisecond
	leftoverGrace = time.Second
	// What SIGKILL has not ended by then is stuck in the kernel, or another user's.
	killPatience = 10 * time.Second
)

// Any program that imports the runner can be its launcher, tests too, without
// a line in its main. During init the goroutine is also bound to the main
// thread, which the children's parent-death signal depends on.
func init() {
	if len(os.Args) == 1 && os.Args[0] == launcherName {
		serve(os.Stdin)
		syscall.Exit(0)
	}
}

func serve(socket *os.File) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	// Go raises its own limit on open files and hides the former one. Exec puts
	// that back before it fails, so workloads get the limit that the user had.
	_ = syscall.Exec("", nil, nil)

	// Go's handler for SIGCHLD would run between a workload's exit and the reading of the clock.
	var defaultAction [64]byte
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), uintptr(unsafe.Pointer(&defaultAction)), 0,
		signalSetSize, 0, 0)

	ctx, quit := signal.NotifyContext(context.Background(), unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	s := &server{orders: make(chan *order), quit: ctx.Done()}
	go func() {
		defer quit()
		s.listen(socket)
	}()
	for o := s.next(); o != nil; o = s.next() {
		if o.Start == nil {
			continue // an End that crossed the result
		}
		request := o.request()
		child, err := fork(request, o.files)
		if err != nil {
			_ = send(socket, reply{Failed: err}, nil)
			continue
		}
		group := enterCgroup(request.Cgroup, child.pid)
		_ = send(socket, reply{PID: child.pid, Keeper: child.keeper.pid}, nil)
		answer := s.supervise(child, request)
		answer.Result.CgroupPeak = group.leave(answer.Result.Usage)
		_ = send(socket, answer, nil)
	}
	(&tree{exits: reap(0, keeper{}, false)}).clear(unix.SIGTERM, leftoverPause, leftoverGrace, nil)
}

type server struct {
	orders chan *order
	quit   <-chan struct{} // closed when perfrig is gone, or the launcher is told to go
}

func (s *server) listen(socket *os.File) {
	for {
		o := new(order)
		var err error
		if o.files, err = receive(socket, o); err != nil {
			return
		}
		s.orders <- o
	}
}

func (s *server) next() *order {
	select {
	case o := <-s.orders:
		return o
	case <-s.quit:
		return nil
	}
}

func signalName(number syscall.Signal) string {
	if name := unix.SignalName(number); name != "" {
		return name
	}
	return number.String()
}

func failure(step string, err error) *ExecError {
	failed := &ExecError{Step: step, Errno: unix.EIO}
	errors.As(err, &failed.Errno)
	return failed
}
