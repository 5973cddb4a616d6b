package frames

import (
	"fmt"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// measureFrames adds what follows from knowing every frame time.
func measureFrames(section *analyzer.Result, stats pacing.Stats) {
	measurePercentiles(section, stats)
	measureLows(section, stats)
}

func measurePercentiles(section *analyzer.Result, stats pacing.Stats) {
	measure(section, frameCount, stats.Count)
	measure(section, frameP50, stats.P50)
	measure(section, frameP90, stats.P90)
	measure(section, frameP99, stats.P99)
	measure(section, frameMax, stats.Max)
	measure(section, meanFPS, stats.MeanFPS())
}

func measureLows(section *analyzer.Result, stats pacing.Stats) {
	measure(section, lowMean, 1e9/stats.SlowestMean)
	measure(section, lowP99, 1e9/float64(stats.P99))
	measure(section, lowByTime, 1e9/float64(stats.SlowestByTime))
	measure(section, hitchCount, stats.Hitches)
}

// measureLine adds what a summary line tells of the frames.
func measureLine(section *analyzer.Result, line *summary.Line) {
	stats := line.Stats()
	measurePercentiles(section, stats)
	only := lowP99
	only.Detail = false
	measure(section, only, 1e9/float64(stats.P99))
	const reason, remedy = "a summary line has no single frame times", "analyze its trace"
	lack(section, reason, remedy, lowMean, lowByTime)
	if stats.IsHitch(stats.Max) {
		lack(section, reason, remedy, hitchCount)
	} else {
		measure(section, hitchCount, 0)
	}
}

// load is how busy the CPU and the GPU were, in percent.
type load struct {
	thread string // the busiest one; empty if unknown
	cpu    float64
	atMost bool // cpu is only an upper bound
	gpu    float64
	hasGPU bool
	// stalled is the share of that time, in percent, that lies in hitches.
	stalled float64
	// ordinary is the load without the hitches, where that can be had and matters.
	ordinary *load
}

// muchStalled is the share of hitches from which the load of the whole time no
// longer describes a typical frame, as when a level loads.
const muchStalled = 15

// leastStalled is the share of a line's time, in percent, that must lie in hitches.
func leastStalled(line *summary.Line) float64 {
	s := line.Stats()
	if !s.IsHitch(s.Max) {
		return 0
	}
	// The most that the frames which are no hitches can have taken.
	limit := float64(pacing.HitchFactor * s.P50)
	ordinary := float64(s.Count) * (0.5*float64(s.P50) + 0.4*min(float64(s.P90), limit) + 0.1*limit)
	return 100 * max(float64(s.Max), float64(s.Total)-ordinary) / float64(s.Total)
}

// lineLoad reads the load from a summary line. Its busy share includes the
// waits inside packets, so the waiting stages that it lists are taken out. They are
// sums over all workers, which leaves an upper bound.
func lineLoad(line *summary.Line) load {
	l := load{stalled: leastStalled(line)}
	frame := float64(line.Window.Length) / float64(line.Presents)
	if line.GPUBusy != nil {
		l.gpu, l.hasGPU = min(100*float64(*line.GPUBusy)/frame, 100), true
	}
	worker, ok := line.BusiestWorker()
	if !ok {
		return l
	}
	var waits, busy float64
	for _, phase := range line.Phases() {
		if strings.HasPrefix(phase.Name, "Driver.Packet.") && digest.KindOf(phase.Name) == digest.Wait {
			waits += 100 * phase.Value * 1e6 / frame
		}
	}
	for _, other := range line.Workers() {
		busy += other.Value
		if other.Name != worker.Name && other.Value >= pacing.Loaded {
			worker.Name = "one of the queue workers" // the line does not say whose the waits are
		}
	}
	// All workers together did this much, so no single one did more.
	l.thread, l.cpu, l.atMost = worker.Name, max(min(worker.Value, busy-waits, 100), 0), true
	return l
}

// bound lets no mere upper bound of the CPU outweigh a loaded GPU.
func (l load) bound(stats pacing.Stats) pacing.Bound {
	switch {
	case l.stalled >= muchStalled && pacing.RefreshRate(stats) > 0:
		return pacing.VSync
	case l.stalled >= muchStalled:
		return pacing.Unclear
	case l.atMost:
		return pacing.Limit(stats, min(l.cpu, pacing.Loaded), l.gpu)
	}
	return pacing.Limit(stats, l.cpu, l.gpu)
}

func (l load) String() string {
	gpu := "the GPU's load is unknown"
	if l.hasGPU {
		gpu = "the GPU is " + units.Percent(l.gpu) + " busy"
	}
	if l.thread == "" {
		return gpu
	}
	cpu := units.Percent(l.cpu)
	if l.atMost {
		cpu = "at most " + cpu
	}
	return l.thread + " is " + cpu + " busy without its waits; " + gpu
}

// judge adds the GPU's load and what bounds the frame rate. The table shows the load.
func judge(section *analyzer.Result, stats pacing.Stats, l load, table analyzer.Table) {
	if l.hasGPU {
		measure(section, gpuShare, l.gpu)
	}
	evidence := l.String()
	if l.ordinary != nil {
		evidence = fmt.Sprintf("outside the hitches, which take %s of the time, %s", units.Percent(l.stalled),
			l.ordinary)
		l = *l.ordinary
	}
	bound := l.bound(stats)
	finding := l.verdict(bound, stats)
	finding.Evidence, finding.Table = evidence, table.Name
	section.Say(finding)
	if bound == pacing.Unclear && (!l.hasGPU || l.thread == "" || l.stalled >= muchStalled) {
		lack(section, "the load of the CPU or the GPU in a typical frame is unknown", "", cpuBound, gpuBound,
			vsyncBound)
		return
	}
	is := map[pacing.Bound]int{bound: 1}
	measure(section, cpuBound, is[pacing.CPU])
	measure(section, gpuBound, is[pacing.GPU])
	measure(section, vsyncBound, is[pacing.VSync])
}

func (l load) verdict(bound pacing.Bound, stats pacing.Stats) report.Finding {
	switch {
	case bound == pacing.VSync:
		return vsyncBoundFinding.Sayf(
			"Vsync-bound: typical frames hold %g Hz, so faster code would add headroom but no frames.",
			pacing.RefreshRate(stats))
	case bound == pacing.GPU:
		return gpuBoundFinding.Sayf("GPU-bound: the GPU sets the frame rate.")
	case bound == pacing.CPU && l.atMost:
		return cpuBoundFinding.Sayf("Probably CPU-bound: %s seems to set the frame rate.", l.thread)
	case bound == pacing.CPU:
		return cpuBoundFinding.Sayf("CPU-bound: %s sets the frame rate.", l.thread)
	case l.stalled >= muchStalled:
		const next = "analyze a trace with a GPU track, or record a window without loading and pauses"
		return boundUnclear.Try(next).Sayf(
			"Hitches take at least %s of the time, so the load does not tell what limits a typical frame.",
			units.Percent(l.stalled))
	}
	return boundUnclear.Sayf(
		"Nothing measured is busy enough to set the frame rate. Look at the waits, and at threads that are not traced.")
}
