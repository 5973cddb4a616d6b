package perfevent

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// Event is one event on one PMU, ready to open.
type Event struct {
	Name   string
	Type   uint32
	Config [3]uint64
	// Exclude holds the attr's exclude bits. With none, an ordinary user falls
	// back to user mode.
	Exclude uint64
	Precise int // precise_ip when sampling, or MostPrecise
	// Core is the PMU's name on a host with several kinds of core. The event
	// then runs only while a task is on one of that kind.
	Core string
	// CPUs are the only ones to open it on; nil means all.
	CPUs []int
	// Shared events belong to a package or a device, never to a process.
	Shared bool
	// Scale turns a count into Unit. It is 0 for plain counts.
	Scale float64
	Unit  string
}

// MostPrecise asks for as little skid as the CPU can give.
const MostPrecise = -1

// attrSize is PERF_ATTR_SIZE_VER7. Older perf refuses a file with a larger attr.
const attrSize = 128

// Attr is the event's attr, with nothing yet about when and what to record.
func (e Event) Attr() unix.PerfEventAttr {
	return unix.PerfEventAttr{
		Type: e.Type, Size: attrSize, Config: e.Config[0], Ext1: e.Config[1], Ext2: e.Config[2], Bits: e.Exclude,
	}
}

// IsClock reports whether the event counts nanoseconds.
func (e Event) IsClock() bool {
	return e.isSoftware(unix.PERF_COUNT_SW_CPU_CLOCK) || e.isSoftware(unix.PERF_COUNT_SW_TASK_CLOCK)
}

func (e Event) isSoftware(config uint64) bool {
	return e.Type == unix.PERF_TYPE_SOFTWARE && e.Config[0] == config
}

// kernelOnly reports whether the event would read 0 with the kernel left out,
// however often it happened. The tracepoints of system calls fire with the
// user's registers, and so do count.
func (e Event) kernelOnly() bool {
	return e.isSoftware(unix.PERF_COUNT_SW_CONTEXT_SWITCHES) || e.isSoftware(unix.PERF_COUNT_SW_CPU_MIGRATIONS) ||
		e.Type == unix.PERF_TYPE_TRACEPOINT && !strings.HasPrefix(e.Name, "syscalls:")
}

// NeedsPMU is false for the events that the kernel counts by itself.
func (e Event) NeedsPMU() bool {
	return e.Type != unix.PERF_TYPE_SOFTWARE && e.Type != unix.PERF_TYPE_TRACEPOINT
}

// onCorePMU reports whether the event is of a type that the kernel hands to the CPU's own PMU.
func (e Event) onCorePMU() bool {
	return e.Type == unix.PERF_TYPE_HARDWARE || e.Type == unix.PERF_TYPE_HW_CACHE || e.Type == unix.PERF_TYPE_RAW
}

// modify applies the modifiers of perf-list(1). Naming some of a set of
// places, such as u of u, k and h, leaves out the others.
func (e *Event) modify(modifiers string) error {
	if strings.Trim(modifiers, modifierLetters) != "" || strings.Count(modifiers, "p") > 3 {
		return fmt.Errorf("unknown modifiers %q; they are u, k, h, I, G, H, up to three p, and P", modifiers)
	}
	for _, set := range []struct {
		letters string
		bits    []uint64
	}{
		{"ukh", []uint64{unix.PerfBitExcludeUser, unix.PerfBitExcludeKernel, unix.PerfBitExcludeHv}},
		{"GH", []uint64{unix.PerfBitExcludeGuest, unix.PerfBitExcludeHost}},
	} {
		for i, letter := range set.letters {
			if strings.ContainsAny(modifiers, set.letters) && !strings.ContainsRune(modifiers, letter) {
				e.Exclude |= set.bits[i]
			}
		}
	}
	if strings.Contains(modifiers, "I") {
		e.Exclude |= unix.PerfBitExcludeIdle
	}
	e.Precise = strings.Count(modifiers, "p")
	if strings.Contains(modifiers, "P") {
		e.Precise = MostPrecise
	}
	return nil
}
