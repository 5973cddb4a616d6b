package timing

import (
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

var wallTime = analyzer.Metric{
	Name: analyzer.WallTime, Unit: report.Nanoseconds, Better: report.Lower, Primary: true, Headline: true,
	Meaning: "Time from the start of the command to the end of its last process, or to its stop.",
}

func elapsed(e *analyzer.Execution) (float64, bool) { return float64(e.Record.Times.Wall), true }

func cpuTime(e *analyzer.Execution) (float64, bool) {
	spent, known := e.Record.Times.CPU()
	return float64(spent), known
}

// recorded is a metric that an execution's record may hold.
type recorded struct {
	analyzer.Metric
	read func(*analyzer.Execution) (value float64, known bool)
}

var recordedMetrics = []recorded{
	{analyzer.Duration("user_time", "CPU time of the process tree in its own code."),
		func(e *analyzer.Execution) (float64, bool) { return optional(e.Record.Times.User) }},
	{analyzer.Duration("system_time", "CPU time of the process tree in the kernel."),
		func(e *analyzer.Execution) (float64, bool) { return optional(e.Record.Times.System) }},
	{analyzer.Metric{
		Name: analyzer.PeakRSS, Unit: report.Bytes, Better: report.Lower, Steady: true, Peak: true,
		Meaning: "Most resident memory of the largest single process, as in GNU time.",
	}, resource(func(r *rundir.Resources) int64 { return r.PeakRSS })},
	{analyzer.Metric{
		Name: "minor_faults", Unit: report.Count, Better: report.Lower, Steady: true, Detail: true,
		Meaning: "Page faults served from memory.",
	}, resource(func(r *rundir.Resources) int64 { return r.MinorFaults })},
	{detail("major_faults", report.Count, "Page faults that waited for storage."),
		resource(func(r *rundir.Resources) int64 { return r.MajorFaults })},
	{detail("voluntary_switches", report.Count, "Times that a thread gave up its CPU to wait."),
		resource(func(r *rundir.Resources) int64 { return r.VoluntarySwitches })},
	{detail("involuntary_switches", report.Count, "Times that a thread lost its CPU to another."),
		resource(func(r *rundir.Resources) int64 { return r.InvoluntarySwitches })},
	{detail("read_bytes", report.Bytes, "Bytes read from storage; reads from the page cache are left out."),
		resource(func(r *rundir.Resources) int64 { return r.ReadBytes })},
	{detail("written_bytes", report.Bytes, "Bytes written to storage, or to the page cache on the way there."),
		resource(func(r *rundir.Resources) int64 { return r.WrittenBytes })},
}

func detail(name, unit, meaning string) analyzer.Metric {
	return analyzer.Metric{Name: name, Unit: unit, Better: report.Lower, Detail: true, Meaning: meaning}
}

func optional(duration *time.Duration) (float64, bool) {
	if duration == nil {
		return 0, false
	}
	return float64(*duration), true
}

func resource(field func(*rundir.Resources) int64) func(*analyzer.Execution) (float64, bool) {
	return func(e *analyzer.Execution) (float64, bool) {
		if e.Record.Resources == nil {
			return 0, false
		}
		return float64(field(e.Record.Resources)), true
	}
}
