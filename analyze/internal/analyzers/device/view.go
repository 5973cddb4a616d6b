package device

import (
	"cmp"
	"slices"
	"sort"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stats"
)

// view is one device of a trace, after one pass over its operations.
type view struct {
	*host
	usage
	device *devicework.Device
	top    int
	// zero is the time from which the tables and the timeline count.
	zero int64

	queues    []queue
	gapList   []gap // the longest first
	longest   devicework.Operation
	launchers []int32         // the threads that asked for work
	pids      map[string]bool // and their processes

	// byName has the totals of each kind, and operatorsOf the operators of each name.
	byName      [3]totals
	operators   totals
	operatorsOf map[int32]totals
}

type queue struct {
	activity
	number int32
}

// mostLaunchers bounds the threads that are asked about each gap.
const mostLaunchers = 16

func newView(h *host, device *devicework.Device, top int) *view {
	v := &view{
		host: h, device: device, top: top, zero: h.Extent.Start, queues: make([]queue, device.Queues.Len()),
		pids: map[string]bool{}, byName: [3]totals{{}, {}, {}}, operators: totals{}, operatorsOf: map[int32]totals{},
	}
	for i := range device.Operations {
		operation := &device.Operations[i]
		before := v.add(operation)
		if before.duration() > 0 {
			v.gapList = append(v.gapList, before)
		}
		v.queues[operation.Queue].number = operation.Queue
		v.queues[operation.Queue].add(operation)
		time := operation.End - operation.Start
		v.byName[operation.Kind].add(operation.Name, time)
		if operation.Kind == devicework.Compute && time > v.longest.End-v.longest.Start {
			v.longest = *operation
		}
		v.attribute(operation, time)
	}
	slices.SortFunc(v.gapList, func(a, b gap) int {
		return cmp.Or(cmp.Compare(b.duration(), a.duration()), cmp.Compare(a.start, b.start))
	})
	return v
}

func (v *view) attribute(operation *devicework.Operation, time int64) {
	caller := operation.Caller
	if caller.Known && len(v.launchers) < mostLaunchers && !slices.Contains(v.launchers, caller.Thread) {
		v.launchers = append(v.launchers, caller.Thread)
		v.pids[v.Threads[caller.Thread].PID] = true
	}
	operator := v.operatorAt(caller)
	if operator == none {
		return
	}
	v.operators.add(operator, time)
	if v.operatorsOf[operation.Name] == nil {
		v.operatorsOf[operation.Name] = totals{}
	}
	v.operatorsOf[operation.Name].add(operator, time)
}

func (v *view) describe() *described {
	d := &described{
		usage: v.usage, rank: v.Rank, id: v.device.ID, model: v.device.Model, origin: v.Origin,
		longest: v.longest, isAscend: v.IsAscend && v.longest.End != 0, lacksKernels: v.LacksKernels,
	}
	if v.Kernels == nil {
		d.hostSpans = 1 // any timeline knows more than a table
	}
	for _, thread := range v.Threads {
		d.hostSpans += len(thread.Spans)
	}
	measure := func(metric analyzer.Metric, value int64) { d.Measure(metric, float64(value)) }
	steps, stepTimes := v.steps()
	if len(stepTimes) > 0 {
		d.stepTime = stats.Median(stepTimes)
		d.Measure(analyzer.StepTime, d.stepTime)
		d.Measure(analyzer.StepCount, float64(len(steps.Rows)))
	} else {
		d.Lack(analyzer.StepTime, "the trace marks no steps",
			"in PyTorch, give the profiler a schedule and call its step()")
	}
	measure(windowTime, v.elapsed())
	measure(busyTime, v.busy.Total)
	measure(idleTime, v.idleTime())
	if v.elapsed() > 0 {
		d.Measure(busyShare, stats.Share(v.busy.Total, v.elapsed()))
	}
	const remedy = "give the profiler's whole folder"
	if v.LacksKernels {
		d.Lack(computeTime, "the input has only copies", remedy)
		d.Lack(communicationTime, "the input has only copies", remedy)
	} else {
		measure(computeTime, v.time(devicework.Compute))
		measure(communicationTime, v.time(devicework.Communication))
		d.Measure(kernelCount, float64(v.counts[devicework.Compute]+v.counts[devicework.Communication]))
	}
	measure(exposedCommunicationTime, v.exposedCommunication())
	if v.LacksCopies {
		d.Lack(copyTime, "the input has only kernels", remedy)
		d.Lack(exposedCopyTime, "the input has only kernels", remedy)
	} else {
		measure(copyTime, v.time(devicework.Copy))
		measure(exposedCopyTime, v.exposedCopy())
	}
	if len(v.Threads) > 0 {
		measure(idleInTrace, v.Extent.End-v.Extent.Start-v.busy.Total)
	}
	kernels := v.kernelTotals()
	d.Show(
		v.kernelTable(kernels), v.templateTable(kernels), v.pipeTable(kernels), v.copyTable(), v.idleTable(),
		v.gapTable(), v.operatorTable(), v.queueTable(), steps, v.hostTimeTable(v.top, v.pids),
	)
	return d
}

// steps also gives the times of those that launched work. PyTorch ends its trace with a stub of a step.
func (v *view) steps() (table report.Table, times []float64) {
	steps := lists.Filter(v.Steps, func(step devicework.Step) bool {
		return step.PID == "" || v.isAmong(step.PID, v.pids)
	})
	launched := make([]spans.Cover, len(steps))
	for i := range v.device.Operations {
		operation := &v.device.Operations[i]
		time := operation.Start
		if operation.Caller.Known && len(steps) > 0 && steps[0].PID != "" {
			time = operation.Caller.Time
		}
		at := sort.Search(len(steps), func(i int) bool { return steps[i].Start > time }) - 1
		if at >= 0 && time < steps[at].End {
			launched[at].Add(spanOf(operation))
		}
	}
	table = stepsTable.Of()
	for i, step := range steps {
		if launched[i].Total > 0 {
			times = append(times, float64(step.Duration()))
		}
		table.Rows = append(table.Rows, report.Row{
			"step": v.Names.Name(step.Name), "time": step.Duration(), "start": step.Start - v.zero,
			"busy": launched[i].Total,
		})
	}
	return table, times
}
