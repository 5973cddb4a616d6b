package launch

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/monotonic"
)

// cutoff is what a tree had used when it was told to stop. The kernel's exact account comes only
// with each exit, by when it includes the grace period, so this one is read from /proc.
type cutoff struct {
	at    time.Duration // on the monotonic clock
	usage Usage
	// /proc forgets the switches of threads and children that are gone, so they cannot be added up.
	// The later ones are counted instead, and taken out of the exact account.
	over  chan struct{}
	later chan Usage
}

func cutOff(t *tree) *cutoff {
	c := &cutoff{at: monotonic.Now(), usage: t.usage, over: make(chan struct{}), later: make(chan Usage)}
	// Finding the others takes milliseconds, so the main process is read first.
	if t.ended == nil {
		c.usage = c.usage.plus(usageSoFar(t.main), 1)
	}
	pids := members()
	for _, pid := range pids {
		if pid != t.main {
			c.usage = c.usage.plus(usageSoFar(pid), 1)
		}
	}
	atCutoff := map[string]Usage{}
	readSwitches(pids, atCutoff)
	go c.countLaterSwitches(atCutoff)
	return c
}

// partOf returns the part of the tree's final usage that came before the cutoff. The peak stays as it is:
// a program that takes memory in order to stop needs that memory.
func (c *cutoff) partOf(final Usage) Usage {
	close(c.over)
	earlier := final.since(<-c.later)
	part := c.usage
	part.PeakRSS = final.PeakRSS
	part.VoluntarySwitches, part.InvoluntarySwitches = earlier.VoluntarySwitches, earlier.InvoluntarySwitches
	return part
}

func (c *cutoff) countLaterSwitches(atCutoff map[string]Usage) {
	const every = 20 * time.Millisecond
	latest := map[string]Usage{}
	for {
		select {
		case <-time.After(every):
			readSwitches(members(), latest)
		case <-c.over:
			var later Usage
			for thread, switches := range latest {
				later = later.plus(switches.since(atCutoff[thread]), 1)
			}
			c.later <- later
			return
		}
	}
}

func readSwitches(pids []int, byThread map[string]Usage) {
	for _, pid := range pids {
		threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/status")
		for _, path := range threads {
			counts := readCounts(path)
			if len(counts) > 0 {
				byThread[path] = Usage{
					VoluntarySwitches:   counts["voluntary_ctxt_switches"],
					InvoluntarySwitches: counts["nonvoluntary_ctxt_switches"],
				}
			}
		}
	}
}

// usageSoFar covers a process and the children that it has waited for, but not their switches or peak.
func usageSoFar(pid int) Usage {
	own, children := ownAndChildren(pid)
	return own.plus(children, 1)
}

// ownAndChildren has the storage figures of both in own, since the kernel does not part them.
func ownAndChildren(pid int) (own, children Usage) {
	// Positions in /proc/PID/stat, counted from the state. Each is followed by the same for the children.
	const minorFaults, majorFaults = 7, 9
	const user, system, childrenUser, childrenSystem = 11, 12, 13, 14
	const tick = 10 * time.Millisecond // USER_HZ is 100 everywhere

	fields := status(strconv.Itoa(pid))
	if len(fields) <= childrenSystem {
		return own, children
	}
	number := func(position int) int64 {
		value, _ := strconv.ParseInt(string(fields[position]), 10, 64)
		return value
	}
	// The ticks only divide the process's own time, which its CPU clock has to the nanosecond.
	spent, inSystem := cpuTime(pid), time.Duration(0)
	if ticks := number(user) + number(system); ticks > 0 {
		inSystem = spent / time.Duration(ticks) * time.Duration(number(system))
	}
	io := readCounts("/proc/" + strconv.Itoa(pid) + "/io")
	own = Usage{
		User: spent - inSystem, System: inSystem, MinorFaults: number(minorFaults), MajorFaults: number(majorFaults),
		ReadBytes: io["read_bytes"], WrittenBytes: io["write_bytes"],
	}
	children = Usage{
		User: time.Duration(number(childrenUser)) * tick, System: time.Duration(number(childrenSystem)) * tick,
		MinorFaults: number(minorFaults + 1), MajorFaults: number(majorFaults + 1),
	}
	return own, children
}

func cpuTime(pid int) time.Duration {
	const scheduled = 2 // CPUCLOCK_SCHED; the id is made as clock_getcpuclockid makes it
	var spent unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduled), &spent) // 0 for a process that is gone
	return time.Duration(spent.Nano())
}

// readCounts reads the lines "name: number" of a file in /proc.
func readCounts(path string) map[string]int64 {
	text, _ := os.ReadFile(path)
	counts := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		counts[name], _ = strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(value), " kB"), 10, 64)
	}
	return counts
}
