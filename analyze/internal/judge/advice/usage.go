package advice

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/internal/units"
)

// The costs are rough upper bounds, and only rank the advice.
const (
	switchCost                        = 5e3 // nanoseconds
	branchMissCycles, cacheMissCycles = 20, 200
)

// offCPU fires in one state, unless the verdict has told of it.
func offCPU(wanted state, message string, evidence func(*subject) string) func(*subject) []hit {
	return func(s *subject) []hit {
		if s.state != wanted || s.wantsVerdict {
			return nil
		}
		return []hit{{message: message, evidence: evidence(s), stake: s.idle(), offCPU: true}}
	}
}

func cpusKeptBusy(s *subject) string { return "it kept " + units.Count(s.cpus().Value) + " CPUs busy" }

func majorFaults(s *subject) string {
	return fmt.Sprintf("%s, and %.2f CPUs busy", counted(s.usage.MajorFaults, "major fault"), s.cpus().Value)
}

// preempted speaks where the verdict is about something else.
func preempted(s *subject) []hit {
	const leastShare = 20
	if s.wall == nil || s.state == contended || s.state == tooShort || s.ofPath(s.wall.Runnable) < leastShare {
		return nil
	}
	return []hit{{
		message: "The critical path often waits for a CPU.", stake: s.ofPath(s.wall.Runnable), offCPU: true,
		evidence: fmt.Sprintf("it was runnable for %s, with %.2f CPUs busy",
			units.Duration(s.wall.Runnable), s.cpus().Value),
	}}
}

// inKernelFor reports whether the kernel has some share of the CPU time. It is false
// where that figure cannot be trusted, or the verdict has told of it.
func (s *subject) inKernelFor(share float64) bool {
	toldAsPaging := s.wantsVerdict && (s.state == pagingIn || s.state == mappingPages)
	return s.inSystem().AtLeast(share) && !toldAsPaging && !s.partlySampled
}

// forProcesses gives the advice where the kernel has spent little on each of many
// sampled processes: their starts and first page faults then explain its time.
func (s *subject) forProcesses() string {
	const many, costOfEach = 20, 20e6
	processes := s.profile.Processes
	if !processes.AtLeast(many) || s.usage.System.Above(processes.Value*costOfEach) {
		return ""
	}
	return "start fewer processes, each with more work: the samples are of " + units.Count(processes.Value)
}

func minorFaults(s *subject) []hit {
	if !s.inKernelFor(20) || !s.faultsFillSystemTime() {
		return nil
	}
	share := s.inSystem().Value
	return []hit{{
		message: "The kernel is kept busy mapping fresh pages.",
		evidence: fmt.Sprintf("%s, and %s of the CPU time in the kernel",
			counted(s.usage.MinorFaults, "minor fault"), units.Percent(share)),
		place: s.hottest(inKernel), stake: s.ofCPU(share), try: s.forProcesses(),
	}}
}

func kernelTime(s *subject) []hit {
	if !s.inKernelFor(30) {
		return nil
	}
	return []hit{{
		message: "Much of the CPU time is the kernel's.",
		evidence: fmt.Sprintf("%s of system time, %s of user time",
			units.Duration(s.usage.System.Value), units.Duration(s.usage.User.Value)),
		place: s.hottest(inKernel), stake: s.ofCPU(s.inSystem().Value), try: s.forProcesses(),
	}}
}

func frequentSwitches(s *subject) []hit {
	const leastPerSecond = 20e3
	waits, cpu := s.usage.Waits, s.cpuTime().Value
	if !s.inSystem().Above(0) || !waits.AtLeast(leastPerSecond*cpu/1e9) {
		return nil
	}
	return []hit{{
		message:  "Threads go to sleep and wake very often.",
		evidence: fmt.Sprintf("%s in %s of CPU time", counted(waits, "wait"), units.Duration(cpu)),
		place:    s.hottest(anywhere),
		stake:    s.ofCPU(min(s.inSystem().Value, 100*waits.Value*switchCost/cpu)),
	}}
}

// misses gives a hit if an event's misses could take at least some share of the cycles. Top-down knows that better.
// It needs the rate too, which the counters withhold when the counts do not belong together.
// The evidence is a format for the rate and the cycles of a miss.
func (s *subject) misses(count, rate facts.Figure, cycles, leastShare float64, message, evidence string) []hit {
	const fewestCycles = 1e8
	share := min(100, 100*count.Value*cycles/s.usage.Cycles.Value)
	isCounted := count.Known && rate.Known && !rate.Above(100) && s.usage.Cycles.AtLeast(fewestCycles)
	if len(s.pipeline.Metrics) > 0 || !isCounted || share < leastShare {
		return nil
	}
	return []hit{{
		message: message, evidence: fmt.Sprintf(evidence, units.Percent(rate.Value), cycles),
		place: s.hottest(anywhere), stake: s.ofCounted(share),
	}}
}

func branchMisses(s *subject) []hit {
	return s.misses(s.usage.BranchMisses, s.usage.BranchMissRate, branchMissCycles, 15,
		"Many branches are mispredicted.", "branch_miss_rate is %s, at up to %g cycles a miss")
}

func cacheMisses(s *subject) []hit {
	return s.misses(s.usage.CacheMisses, s.usage.CacheMissRate, cacheMissCycles, 20,
		"Many loads miss the last cache.", "llc_miss_rate is %s, at about %g cycles a miss")
}
