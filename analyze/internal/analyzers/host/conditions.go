package host

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// What a condition must reach to become a finding. The kernel counts CPU time
// in steps of 10 ms, so a short run proves nothing.
const (
	leastTime        = 200e6 // nanoseconds of steal time, or of neighbours' CPU time
	leastStealShare  = 0.02  // of the time that the CPUs wanted to run
	leastNeighbours  = 0.5   // CPUs kept busy by others
	leastCrowding    = 0.10  // their share of all CPUs
	leastPinnedShare = 0.15  // their share of the CPUs to which the workload was pinned
	leastSwap        = 1 << 20
)

// usage is what the run itself asked of a host.
type usage struct {
	cpuTime float64 // of all executions, in nanoseconds
	foreign bool    // it watched processes that it did not start, whose time looks like a neighbour's
	// fruitless says that every execution failed, so there is no figure that noise could have moved.
	fruitless bool
}

// change is how much a running total grew during the run, or 0 if unknown.
func change(h *rundir.Host, name string) float64 {
	before, known := h.Before[name]
	if !known {
		return 0
	}
	return max(0, h.After[name]-before)
}

func conditionFindings(h *rundir.Host, used usage) []report.Finding {
	var findings []report.Finding
	if evidence := neighbours(h, used); evidence != "" && !used.fruitless {
		findings = append(findings, busyNeighbours.Of("Other processes were busy during the run.", evidence))
	}
	steal := change(h, rundir.StealTime)
	share := steal / (steal + change(h, rundir.BusyTime))
	if steal >= leastTime && share >= leastStealShare && !used.fruitless {
		evidence := fmt.Sprintf("%s was stolen, %s of the time that the CPUs wanted to run",
			units.Duration(steal), units.Percent(100*share))
		findings = append(findings, stealTime.Of("The hypervisor took CPU time from this machine.", evidence))
	}
	core, socket := change(h, rundir.CoreThrottles), change(h, rundir.PackageThrottles)
	if core+socket > 0 && change(h, rundir.OnlineCPUs) == 0 {
		evidence := fmt.Sprintf("%s and %s during the run",
			units.Plural(core, "core throttling event"), units.Plural(socket, "package event"))
		findings = append(findings, thermalThrottling.Of("The CPU slowed down because it was too hot.", evidence))
	}
	if count := change(h, rundir.QuotaThrottles); count > 0 {
		evidence := fmt.Sprintf("it was throttled %s, for %s in all%s", units.Plural(count, "time"),
			units.Duration(change(h, rundir.QuotaTime)),
			facts(h.Fingerprint).as(", at a limit of %s CPUs", "cpu_limit"))
		findings = append(findings, quotaThrottling.Of("The container's CPU limit paused its processes.", evidence))
	}
	if in, out := change(h, rundir.SwappedIn), change(h, rundir.SwappedOut); in+out >= leastSwap {
		evidence := fmt.Sprintf("%s in and %s out", units.Bytes(in), units.Bytes(out))
		findings = append(findings, swapping.Of("The host swapped during the run.", evidence))
	}
	if kills := change(h, rundir.OOMKills); kills > 0 {
		evidence := units.Plural(kills, "kill") + " in perfrig's control group"
		findings = append(findings, outOfMemory.Of("The kernel killed for lack of memory during the run.", evidence))
	}
	return findings
}

// neighbours describes the CPU time that was neither the workload's nor
// perfrig's, if it was enough to matter.
func neighbours(h *rundir.Host, used usage) string {
	elapsed := change(h, rundir.Clock)
	if used.foreign || elapsed == 0 {
		return ""
	}
	own := max(change(h, rundir.OwnTime), used.cpuTime)
	if pinned := h.Before[rundir.PinnedCPUs]; pinned > 0 && pinned == h.After[rundir.PinnedCPUs] {
		others := change(h, rundir.PinnedBusyTime) - own
		if others >= leastTime && others/elapsed >= leastPinnedShare*pinned {
			return fmt.Sprintf("they kept %.1f of the workload's %s busy", others/elapsed, units.Plural(pinned, "CPU"))
		}
	}
	cpus := h.Before[rundir.OnlineCPUs]
	others := change(h, rundir.BusyTime) - own
	if others >= leastTime && others/elapsed >= max(leastNeighbours, leastCrowding*cpus) {
		return fmt.Sprintf("they kept %.1f of %s busy, apart from this run's own %.1f", others/elapsed,
			units.Plural(cpus, "CPU"), own/elapsed)
	}
	return ""
}
