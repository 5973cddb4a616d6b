package counts

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfevent"
)

// namedEvents are the generic events of perf_event_open(2).
var namedEvents = []analyzer.Metric{
	{
		Name: "task-clock", Unit: report.Nanoseconds,
		Meaning: "CPU time of all threads and children, in user and kernel mode.",
	},
	{
		Name: "cpu-clock", Unit: report.Nanoseconds,
		Meaning: "Time on a CPU. For the whole system it includes idle time.",
	},
	{
		Name: "duration_time", Unit: report.Nanoseconds,
		Meaning: "Elapsed time, where perf stat was given it as an event.",
	},
	{Name: "context-switches", Meaning: "Times that a thread left its CPU, to wait or because it was preempted."},
	{Name: "cpu-migrations", Meaning: "Times that a thread moved to another CPU."},
	{Name: "page-faults", Meaning: "Accesses to a page that was not mapped yet, minor and major."},
	{Name: "minor-faults", Meaning: "Page faults served from memory."},
	{Name: "major-faults", Meaning: "Page faults that waited for storage."},
	{Name: "alignment-faults", Meaning: "Unaligned accesses that the kernel had to mend."},
	{Name: "emulation-faults", Meaning: "Instructions that the kernel had to emulate."},
	{Name: "cycles", Meaning: "Core clock cycles, at whatever frequency the core ran."},
	{Name: "instructions", Steady: true, Meaning: "Instructions retired."},
	{Name: "branches", Steady: true, Meaning: "Branch instructions retired."},
	{Name: "branch-misses", Meaning: "Branches that were mispredicted."},
	{
		Name:    "cache-references",
		Meaning: "Cache accesses: the last level on Intel, the second on AMD, the first data level on Arm.",
	},
	{Name: "cache-misses", Meaning: "Misses in the cache of cache-references."},
	{Name: "ref-cycles", Meaning: "Cycles of a constant reference clock while the core ran."},
	{Name: "bus-cycles", Meaning: "Cycles of the bus clock while the core ran."},
	{Name: "stalled-cycles-frontend", Meaning: "Cycles in which the front end delivered nothing."},
	{Name: "stalled-cycles-backend", Meaning: "Cycles in which the back end accepted nothing."},
}

// otherEvents are patterns for the names that depend on the host.
var otherEvents = []analyzer.Metric{
	{Name: "*-loads", Meaning: "Reads of a cache or TLB."},
	{Name: "*-stores", Meaning: "Writes to a cache or TLB."},
	{Name: "*-prefetches", Meaning: "Prefetches into a cache or TLB."},
	{Name: "*-load-misses", Meaning: "Reads that missed a cache or TLB."},
	{Name: "*-store-misses", Meaning: "Writes that missed a cache or TLB."},
	{Name: "*-prefetch-misses", Meaning: "Prefetches that missed a cache or TLB."},
	{Name: "*/*/*", Meaning: "An event of the PMU before the first slash, or a rate of its events."},
	{Name: "*:*", Meaning: "Hits of a tracepoint, or an event or rate with modifiers."},
}

// eventMetrics defines the counts. Less of an event is taken to be better.
func eventMetrics() []analyzer.Metric {
	return lists.Map(slices.Concat(namedEvents, otherEvents), completed)
}

func eventMetric(event string) analyzer.Metric {
	body := perfevent.ParseName(event).Body
	metric, _ := lists.Find(namedEvents, func(m analyzer.Metric) bool { return m.Name == body })
	metric.Name = event
	return completed(metric)
}

func completed(metric analyzer.Metric) analyzer.Metric {
	metric.Better, metric.Unit = report.Lower, cmp.Or(metric.Unit, report.Count)
	return metric
}

// IsGeneric reports whether every CPU knows an event by that name.
func IsGeneric(event string) bool {
	body := perfevent.ParseName(event).Body
	return slices.ContainsFunc(eventMetrics(), func(m analyzer.Metric) bool { return m.Matches(body) })
}
