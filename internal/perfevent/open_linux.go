package perfevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	perf "github.com/hodgesds/perf-utils"
	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/topology"
)

// Target is what to watch.
type Target struct {
	// PID is held before its exec, unless Running. It is 0 for the whole system.
	PID     int
	Running bool
}

// StartBits are the attr bits of a group's leader: it follows threads and
// children, and starts at the exec where one is to come.
func (t Target) StartBits() uint64 {
	switch {
	case t.PID == 0:
		return unix.PerfBitDisabled
	case t.Running:
		return unix.PerfBitDisabled | unix.PerfBitInherit
	}
	return unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec
}

// Any stands for every task or every CPU.
const Any = -1

// Threads lists the tasks to open an event on. Inheritance covers only those
// made later, so a running process needs one for each thread that it and its
// descendants have now.
func (h *Host) Threads(t Target) []int {
	if t.PID == 0 {
		return []int{Any}
	}
	var threads []int
	if t.Running {
		for _, pid := range h.Family(t.PID) {
			threads = append(threads, topology.Numbered(h.root, fmt.Sprint("proc/", pid, "/task"), "")...)
		}
	}
	if len(threads) == 0 {
		return []int{t.PID}
	}
	return threads
}

// Descriptor is one open event.
type Descriptor int

var _ perf.Profiler = Descriptor(0)

// NoLeader opens an event outside any group, or as the leader of a new one.
const NoLeader Descriptor = -1

const (
	modeBits     = unix.PerfBitExcludeUser | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
	userModeBits = unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
)

// Open opens the event with attr. If the kernel is denied to this user and the
// event makes sense without it, Open narrows attr to user mode and tries again.
func (e Event) Open(attr *unix.PerfEventAttr, thread, cpu int, leader Descriptor) (Descriptor, error) {
	fd, err := openAttr(attr, thread, cpu, leader)
	if !isDenial(err) || attr.Bits&modeBits != 0 || e.kernelOnly() || thread == Any {
		return Descriptor(fd), err
	}
	narrowed := *attr
	narrowed.Bits |= userModeBits
	fd, narrowedErr := openAttr(&narrowed, thread, cpu, leader)
	switch {
	case narrowedErr == nil:
		*attr = narrowed
	case errors.Is(narrowedErr, unix.EINVAL) && leader == NoLeader && e.Type >= unix.PERF_TYPE_MAX:
		return NoLeader, err // a PMU such as msr takes no exclude bit, so rights are what is missing
	}
	return Descriptor(fd), narrowedErr
}

// openAttr leaves the kernel out of the call chains of an event that leaves it
// out. Some kernels would deny even a user-mode event for those frames.
func openAttr(attr *unix.PerfEventAttr, thread, cpu int, leader Descriptor) (int, error) {
	if attr.Sample_type&unix.PERF_SAMPLE_CALLCHAIN != 0 && attr.Bits&unix.PerfBitExcludeKernel != 0 {
		attr.Bits |= unix.PerfBitExcludeCallchainKernel
	}
	return unix.PerfEventOpen(attr, thread, cpu, int(leader), unix.PERF_FLAG_FD_CLOEXEC)
}

// Narrowed reports whether Open had to leave the kernel out of attr.
func (e Event) Narrowed(attr *unix.PerfEventAttr) bool {
	return attr.Bits&modeBits != e.Exclude&modeBits
}

// Start enables the event, with its group and its inherited copies.
func (d Descriptor) Start() error { return unix.IoctlSetInt(int(d), unix.PERF_EVENT_IOC_ENABLE, 0) }

// Stop disables it.
func (d Descriptor) Stop() error { return unix.IoctlSetInt(int(d), unix.PERF_EVENT_IOC_DISABLE, 0) }

// Reset sets the count, but not the times, to 0.
func (d Descriptor) Reset() error { return unix.IoctlSetInt(int(d), unix.PERF_EVENT_IOC_RESET, 0) }

// Close releases it.
func (d Descriptor) Close() error { return unix.Close(int(d)) }

// readFormat is what Profile expects. Members of a group are read one by one:
// reading a whole inherited group fails while any child is forking or exiting.
const readFormat = unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING

// Profile reads the count, summed over the inherited copies.
func (d Descriptor) Profile(value *perf.ProfileValue) error {
	var raw [24]byte
	n, err := unix.Read(int(d), raw[:])
	if err == nil && n < len(raw) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("reading a counter: %w", err)
	}
	word := func(i int) uint64 { return binary.NativeEndian.Uint64(raw[8*i:]) }
	*value = perf.ProfileValue{Value: word(0), TimeEnabled: word(1), TimeRunning: word(2)}
	return nil
}
