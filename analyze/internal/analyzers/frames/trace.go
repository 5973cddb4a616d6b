package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

const windowKind, windowTitle = "window", "AnyPS5 frames"

// traceView turns a digest into a section.
type traceView struct {
	request
	*digest.Digest
	*analyzer.Result
	causes  []digest.Cause // by frame
	slowest []int          // the frames, slowest first
}

// traces gives a section for each trace, and lists the files that hold no profile beside their events.
func (r request) traces(
	ctx context.Context, files []*analyzer.File, library *library,
) (sections []analyzer.Result, sampleless []*analyzer.File, faults error) {
	meter := r.Meter(files)
	for _, file := range files {
		var t *trace.Trace
		err := meter.Read(ctx, file, func(text io.Reader) (err error) {
			t, err = trace.Read(text)
			return cmp.Or(ctx.Err(), err)
		})
		if err != nil || t.Samples == 0 {
			sampleless = append(sampleless, file)
		} else if t.Slices+len(t.Async)+len(t.Instants) == 0 {
			continue // it is a profile and nothing else
		}
		if err != nil {
			faults = errors.Join(faults, file.Fault(err))
			continue
		}
		var line *summary.Line
		if t.AnyPS5 {
			line = library.lineFor(file, t)
		}
		d, err := digest.New(t, line, r.marker)
		if err != nil {
			faults = errors.Join(faults, analyzer.Usage(fmt.Errorf("--%s: %w", markerFlag, file.Fault(err))))
			continue
		}
		v := &traceView{request: r, Digest: d, Result: newSection("", "", file.Path)}
		if len(files) > 1 {
			// Reports show these sections side by side, under their numbers alone.
			v.Show(capturesTable.Of(report.Row{"file": file.Path}))
		}
		v.describe()
		if r.Charts {
			v.draw()
		}
		sections = append(sections, *v.Result)
	}
	return sections, sampleless, faults
}

func (v *traceView) describe() {
	// The causes and the tables each pass over all slices, so they run side by side.
	causes := sync.OnceValue(v.Causes)
	if v.HasFrames {
		go prefetch(causes)
	}
	tables := v.tables()
	v.sayLosses()
	if v.HasFrames {
		v.causes, v.slowest = causes(), slowestFirst(v.Frames)
		v.Show(v.slowestFrames())
		v.measurePace()
		v.sayHitches()
		v.sayPauses()
	}
	v.Show(tables...)
	v.Show(v.eventsByPhase())
	if v.AnyPS5 {
		v.describeAnyPS5()
	} else {
		v.describeOther()
	}
	measure(v.Result, traceEvents, v.Events)
	measure(v.Result, traceSlices, v.Slices)
	measure(v.Result, traceLost, v.lostEvents())
}

// hasSteps is true of PyTorch's marker. Its steps are judged like frames, but a rate of them means nothing.
func (v *traceView) hasSteps() bool { return v.Marker == digest.StepMarker }

func (v *traceView) measurePace() {
	measureFrames(v.Result, v.Stats)
	if !v.hasSteps() {
		return
	}
	for i := range v.Metrics {
		v.Metrics[i].Detail = true
	}
	times := lists.Map(v.Frames, func(step digest.Frame) float64 { return float64(step.Duration()) })
	v.Measure(analyzer.StepTime, stats.Median(times))
	measure(v.Result, analyzer.StepCount, len(times))
}

// prefetch leaves a panic to the next caller, to whom sync.OnceValue repeats it.
func prefetch[T any](once func() T) {
	defer func() { _ = recover() }()
	once()
}

func (v *traceView) describeAnyPS5() {
	v.Kind, v.Title = windowKind, windowTitle
	pace := v.Stats
	switch {
	case v.HasFrames:
	case v.Line != nil:
		pace = v.Line.Stats()
		measureLine(v.Result, v.Line)
	default:
		lack(v.Result, "the trace has no present marks, which are written last", "", frameP50, frameP99, meanFPS,
			hitchCount)
	}
	if pace.P50 > 0 {
		judge(v.Result, pace, v.measureLoad(), workerThreadsTable)
	}
	measure(v.Result, traceElapsed.InDetail(), v.Duration())
	v.saySummary()
	v.sayFolded()
	if v.Line != nil {
		sayDiagnostics(v.Result, v.Line)
	}
}

// measureLoad prefers the summary's GPU time, which has the batches that the track misses.
func (v *traceView) measureLoad() load {
	var l load
	if v.Line != nil && v.Line.GPUBusy != nil {
		l = lineLoad(v.Line)
		measure(v.Result, gpuPerFrame, *v.Line.GPUBusy)
	} else if gpu := v.GPU(); gpu != nil && gpu.Frames > 0 {
		l.gpu, l.hasGPU = gpu.Percent(gpu.Busy), true
		measure(v.Result, gpuPerFrame, float64(gpu.Busy)/gpu.Frames)
	} else {
		lack(v.Result, "the trace has no GPU track, and no summary line gives the time", "", gpuPerFrame, gpuShare)
	}
	// A cut file may lack the very thread that was busiest.
	if thread := v.Busiest(); thread != nil && v.HasFrames {
		measure(v.Result, cpuShare, thread.Percent(thread.Busy))
		l.thread, l.cpu, l.atMost = thread.Name, thread.Percent(likelyBusy(thread)), foldsMuch(thread)
	}
	if v.HasFrames {
		l.stalled = stats.Share(v.Stats.HitchTime, v.Stats.Total)
		if l.stalled >= muchStalled {
			l.ordinary = v.ordinaryLoad(l)
		}
	}
	return l
}

// likelyBusy counts a thread's folded slices where they matter.
func likelyBusy(thread *digest.Thread) int64 {
	if foldsMuch(thread) {
		return thread.BusyAtMost()
	}
	return thread.Busy
}

// ordinaryLoad takes the hitches out of the whole window's load. It is nil if
// nothing shows what the GPU did during them.
func (v *traceView) ordinaryLoad(whole load) *load {
	var l load
	for _, thread := range v.Threads {
		covered, busy := v.InHitches(thread)
		if covered >= thread.Covered {
			continue
		}
		share := func(all float64) float64 {
			return min(max(100*(all-float64(busy))/float64(thread.Covered-covered), 0), 100)
		}
		if thread.IsGPU {
			l.gpu, l.hasGPU = share(whole.gpu/100*float64(thread.Covered)), whole.hasGPU
		} else if cpu := share(float64(likelyBusy(thread))); cpu > l.cpu {
			l.thread, l.cpu, l.atMost = thread.Name, cpu, foldsMuch(thread)
		}
	}
	if whole.hasGPU && !l.hasGPU {
		return nil
	}
	return &l
}

func (v *traceView) describeOther() {
	measure(v.Result, traceElapsed, v.Duration())
	if len(v.Threads) > 0 {
		var busy float64
		for _, thread := range v.Threads {
			busy += float64(thread.Busy)
		}
		measure(v.Result, traceBusy, busy)
	}
	v.sayLargest()
	v.sayPseudoTracks()
}
