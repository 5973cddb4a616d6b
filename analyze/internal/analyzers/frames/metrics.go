package frames

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	boundRule = "vsync: p50 within 1.5% of a refresh period, p90 within 10% of p50, nothing 95% busy; " +
		"else GPU or CPU from 75% busy"
	driftRule = "median of the intervals' p50 in the last quarter of the run, against that in the first"
)

var (
	frameCount = analyzer.Count("frame_count", "How many frames the figures describe.")
	frameP50   = percentile("frame_p50", "The typical frame time, from one frame marker to the next.", true)
	frameP90   = percentile("frame_p90", "The frame time that one frame in ten reaches.", false)
	frameP99   = percentile("frame_p99",
		"The frame time that one frame in a hundred reaches. Up to 100 frames it is the maximum.", true)
	frameMax = analyzer.Metric{
		Name: "frame_max", Unit: report.Nanoseconds, Better: report.Lower, Peak: true,
		Meaning: "The slowest frame's time.",
	}
	meanFPS = rate("mean_fps", "The mean frame rate.", "frames / their total time")
	lowMean = rate("low_1_percent_mean_of_slowest", "The 1% low, as the rate of the slowest 1% of the frames.",
		"1 s / mean time of the ceil(N/100) slowest frames")
	lowP99 = rate("low_1_percent_from_p99", "The 1% low, from the 99th percentile. It misses rare hitches.",
		"1 s / frame_p99").InDetail()
	lowByTime = rate("low_1_percent_time_weighted", "The 1% low, by time.",
		"1 s / time of the frame at which the slowest frames add up to 1% of the total").InDetail()
	hitchCount = analyzer.Metric{
		Name: "hitch_count", Unit: report.Count, Better: report.Lower, Meaning: "How many frames stand out as slow.",
		Threshold: "more than twice frame_p50; in a long run, twice the p50 of their own interval",
	}

	gpuPerFrame = analyzer.Duration("gpu_busy_per_frame", "The time for which the GPU ran batches, per frame.")
	gpuShare    = analyzer.Share("gpu_busy_share", "The share of the time for which the GPU ran batches.").InDetail()
	cpuShare    = analyzer.Share("busiest_thread_share",
		"The share of its recorded time that the busiest thread spent in slices other than waits.").InDetail()
	cpuBound   = boundBy("cpu_bound", "a thread")
	gpuBound   = boundBy("gpu_bound", "the GPU")
	vsyncBound = boundBy("vsync_bound", "the display")

	intervalP50 = analyzer.Duration("median_interval_p50",
		"The median of the p50 frame times of a long run's intervals.")
	intervalP99 = analyzer.Metric{
		Name: "worst_interval_p99", Unit: report.Nanoseconds, Better: report.Lower, Peak: true,
		Meaning: "The highest p99 frame time of a long run's intervals.",
	}
	drift = analyzer.Metric{
		Name: "frame_drift", Unit: report.Percent, Better: report.Lower, Formula: driftRule,
		Meaning: "How much slower typical frames became over a long run.", Threshold: "a finding from 5%",
	}
	driftRate = analyzer.Metric{
		Name: "frame_drift_per_minute", Unit: report.Nanoseconds, Better: report.Lower, Detail: true,
		Meaning: "How much longer a typical frame became each minute.",
		Formula: driftRule + ", over the time between them",
	}

	traceElapsed = analyzer.Metric{
		Name: "trace_elapsed_time", Unit: report.Nanoseconds,
		Meaning: "The time that a trace covers: AnyPS5's window, or from the first slice to the last.",
	}
	traceBusy   = analyzer.Duration("trace_busy_time", "The time inside slices, added up over a trace's threads.")
	traceEvents = analyzer.Count("trace_events", "The whole events in a trace, of any phase.").InDetail()
	traceSlices = analyzer.Count("trace_slices", "The X events and the pairs of B and E events in a trace.").InDetail()
	traceLost   = analyzer.Metric{
		Name: "trace_events_lost", Unit: report.Count, Better: report.Lower, Detail: true,
		Meaning: "Events known to be lost: malformed, without a time or a partner, or dropped by a full buffer. " +
			"What followed a cut is unknown.",
	}
)

func percentile(name, meaning string, own bool) analyzer.Metric {
	metric := analyzer.Duration(name, meaning)
	metric.Own = own
	metric.Formula = "element min(N-1, floor(p*N)) of the N frame times in ascending order; " +
		"in a log of PresentMon or MangoHud, the nearest rank"
	return metric
}

func rate(name, meaning, formula string) analyzer.Metric {
	return analyzer.Metric{Name: name, Unit: "fps", Better: report.Higher, Meaning: meaning, Formula: formula}
}

func boundBy(name, limit string) analyzer.Metric {
	metric := analyzer.Count(name, "1 if "+limit+" sets the frame rate, else 0.").InDetail()
	metric.Threshold = boundRule
	return metric
}

// measure is Result.Measure for any kind of number.
func measure[N units.Number](section *analyzer.Result, metric analyzer.Metric, value N) {
	section.Measure(metric, float64(value))
}

// lack says why a section does not have some metrics.
func lack(section *analyzer.Result, reason, remedy string, missing ...analyzer.Metric) {
	for _, metric := range missing {
		section.Lack(metric, reason, remedy)
	}
}
