package frames

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/aps5"
	"github.com/perfrig/perfrig/analyze/internal/read/framelog"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/traceevent"
)

func (frames) About() analyzer.About {
	return analyzer.About{
		Name: "frames", Title: "Trace",
		Reads: []string{traceevent.Format, aps5.SummaryFormat, aps5.BenchFormat, framelog.Format},
		Flags: []analyzer.Flag{
			{
				Name: framesFlag, Value: "N",
				Help: "list the N slowest frames and largest GPU batches of a trace (default: 5, and every hitch)",
			},
			{Name: markerFlag, Value: "NAME", Help: "take the trace event with this name as the start of each frame"},
			{Name: summaryFlag, Value: "FILE", Help: "read this AnyPS5 summary, if it is not beside the trace"},
		},
		Metrics: []analyzer.Metric{
			frameCount, frameP50, frameP90, frameP99, frameMax, meanFPS, lowMean, lowP99, lowByTime, hitchCount,
			gpuPerFrame, gpuShare, cpuShare, cpuBound, gpuBound, vsyncBound, intervalP50, intervalP99, drift, driftRate,
			traceElapsed, traceBusy, traceEvents, traceSlices, traceLost,
		},
		Tables: []analyzer.Table{
			slowestFramesTable, largestSlicesTable, timeByNameTable, workerThreadsTable, longestSlicesTable,
			longestWaitsTable, longestIdleWaitsTable, largestGPUBatchesTable, intervalsTable, windowsTable,
			gpuBatchPartsTable, capturesTable, threadsTable, asyncOperationsTable, eventsByPhaseTable, topPhasesTable,
			buildsTable, recordingTable, summaryTable, swapChainsTable,
		},
		Findings: []analyzer.Finding{
			traceCut, traceDamaged, traceBufferFull, traceEventsUnused, summaryMissing, loggingSwitches, shortSlices,
			largestSelfTime, noSlices, pseudoTracks, summaryLinesSkipped, summaryCut, vsyncBoundFinding,
			gpuBoundFinding, cpuBoundFinding, boundUnclear, hitchesFinding, framePauses, benchDamaged, appendedRuns,
			frameDrift, benchPartial, identityChanged, dataOfFailedExecution, traceUnfinished, traceElsewhere,
			traceDropped, slicesOverlap, framesSampled, frameLogDamaged,
		},
	}
}

// The columns that several tables have.
var (
	nameColumn    = column.Text("name")
	threadColumn  = column.Text("thread")
	timeColumn    = column.Time("time")
	startColumn   = column.Time("start")
	countColumn   = column.Count("count")
	presentColumn = column.Text("present")
	frameColumn   = column.Text("frame")
	nthColumn     = column.Detail(column.Text("nth"))
	droppedColumn = column.Detail(column.Text("trace_dropped"))

	waitColumns = []report.Column{nameColumn, threadColumn, timeColumn, startColumn, presentColumn, frameColumn}
)

// These are of a trace.
var (
	slowestFramesTable = analyzer.Listing("slowest_frames",
		"Slowest frames, and what took longer than in a typical one",
		presentColumn, frameColumn, timeColumn, column.Detail(column.Text("open_ended")), column.Detail(startColumn),
		column.Prose("cause"), threadColumn, column.Text("slice"), column.Time("excess"),
		column.Detail(column.Time("self")), column.Detail(column.Text("hitch")), column.Detail(column.Prose("also")))
	largestSlicesTable = analyzer.Listing("largest_slices", "Largest slices with all inside them, over all threads",
		nameColumn, column.Time("inclusive"), column.Time("self"), column.Time("inclusive_per_frame"),
		column.Time("self_per_frame"), countColumn, column.Detail(column.Time("max")))
	timeByNameTable = analyzer.Keyed("time_by_name", "Time by name",
		nameColumn, column.Time("self"), column.Time("inclusive"), column.Time("self_per_frame"),
		column.Time("inclusive_per_frame"), countColumn, column.Detail(column.Time("max")))
	workerThreadsTable = analyzer.Listing("threads", "Threads",
		threadColumn, column.Time("busy"), column.Time("busy_per_frame"), column.Share("busy_share"),
		column.Time("wait"), column.Time("wait_per_frame"), column.Detail(column.Share("wait_share")),
		column.Time("untraced"), column.Time("untraced_per_frame"), column.Detail(column.Time("folded")),
		column.Detail(column.Time("folded_per_frame")), column.Share("recorded_share"), column.Text("largest"),
		column.Detail(column.Time("largest_busy")), column.Detail(column.Text("second")),
		column.Detail(column.Time("second_busy")), nthColumn).By("thread", "nth")
	threadsTable = analyzer.Listing("threads", "Threads",
		threadColumn, column.Text("process"), column.Time("busy"), column.Share("busy_share"),
		column.Share("recorded_share"), column.Count("slices"), column.Text("largest"),
		column.Detail(column.Text("pid")), column.Detail(column.Text("tid")), column.Detail(column.Text("role")),
		nthColumn).By("process", "role", "nth")
	longestSlicesTable = analyzer.Listing("longest_slices", "Longest slices",
		nameColumn, threadColumn, column.Time("inclusive"), column.Time("self"), startColumn, presentColumn,
		frameColumn, column.Text("batch"), column.Text("detail"))
	longestWaitsTable     = analyzer.Listing("longest_waits", "Longest waits, without idling", waitColumns...)
	longestIdleWaitsTable = analyzer.Listing("longest_idle_waits", "Longest times that a worker idled",
		waitColumns...).InDetail()
	largestGPUBatchesTable = analyzer.Listing("largest_gpu_batches",
		"Largest GPU batches, and the CPU slices that recorded them",
		column.Text("batch"), timeColumn, column.Detail(startColumn), presentColumn, frameColumn,
		column.Prose("gpu_ranges"), column.Prose("recorded_by"))
	gpuBatchPartsTable = analyzer.Listing("gpu_batch_parts", "Parts of the largest GPU batches, inclusive",
		column.Text("batch"), column.Text("part"), nameColumn, threadColumn, timeColumn).Uncut().InDetail()
	asyncOperationsTable = analyzer.Keyed("async_operations", "Async operations, which are on no thread",
		nameColumn, column.Time("in_flight"), column.Time("total"), countColumn, column.Time("max"))
	eventsByPhaseTable = analyzer.Listing("events_by_phase", "Events by phase",
		column.Text("phase"), column.Count("events")).Uncut().InDetail()
	capturesTable = analyzer.Listing("captures", "Files", column.Text("file")).Uncut()
)

