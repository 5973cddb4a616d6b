package frames

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

const windowTitle = "AnyPS5 frames"

// traceView turns a digest into a section.
type traceView struct {
	request
	*digest.Digest
	causes  []digest.Cause // by frame
	slowest []int          // the frames, slowest first
}

func readTrace(ctx context.Context, file *analyzer.File) (*trace.Trace, error) {
	t, err := analyzer.Parse(file, func(r io.Reader) (*trace.Trace, error) { return trace.Read(ctx, r) })
	switch {
	case err != nil:
		return nil, err
	case t.Samples > 0:
	case t.Events == 0 && t.Loss.String() != "":
		return nil, file.Fault(fmt.Errorf("the trace has no whole event: %s", t.Loss.Damage))
	case t.Events == 0:
		return nil, file.Fault(errors.New("the trace has no events"))
	}
	return t, nil
}

func (r request) traceResult(t *trace.Trace, file *analyzer.File, library *library) (analyzer.Result, error) {
	var line *summary.Line
	if t.AnyPS5 {
		line = library.lineFor(file, t)
	}
	d, err := digest.New(t, line, r.marker)
	if err != nil {
		return analyzer.Result{}, analyzer.Usage(fmt.Errorf("--%s: %s: %w", markerFlag, file.Path, err))
	}
	v := traceView{request: r, Digest: d}
	section := report.Section{Source: file.Path}
	// The causes and the tables each pass over all slices, so they run side by side.
	causes := sync.OnceValue(d.Causes)
	if d.HasFrames {
		go prefetch(causes)
		v.measurePace(&section)
	}
	if t.AnyPS5 {
		v.describeAnyPS5(&section)
	} else {
		v.describeOther(&section)
	}
	if d.HasFrames {
		v.causes, v.slowest = causes(), slowestFirst(d.Frames)
		section.Findings = slices.Concat(v.hitchFindings(), v.pauseFindings(), section.Findings)
		section.Tables = slices.Insert(section.Tables, 0, v.slowestFrames())
	}
	section.Findings = append(v.lossFindings(), section.Findings...)
	measure(&section, traceEvents, t.Events)
	measure(&section, traceSlices, t.Slices)
	measure(&section, traceLost, v.lostEvents())
	add(&section, v.eventsByPhase())
	result := analyzer.Result{Section: section}
	if r.Charts {
		v.draw(&result)
	}
	return result, nil
}

// hasSteps is true of PyTorch's marker. Its steps are judged like frames, but a rate of them means nothing.
func (v traceView) hasSteps() bool { return v.Marker == digest.StepMarker }

func (v traceView) measurePace(section *report.Section) {
	measureFrames(section, v.Stats)
	if !v.hasSteps() {
		return
	}
	for i := range section.Metrics {
		section.Metrics[i].Detail = true
	}
	times := make([]float64, len(v.Frames))
	for i, step := range v.Frames {
		times[i] = float64(step.Duration())
	}
	measure(section, analyzer.StepTime, stats.Median(times))
	measure(section, analyzer.StepCount, len(times))
}

// prefetch leaves a panic to the next caller, to whom sync.OnceValue repeats it.
func prefetch[T any](once func() T) {
	defer func() { _ = recover() }()
	once()
}

func (v traceView) describeAnyPS5(section *report.Section) {
	section.Kind, section.Title = "window", windowTitle
	stats := v.Stats
	switch {
	case v.HasFrames:
	case v.Line != nil:
		stats = lineStats(v.Line)
		measureLine(section, v.Line)
	default:
		lack(section, "the trace has no present marks, which are written last", "", frameP50, frameP99, meanFPS,
			hitchCount)
	}
	if stats.P50 > 0 {
		judge(section, stats, v.measureLoad(section), workerThreadsTable)
	}
	measure(section, inDetail(traceElapsed), v.Duration())
	section.Findings = append(section.Findings, v.summaryFindings()...)
	section.Findings = slices.Concat(section.Findings, v.foldedFindings(), diagnosticFindings(v.Line))

	waits, idle := v.longestWaits(longestWaitsTable, digest.Wait), v.longestWaits(longestIdleWaitsTable, digest.Idle)
	bySelf, longest := v.timeByName(), v.longestSlices()
	batches, parts := v.largestBatches()
	bySelf.Detail, longest.Detail = true, true
	add(section, v.workerThreads(), v.largestSlices(), waits, batches, parts, bySelf, longest, idle)
	if v.Line != nil {
		add(section, recording(v.Line), summaryFields(v.Line))
	}
}

// measureLoad prefers the summary's GPU time, which has the batches that the track misses.
func (v traceView) measureLoad(section *report.Section) load {
	var l load
	if v.Line != nil && v.Line.GPUBusy != nil {
		l = lineLoad(v.Line)
		measure(section, gpuPerFrame, *v.Line.GPUBusy)
	} else if gpu := v.GPU(); gpu != nil && gpu.Frames > 0 {
		l.gpu, l.hasGPU = gpu.Percent(gpu.Busy), true
		measure(section, gpuPerFrame, float64(gpu.Busy)/gpu.Frames)
	} else {
		lack(section, "the trace has no GPU track, and no summary line gives the time", "", gpuPerFrame, gpuShare)
	}
	// A cut file may lack the very thread that was busiest.
	if thread := v.Busiest(); thread != nil && v.HasFrames {
		measure(section, cpuShare, thread.Percent(thread.Busy))
		l.thread, l.cpu, l.atMost = thread.Name, thread.Percent(thread.Busy), foldsMuch(thread)
		if l.atMost {
			l.cpu = thread.Percent(thread.BusyAtMost())
		}
	}
	if v.HasFrames {
		l.stalled = 100 * float64(v.Stats.HitchTime) / float64(v.Stats.Total)
		if l.stalled >= muchStalled {
			l.ordinary = v.ordinaryLoad(l)
		}
	}
	return l
}

// ordinaryLoad takes the hitches out of the whole window's load. It is nil if
// nothing shows what the GPU did during them.
func (v traceView) ordinaryLoad(whole load) *load {
	var l load
	for _, thread := range v.Threads {
		covered, busy := v.InHitches(thread)
		if covered >= thread.Covered {
			continue
		}
		share := func(all float64) float64 {
			return min(max(100*(all-float64(busy))/float64(thread.Covered-covered), 0), 100)
		}
		all := thread.Busy
		if foldsMuch(thread) {
			all = thread.BusyAtMost()
		}
		switch {
		case v.Trace.IsGPU(thread.Track):
			l.gpu, l.hasGPU = share(whole.gpu/100*float64(thread.Covered)), whole.hasGPU
		case share(float64(all)) > l.cpu:
			l.thread, l.cpu, l.atMost = thread.Name, share(float64(all)), foldsMuch(thread)
		}
	}
	if whole.hasGPU && !l.hasGPU {
		return nil
	}
	return &l
}

func (v traceView) describeOther(section *report.Section) {
	measure(section, traceElapsed, v.Duration())
	if len(v.Threads) > 0 {
		var busy float64
		for _, thread := range v.Threads {
			busy += float64(thread.Busy)
		}
		measure(section, traceBusy, busy)
	}
	inclusive, async := v.largestSlices(), v.asyncOperations()
	inclusive.Detail, async.Detail = true, len(v.Threads) > 0
	add(section, v.timeByName(), v.threads(), v.longestSlices(), inclusive, async)
	section.Findings = append(section.Findings, v.overviewFindings()...)
}
