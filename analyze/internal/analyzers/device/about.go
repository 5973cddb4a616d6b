package device

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/ascendtable"
	"github.com/perfrig/perfrig/analyze/internal/read/deviceevents"
	"github.com/perfrig/perfrig/analyze/internal/read/nsys"
	"github.com/perfrig/perfrig/analyze/internal/read/rocprof"
	"github.com/perfrig/perfrig/analyze/report"
)

func (devices) About() analyzer.About {
	return analyzer.About{
		Name: "device", Title: "Device", Place: report.Specific,
		Reads: []string{deviceevents.Format, ascendtable.Format, rocprof.Format, rocprof.TotalsFormat, nsys.Format},
		Metrics: []analyzer.Metric{
			busyTime, idleTime, busyShare, computeTime, copyTime, communicationTime, exposedCommunicationTime,
			exposedCopyTime, analyzer.StepTime, analyzer.StepCount, windowTime, idleInTrace, kernelCount,
		},
		Tables: []analyzer.Table{
			devicesTable, kernelsTable, templatesTable, operatorsTable, copiesTable, idleTable, gapsTable, queuesTable,
			stepsTable, pipesTable, hostTable, totalsTable,
		},
		Findings: []analyzer.Finding{
			deviceBound, hostBound, communicationBound, copyBound, waitBound, straggler, traceCut, recordsSkipped,
			kernelsMissing,
		},
	}
}

var (
	busyTime = analyzer.Metric{
		Name: "device_busy_time", Unit: report.Nanoseconds, Better: report.Lower, Own: true,
		Meaning: "The time for which a device ran any kernel, collective or copy. Overlapping work counts once.",
	}
	idleTime = analyzer.Metric{
		Name: "device_idle_time", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "The time for which a device ran nothing, between its first operation and its last.",
		Formula: "device_window_time - device_busy_time",
	}
	busyShare = analyzer.Metric{
		Name: "device_busy_share", Unit: report.Percent, Headline: true,
		Meaning: "The share of the time from its first operation to its last for which a device was busy.",
		Formula: "device_busy_time / device_window_time",
	}
	computeTime = analyzer.Duration("device_compute_time",
		"The time for which a device ran kernels other than collectives.")
	copyTime = analyzer.Duration("device_copy_time", "The time for which a device copied or set memory.")

	communicationTime = analyzer.Duration("device_communication_time",
		"The time for which a device ran collectives, with their waiting for other ranks.")
	exposedCommunicationTime = analyzer.Metric{
		Name: "exposed_communication_time", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "The time for which a device ran collectives and no other kernel.",
	}
	exposedCopyTime = analyzer.Duration("exposed_copy_time",
		"The time for which a device did nothing but copy or set memory.")

	windowTime = analyzer.Metric{
		Name: "device_window_time", Unit: report.Nanoseconds, Better: report.Lower, Own: true,
		Meaning: "The time from the start of a device's first operation to the end of its last.",
	}
	idleInTrace = analyzer.Duration("device_idle_time_in_trace",
		"The time for which a device ran nothing, from the first record of a trace to its last.").InDetail()
	kernelCount = analyzer.Count("device_kernel_count", "How many kernels and collectives a device ran.").InDetail()
)

