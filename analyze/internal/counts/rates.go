package counts

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

// rate is one event divided by another.
type rate struct {
	analyzer.Metric
	over, under string
}

var (
	ipc = rate{analyzer.Metric{
		Name: "ipc", Unit: "per cycle", Better: report.Higher,
		Meaning: "Instructions retired in a cycle.", Formula: "instructions / cycles",
	}, "instructions", "cycles"}
	branchMissRate = share("branch_miss_rate", "branch-misses", "branches", "Share of branches that were mispredicted.")
	llcMissRate    = share("llc_miss_rate", "LLC-load-misses", "LLC-loads",
		"Share of loads from the last cache that missed it.")
)

// rates are those that perf stat prints beside the generic events.
var rates = []rate{
	ipc,
	branchMissRate,
	share("cache_miss_rate", "cache-misses", "cache-references", "Share of cache references that missed."),
	share("l1d_miss_rate", "L1-dcache-load-misses", "L1-dcache-loads",
		"Share of loads that missed the first data cache."),
	share("l1i_miss_rate", "L1-icache-load-misses", "L1-icache-loads",
		"Share of fetches that missed the instruction cache."),
	llcMissRate,
	share("dtlb_miss_rate", "dTLB-load-misses", "dTLB-loads", "Share of loads that missed the data TLB."),
	share("itlb_miss_rate", "iTLB-load-misses", "iTLB-loads",
		"Misses of the instruction TLB for its counted accesses."),
	share("frontend_stall_rate", "stalled-cycles-frontend", "cycles",
		"Share of cycles in which the front end delivered nothing."),
	share("backend_stall_rate", "stalled-cycles-backend", "cycles",
		"Share of cycles in which the back end accepted nothing."),
}

func share(name, over, under, meaning string) rate {
	metric := analyzer.Share(name, meaning)
	metric.Better, metric.Formula = report.Lower, over+" / "+under
	return rate{metric, over, under}
}

var (
	cpusUsedMetric = analyzer.Metric{
		Name: "cpus_used", Unit: "CPUs", Formula: "task-clock / wall_time",
		Meaning: "CPUs kept busy on average. Well under 1, the workload mostly waits.",
	}
	clockRateMetric = analyzer.Metric{
		Name: "clock_rate", Unit: "GHz", Formula: "cycles / task-clock", Detail: true,
		Meaning: "Mean frequency of the cores while they ran the workload.",
	}
)

func rateMetrics() []analyzer.Metric {
	metrics := []analyzer.Metric{cpusUsedMetric, clockRateMetric}
	for _, r := range rates {
		metrics = append(metrics, r.Metric)
	}
	return metrics
}

// cpusUsed falls back on the times from wait4 where counting is denied.
func (s Set) cpusUsed(record *rundir.Execution) (float64, bool) {
	times := record.Times
	if times == nil || times.Wall <= 0 {
		return 0, false
	}
	if clock, found := s.plain("task-clock"); found {
		return clock.value() / float64(cmp.Or(record.CountedFor, times.Wall)), true
	}
	asked := slices.ContainsFunc(record.Unavailable, func(u rundir.Unavailable) bool { return u.Name == "task-clock" })
	cpu, known := times.CPU()
	if !asked || !known {
		return 0, false
	}
	return float64(cpu) / float64(times.Wall), true
}

// Rates gives those that the counts allow, and says why others are withheld.
// A rate is named after its events: instructions:u and cycles:u make ipc:u.
func (s Set) Rates() (metrics []report.Metric, withheld []report.Unavailable) {
	events := s.best()
	for _, r := range rates {
		for _, over := range events {
			if over.name.Body != r.over {
				continue
			}
			name, under := over.name, over.name
			name.Body, under.Body = r.Name, r.under
			named := r
			named.Name = name.String()
			isIt := func(m report.Metric) bool { return m.Name == named.Name }
			if s.named(under) == nil || slices.ContainsFunc(metrics, isIt) {
				continue
			}
			if value, missing := named.of(s, over.name, under); missing != nil {
				withheld = append(withheld, *missing)
			} else {
				metrics = append(metrics, named.Of(value))
			}
		}
	}
	cycles, hasCycles := s.plain("cycles")
	clock, hasClock := s.plain("task-clock")
	if hasCycles && hasClock && !cycles.userOnly() && clock.value() > 0 {
		metrics = append(metrics, clockRateMetric.Of(cycles.value()/clock.value()))
	}
	return metrics, withheld
}

// of works the rate out from the pair of counts that ran together for longest. It is NaN if it is missing.
func (r rate) of(s Set, overName, underName perfevent.Name) (value float64, missing *report.Unavailable) {
	var top, bottom *count
	unders := s.named(underName)
	for _, over := range s.named(overName) {
		for _, under := range unders {
			together := over.group == under.group && over.group != 0 || over.share() == 1 && under.share() == 1
			if together && (top == nil || over.share() > top.share()) {
				top, bottom = &over, &under
			}
		}
	}
	switch {
	case top == nil:
		return math.NaN(), &report.Unavailable{
			Name: r.Name, State: report.NotCounted,
			Reason: fmt.Sprintf("%s and %s did not run at the same times", overName, underName),
			Remedy: fmt.Sprintf("put them in one group: events: [[%s, %s]]", underName, overName),
		}
	case bottom.raw() == 0:
		return math.NaN(), new(r.Absent(fmt.Sprintf("the count of %s is 0", underName), ""))
	case r.Unit == report.Percent:
		return stats.Share(top.raw(), bottom.raw()), nil
	}
	return top.raw() / bottom.raw(), nil
}
