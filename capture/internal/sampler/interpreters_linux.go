package sampler

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/blocked"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/runtimes"
	"github.com/perfrig/perfrig/internal/runtimes/languages"
)

// interpreter is a runtime whose stacks are read during one recording.
type interpreter struct {
	runtimes.Interpreter
	runtimes.Reader
	name string
	log  *runtimes.Log
}

type interpreters []interpreter

func newInterpreters() (all interpreters) {
	for _, language := range languages.All() {
		if found := language.Interpreter(); found != nil {
			log := runtimes.NewLog()
			all = append(all, interpreter{found, found.NewReader(log), language.Name(), log})
		}
	}
	return all
}

func (all interpreters) mayBeIn(path string) bool {
	return slices.ContainsFunc(all, func(i interpreter) bool { return i.MayBeIn(path) })
}

// follow takes any record but a sample, and reports whether it may have mapped an interpreter.
func (all interpreters) follow(raw []byte) (mapped bool) {
	pid := int32(order.Uint32(raw[headerSize:]))
	tid := pid
	switch order.Uint32(raw) {
	case unix.PERF_RECORD_MMAP2:
		mapped = slices.ContainsFunc(all, func(i interpreter) bool { return i.IsIn(pid, string(mappedPath(raw))) })
		if !mapped {
			return false
		}
	case unix.PERF_RECORD_COMM:
		if order.Uint16(raw[4:])&unix.PERF_RECORD_MISC_COMM_EXEC == 0 {
			return false
		}
	case unix.PERF_RECORD_FORK, unix.PERF_RECORD_EXIT:
		tid = int32(order.Uint32(raw[headerSize+8:]))
	default:
		return false
	}
	for _, i := range all {
		i.Forget(pid, tid)
	}
	return mapped
}

// meet lets a process be noted whose stack it is too late to read.
func (all interpreters) meet(pid int32) {
	for _, i := range all {
		i.Meet(pid)
	}
}

// interpreted is the stack of a thread, as one of the interpreters had it.
type interpreted struct {
	log *runtimes.Log // nil if there is none
	runtimes.Reading
	at uint64
}

func (all interpreters) read(pid, tid int32) interpreted {
	for _, i := range all {
		if reading, at := i.Read(pid, tid); at != 0 {
			return interpreted{i.log, reading, at}
		}
	}
	return interpreted{}
}

// readWait also tells a wait for an interpreter's global lock from any other.
func (all interpreters) readWait(t *blocked.Thread) interpreted {
	for _, i := range all {
		if t.Wait.Call != "futex" {
			break
		}
		// Such a wait has a timeout only so that the thread can ask the holder to let go.
		if holder, waits := i.WaitsForLock(t.PID, t.Arguments[0]); waits {
			t.Wait = rundir.Wait{Kind: rundir.WaitGIL, Call: t.Wait.Call, Owner: holder}
		}
	}
	return all.read(t.PID, t.TID)
}

// keep ties the stack to the sample of that time.
func (i interpreted) keep(tid int32, time uint64) {
	if i.log != nil {
		i.log.AddStack(runtimes.Stack{Time: time, TID: tid, Reading: i.Reading})
	}
}

// logs gives those of the interpreters that ran, by name.
func (all interpreters) logs() map[string]*runtimes.Log {
	logs := map[string]*runtimes.Log{}
	for _, i := range all {
		if len(i.log.Builds) > 0 {
			logs[i.name] = i.log
		}
	}
	return logs
}