var (
	devicesTable = analyzer.Table{
		Name: "device_ranks", Title: "Devices", Optional: []string{"rank", "trace", "step_time"},
		Columns: []report.Column{
			column.Text("rank"), column.Text("device"), column.Text("trace"), column.Text("bound_by"),
			column.Time("busy"), column.Time("idle"), column.Time("compute"), column.Time("communication"),
			column.Detail(column.Time("exposed_communication")), column.Detail(column.Time("copy")),
			column.Time("step_time"), column.Detail(column.Text("file")),
		},
	}
	kernelsTable = analyzer.Table{
		Name: "device_kernels", Title: "Kernels", Key: []string{"name"}, Optional: []string{"operator", "core"},
		Columns: []report.Column{
			column.Text("name"), column.Time("time"), column.Share("share"), column.Count("count"),
			column.Detail(column.Time("mean")), column.Detail(column.Text("kind")), column.Text("operator"),
			column.Detail(column.Text("core")),
		},
	}
	templatesTable = analyzer.Table{
		Name: "device_kernel_templates", Title: "Kernels by template", Key: []string{"template"},
		Columns: []report.Column{
			column.Text("template"), column.Time("time"), column.Share("share"), column.Count("count"),
			column.Count("instances"),
		},
	}
	operatorsTable = analyzer.Table{
		Name: "device_operators", Title: "Device time by the host operator that launched it", Key: []string{"operator"},
		Detail:  true,
		Columns: []report.Column{column.Text("operator"), column.Time("time"), column.Count("count")},
	}
	copiesTable = analyzer.Table{
		Name: "device_copies", Title: "Copies", Key: []string{"name"}, Optional: []string{"operator"},
		Columns: []report.Column{
			column.Text("name"), column.Time("time"), column.Count("count"), column.Text("operator"),
		},
	}
	idleTable = analyzer.Table{
		Name: "device_idle_causes", Title: "Idle time by cause", Key: []string{"cause"}, Whole: true,
		Columns: []report.Column{
			column.Text("cause"), column.Time("time"), column.Share("share"), column.Count("gaps"),
			column.Prose("meaning"),
		},
	}
	gapsTable = analyzer.Table{
		Name: "device_gaps", Title: "Longest gaps, and what the host did for most of each",
		Optional: []string{"host", "host_time", "python", "thread"},
		Columns: []report.Column{
			column.Time("time"), column.Time("start"), column.Text("cause"), column.Text("host"),
			column.Detail(column.Time("host_time")), column.Text("python"), column.Detail(column.Text("thread")),
			column.Detail(column.Text("next")),
		},
	}
	queuesTable = analyzer.Table{
		Name: "device_queues", Title: "Queues, and their idle time by cause", Key: []string{"queue"}, Detail: true,
		Columns: []report.Column{
			column.Text("queue"), column.Time("busy"), column.Count("count"), column.Time("host_wait"),
			column.Time("kernel_wait"), column.Time("other"), column.Time("unknown"),
		},
	}
	stepsTable = analyzer.Table{
		Name: "device_steps", Title: "Steps, and the device time that each launched", Detail: true,
		Columns: []report.Column{column.Text("step"), column.Time("time"), column.Time("start"), column.Time("busy")},
	}
	pipesTable = analyzer.Table{
		Name: "pipe_ratios", Title: "Pipe ratios by kernel", Key: []string{"name"},
		Columns: []report.Column{
			column.Text("name"), column.Time("time"), column.Text("busiest"), {Name: "*_ratio", Unit: "ratio"},
		},
	}
	hostTable = analyzer.Table{
		Name: "device_host_time", Title: "Host time by name", Key: []string{"name"}, Detail: true,
		Columns: []report.Column{column.Text("name"), column.Time("self"), column.Count("count")},
	}
	totalsTable = analyzer.Table{
		Name: "device_profiler_totals", Title: "Totals, as the profiler gave them", Key: []string{"name"},
		Columns: []report.Column{column.Text("name"), column.Time("time"), column.Count("count")},
	}
)

var (
	deviceBound = analyzer.Answer("device_bound", kernelsTable, "make the largest kernels faster, or run fewer of them")
	hostBound   = analyzer.Answer("host_bound", gapsTable,
		"launch less often (graphs, fusion, larger batches), and shorten what the host does in the longest gaps")
	communicationBound = analyzer.Answer("communication_bound", kernelsTable,
		"overlap the collectives with compute, or send less")
	copyBound = analyzer.Answer("copy_bound", copiesTable,
		"keep the data on the device, or copy from pinned memory on a stream of its own")
	waitBound = analyzer.Answer("device_wait_bound", gapsTable,
		"look for events that streams wait for, and for other processes on the device")
	straggler = analyzer.Advice("device_straggler", devicesTable,
		"compare its compute and idle time with those of the others")
	traceCut       = analyzer.Warning("device_trace_damaged", "")
	kernelsMissing = analyzer.Warning("device_kernels_missing",
		"give it with the kernel_trace.csv of the same run")
	recordsSkipped = analyzer.Warning("device_records_skipped", "")
)
