package launch

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/monotonic"
)

// exit is a process that was waited for.
type exit struct {
	pid    int
	at     time.Duration // on the monotonic clock
	status unix.WaitStatus
	usage  unix.Rusage
}

// reap waits for children, adopted ones too, until none is left or, with
// mainOnly, until main has exited. It ends the keeper right after main.
func reap(main int, k keeper, mainOnly bool) <-chan exit {
	exits := make(chan exit, 64)
	go func() {
		defer close(exits)
		for {
			var e exit
			var err error
			e.pid, err = unix.Wait4(-1, &e.status, unix.WALL, &e.usage)
			e.at = monotonic.Now()
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if err != nil {
				return
			}
			switch e.pid {
			case k.pid:
				k.pid = 0
				continue
			case main:
				k.end()
			}
			exits <- e
			if e.pid == main && mainOnly {
				return
			}
		}
	}()
	return exits
}

// tree is the launcher's descendants.
type tree struct {
	main     int
	exits    <-chan exit
	ended    *exit // the main process, once it has
	usage    Usage
	lastExit time.Duration // on the monotonic clock
	// interrupted got SIGINT together with the main process.
	interrupted []int
}

// note counts a process. The kernel has already added to it the children that it waited for.
func (t *tree) note(e exit) {
	t.usage = t.usage.plus(usageOf(&e.usage), 1)
	t.lastExit = e.at
	if e.pid == t.main && t.ended == nil {
		t.ended = &e
	}
}

// drain reports whether the tree became empty within the given time.
func (t *tree) drain(within time.Duration, quit <-chan struct{}) bool {
	timer := time.NewTimer(within)
	defer timer.Stop()
	for {
		select {
		case e, more := <-t.exits:
			if !more {
				return true
			}
			t.note(e)
		case <-timer.C:
			return false
		case <-quit:
			return false
		}
	}
}

// signal returns how many processes it reached.
func (t *tree) signal(number syscall.Signal, mainOnly bool) int {
	pids := []int{t.main}
	switch {
	case !mainOnly:
		pids = members()
		if number == unix.SIGINT { // a second one may cut their clean-up short
			pids = slices.DeleteFunc(pids, func(pid int) bool { return slices.Contains(t.interrupted, pid) })
		}
	case number == unix.SIGINT && runsCommandString(t.main):
		// A shell holds SIGINT back until its command has ended, and does not pass it on.
		t.interrupted = descendants(t.main, runsCommandString)
		pids = append(pids, t.interrupted...)
	}
	for _, pid := range pids {
		_ = unix.Kill(pid, number)
		if number != 0 && isStopped(pid) {
			_ = unix.Kill(pid, unix.SIGCONT) // or the signal would stay pending
		}
	}
	return len(pids)
}

// runsCommandString is true of the shell that a recipe's string became, and of its subshells.
func runsCommandString(pid int) bool {
	args, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return bytes.HasPrefix(args, []byte("/bin/sh\x00-c\x00"))
}

func isStopped(pid int) bool {
	fields := status(strconv.Itoa(pid))
	return len(fields) > 0 && string(fields[0]) == "T"
}

// clear waits for pause, signals what is left, and kills it after grace. It
// returns the number of survivors.
func (t *tree) clear(number syscall.Signal, pause, grace time.Duration, quit <-chan struct{}) int {
	if t.drain(pause, quit) {
		return 0
	}
	t.signal(number, false)
	if t.drain(grace, quit) {
		return 0
	}
	return t.kill()
}

// kill repeats itself, since a process may fork between the search and the signal.
func (t *tree) kill() (survivors int) {
	for start := time.Now(); time.Since(start) < killPatience; {
		survivors = t.signal(unix.SIGKILL, false)
		if t.drain(10*time.Millisecond, nil) {
			return 0
		}
	}
	return max(survivors, 1)
}

// members lists the processes of the tree that have not been waited for.
func members() []int { return descendants(os.Getpid(), func(int) bool { return true }) }

// names lists the programs that still run in the tree, each once.
func (t *tree) names() []string {
	var names []string
	for _, pid := range members() {
		name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
		if Alive(pid) {
			names = append(names, string(bytes.TrimSpace(name)))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// descendants lists the processes below root, parents first. It looks below
// only those for which enter is true.
func descendants(root int, enter func(pid int) bool) []int {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if fields := status(entry.Name()); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		if enter(found[i]) {
			found = append(found, children[found[i]]...)
		}
	}
	return found
}

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	fields := status(strconv.Itoa(pid))
	return len(fields) > 0 && string(fields[0]) != "Z"
}

// status gives the fields of /proc/PID/stat after the name, which may hold
// anything: the state, the parent, and so on.
func status(pid string) [][]byte {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	return bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
}