// These are of summary lines.
var (
	intervalsTable = analyzer.Listing("intervals", "Intervals",
		startColumn, column.Detail(column.Time("end")), column.Count("presents"), column.Time("p50"),
		column.Time("p90"), column.Time("p99"), column.Time("max"), column.Time("gpu_busy"),
		column.Detail(column.Text("busiest_worker")), column.Share("worker_share"), column.Text("top_phase"),
		column.Detail(column.Time("top_phase_per_frame")), droppedColumn)
	windowsTable = analyzer.Listing("windows", "Windows, in the order of the file",
		column.Text("line"), column.Text("commit"), column.Detail(column.Text("window")), column.Count("presents"),
		column.Time("p50"), column.Time("p90"), column.Time("p99"), column.Time("max"), column.Time("gpu_busy"),
		column.Text("bound"), droppedColumn, column.Detail(column.Text("trace")))
	topPhasesTable = analyzer.Listing("top_phases", "Largest phases, inclusive; those not listed are unknown",
		nameColumn, column.Time("inclusive_per_frame"))
	buildsTable = analyzer.Listing("builds", "Mean p50 frame time, against the first build",
		column.Text("capture"), column.Text("commit"), column.Count("windows"), column.Time("p50"),
		column.Share("change_percent"), column.Share("low_percent"), column.Share("high_percent"),
		column.Text("verdict"), column.Prose("differs_in"))
	recordingTable = analyzer.Listing("recording", "Recording",
		column.Text("window"), column.Prose("identity"), column.Prose("env"), droppedColumn)
	summaryTable = analyzer.Listing("summary", "Summary line, as written",
		column.Text("field"), column.Prose("value")).Uncut().InDetail()
)

const largerBuffer = "raise APS5_TRACE_EVENTS (at most 4194304), or trace a shorter window"

var (
	traceCut        = analyzer.Warning("trace_cut", "")
	traceDamaged    = analyzer.Warning("trace_damaged", "")
	traceBufferFull = analyzer.Warning("trace_buffer_full", largerBuffer).In(threadsTable)
	traceDropped    = analyzer.Warning("trace_dropped", largerBuffer).In(recordingTable)
	traceUnfinished = analyzer.Warning("trace_unfinished", "")
	traceElsewhere  = analyzer.Warning("trace_elsewhere",
		"let APS5_TRACE_DIR be {{out}}, as the aps5 recipes do, or give its folder to perfrig analyze")
	dataOfFailedExecution = analyzer.Warning("data_of_failed_execution", "")
	summaryMissing        = analyzer.Warning("summary_missing", "")
	summaryLinesSkipped   = analyzer.Warning("summary_lines_skipped", "")
	summaryCut            = analyzer.Warning("summary_cut", "")
	loggingSwitches       = analyzer.Warning("logging_switches",
		"unset such variables: most take any value, even 0, as on").In(recordingTable)
	shortSlices     = analyzer.Warning("short_slices", "").In(threadsTable)
	benchDamaged    = analyzer.Warning("bench_damaged", "")
	benchPartial    = analyzer.Warning("bench_partial", "use longer intervals: the file keeps 240")
	identityChanged = analyzer.Warning("identity_changed", "").In(intervalsTable)
	framesSampled   = analyzer.Warning("frames_sampled", "set log_interval=0 in MangoHud's configuration")
	frameLogDamaged = analyzer.Warning("frame_log_damaged", "")

	largestSelfTime = analyzer.Advice("largest_self_time", timeByNameTable, "")
	hitchesFinding  = analyzer.Advice("hitches", slowestFramesTable,
		"select a hitch in the chart Frame times for its timeline (--format html)")
	frameDrift = analyzer.Advice("frame_drift", intervalsTable,
		"trace an early and a late window with perfrig run aps5, and compare the two")
	// The findings on the bound get the table that shows the load.
	vsyncBoundFinding = analyzer.Advice("vsync_bound", threadsTable, "")
	gpuBoundFinding   = analyzer.Advice("gpu_bound", threadsTable,
		"see largest_gpu_batches of a trace, with APS5_PROFILE_GPU=1 for the kinds of work")
	cpuBoundFinding = analyzer.Advice("cpu_bound", threadsTable, "see time_by_name of a trace for that thread's work")

	boundUnclear      = analyzer.Note("bound_unclear", "")
	slicesOverlap     = analyzer.Note("slices_overlap", "").In(timeByNameTable)
	traceEventsUnused = analyzer.Note("trace_events_unused", "")
	noSlices          = analyzer.Note("no_slices", "")
	pseudoTracks      = analyzer.Note("pseudo_tracks", "").In(threadsTable)
	framePauses       = analyzer.Note("frame_pauses", "")
	appendedRuns      = analyzer.Note("appended_runs", "").In(intervalsTable)
)
