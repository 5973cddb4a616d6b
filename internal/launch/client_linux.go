package launch

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Supported says why processes cannot be launched on this system, if so.
func Supported() error { return nil }

// Launcher runs one process tree at a time: Start, then Release or End, then
// Wait. End may be called while another goroutine waits. The zero value is
// ready, and starts its process on first use.
type Launcher struct {
	lock    sync.Mutex // guards the two fields, and writing to the socket
	socket  *os.File
	process *exec.Cmd
	pid     int // of the workload
	family  Family
}

// Warm starts the launcher's process ahead of its first use, so that it loads while the caller does other work.
// If that fails, Start tries again and says why.
func (l *Launcher) Warm() { _ = l.open() }

// Start sets a process up and holds it just before its exec.
func (l *Launcher) Start(request *Request) (pid int, err error) {
	if err := l.open(); err != nil {
		return 0, fmt.Errorf("cannot start the launcher: %w", err)
	}
	l.pid = 0
	l.order(startOrder(request))
	answer, err := l.await()
	l.pid = answer.PID
	l.family = Family{Main: answer.PID, Adopter: l.process.Process.Pid, Keeper: answer.Keeper}
	return answer.PID, err
}

// Family tells where the tree of the last Start is.
func (l *Launcher) Family() Family { return l.family }

// Release lets the held process execute.
func (l *Launcher) Release() { l.order(&order{Release: true}) }

// End ends the tree, or the held process.
func (l *Launcher) End(ending Ending) { l.order(&order{End: &ending}) }

// Wait returns when the main process has exited and the rest of its tree is gone.
func (l *Launcher) Wait() (Result, error) {
	answer, err := l.await()
	if answer.Result.Survivors > 0 {
		l.Close() // a new launcher does not count them towards the next tree
	}
	return answer.Result, err
}

// Close ends whatever still runs, and the launcher.
func (l *Launcher) Close() {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.socket != nil {
		_ = l.socket.Close()
		_ = l.process.Wait()
		l.socket = nil
	}
}

// SignalNamed returns the signal with a name such as INT, or 0.
func SignalNamed(name string) syscall.Signal { return unix.SignalNum("SIG" + name) }

func (l *Launcher) open() error {
	if l.socket != nil {
		return nil
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := pollable(pair[0]), os.NewFile(uintptr(pair[1]), "perfrig")
	defer theirs.Close()
	// With a single processor, Go's monitor thread sleeps as soon as the launcher waits.
	process := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{launcherName}, Env: []string{"GOMAXPROCS=1"}, Dir: "/",
		Stdin: theirs, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := process.Start(); err != nil {
		_ = ours.Close()
		return err
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.socket, l.process = ours, process
	return nil
}

// order ignores errors: a launcher that is gone shows when its reply is awaited.
func (l *Launcher) order(o *order) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.socket != nil {
		_ = send(l.socket, o, o.files)
	}
}

func (l *Launcher) await() (reply, error) {
	var answer reply
	awaitInput(l.socket)
	if _, err := receive(l.socket, &answer); err != nil {
		if l.pid > 0 {
			_ = unix.Kill(-l.pid, unix.SIGKILL) // the most that can be done without it
		}
		l.Close()
		return reply{}, fmt.Errorf("the launcher died (%s)", l.process.ProcessState)
	}
	if answer.Failed != nil {
		return answer, answer.Failed
	}
	return answer, nil
}
