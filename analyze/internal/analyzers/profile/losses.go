package profile

import (
	"fmt"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	recordingCut     = analyzer.Warning("recording_cut", "")
	recordsSkipped   = analyzer.Warning("records_skipped", "")
	traceSkipped     = analyzer.Note("hardware_trace_skipped", "perf inject --itrace turns a trace into samples")
	samplesLost      = analyzer.Note("samples_lost", "sample at a lower rate, or with larger rings")
	samplesThrottled = analyzer.Warning("samples_throttled", "sample at a lower rate, or with a longer period")
	timeNotSampled   = analyzer.Warning("time_not_sampled", "sample at a higher rate, such as --rate 10000")
)

// addDamage says what of the file was not read.
func addDamage(result *analyzer.Result, r *perfdata.Recording) {
	if r.Cut != nil {
		result.Say(recordingCut.Cut("The recording", r.Cut.Error()))
	}
	if r.Unreadable > 0 {
		result.Say(recordsSkipped.Skipped(int(r.Unreadable), "record", "", ""))
	}
	if r.TraceBytes > 0 {
		const message = "Skipped %s of hardware trace, such as Intel PT; only the samples are read."
		result.Say(traceSkipped.Sayf(message, units.Bytes(r.TraceBytes)))
	}
}

// addLosses says what the kernel did not record.
func addLosses(result *analyzer.Result, r *perfdata.Recording, kept int64) {
	if r.Lost > 0 {
		finding := samplesLost.Dropped(int(r.Lost), int(kept), "sample", "")
		if stats.Share(float64(r.Lost), float64(r.Lost)+float64(kept)) >= worthTelling {
			finding.Level = report.Warning
		}
		result.Say(finding)
	}
	if r.Throttled > 0 {
		const message = "The kernel paused sampling %s, so the busiest stretches have too few samples."
		result.Say(samplesThrottled.Sayf(message, units.Plural(r.Throttled, "time")))
	}
}

// unsampled warns if a clock's samples stand for under half of their execution's CPU
// time. Each new thread starts a whole period, so one that ends sooner is never seen.
func unsampled(event observed.Event, weight int64, times *rundir.Times) []report.Finding {
	const leastTime = 100 * time.Millisecond // the kernel splits less into user and system time by too few ticks
	spent, known := times.CPU()
	if !known || event.Unit != report.Nanoseconds {
		return nil
	}
	sampled, kind := time.Duration(weight), "CPU time"
	if event.UserOnly {
		spent, kind = *times.User, "user time"
	}
	if spent < leastTime || sampled >= spent/2 {
		return nil
	}
	share := units.Percent(stats.Share(sampled, spent))
	message := fmt.Sprintf("The samples stand for only %s of the %s, so the shares may mislead.", share, kind)
	evidence := fmt.Sprintf("%s of %s; a process or thread that ends within one period of the sampler is never seen",
		units.Duration(sampled), units.Duration(spent))
	return []report.Finding{timeNotSampled.Of(message, evidence)}
}
