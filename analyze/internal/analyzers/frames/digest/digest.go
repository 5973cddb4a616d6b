// Package digest works out where a trace's time went, and why its slow frames were slow.
//
// Every figure is clipped to the window and divided by the time for which its
// thread was really recorded, so none can exceed 100% and lost events do not
// pass for idleness.
package digest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// Digest is a trace with its window, nesting and totals.
type Digest struct {
	*trace.Trace
	Line *summary.Line // may be nil
	Window
	// Stats describe Frames, if HasFrames.
	Stats     pacing.Stats
	HasFrames bool
	// Pauses are the times between two markers in which there was nothing to draw. They are no Frames.
	Pauses []Frame
	// Threads are the real tracks that have slices, in order of the file.
	Threads []*Thread
	// Full are those whose buffer overflowed.
	Full []*Thread
	// Totals has an entry for each name that has a slice.
	Totals []Total

	kinds []Kind // by name
}

// rounding is how far a slice may outlast its parent because times are written in whole microseconds.
const rounding = 1000

// Kind says what a thread does in a slice.
type Kind uint8

// The kinds. Only AnyPS5's names are known well enough to be anything but Work.
const (
	Work Kind = iota
	Wait      // blocked in the middle of work
	Idle      // waiting for work
)

// KindOf classifies an AnyPS5 name.
func KindOf(name string) Kind {
	switch {
	case name == "Driver.WorkerWait" || strings.HasPrefix(name, "Driver.WorkerWait."):
		return Idle
	case strings.HasPrefix(name, "GpuMutex.wait.") ||
		strings.Contains(strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]), "wait"):
		return Wait
	}
	return Work
}

// Thread is a track with its tree and its totals.
type Thread struct {
	*trace.Track
	Tree spans.Tree
	// Kinds has an entry for each span. All that lies within a wait is of the wait's kind.
	Kinds []Kind
	// Until is when the recording of this thread ends, and Covered how long it lasted.
	Until, Covered int64
	// Frames is how many frames passed in that time, the last perhaps in part.
	Frames float64
	// Busy and Wait are self times, and Idle is a part of Wait.
	Busy, Wait, Idle int64
	// Overlaps counts the slices that start within another and end after it.
	Overlaps int
	// Largest are the outermost names with the most busy time.
	Largest []Part
}

// Part is the time of one name.
type Part struct {
	Name   string
	Thread string // where several threads are summed up
	Time   int64
}

// Untraced is the recorded time outside any slice.
func (t *Thread) Untraced() int64 { return t.Covered - t.Busy - t.Wait }

// BusyAtMost adds as much untraced time as the folded slices can explain.
// Their sum counts parents and children alike, so it is only a bound.
func (t *Thread) BusyAtMost() int64 { return t.Busy + min(t.Folded, t.Untraced()) }

// Percent is a time's share of the recorded time.
func (t *Thread) Percent(time int64) float64 {
	return 100 * float64(time) / float64(max(t.Covered, 1))
}

// New digests a trace, whose slices it reorders. line is its AnyPS5 summary
// line or nil, and marker the name of its frame marker or empty.
func New(t *trace.Trace, line *summary.Line, marker string) (*Digest, error) {
	d := &Digest{Trace: t, Line: line, kinds: make([]Kind, len(t.Names))}
	if t.AnyPS5 {
		d.kinds = lists.Map(t.Names, KindOf)
	}
	if t.AnyPS5 && (marker == "" || marker == "present") {
		d.Window = presentWindow(t, line)
	} else if err := d.findFrames(marker); err != nil {
		return nil, err
	}
	d.Stats, d.HasFrames = statsOf(d.Frames)
	d.findOverflows()
	for _, track := range t.Tracks {
		if !track.Pseudo && (len(track.Slices) > 0 || track.Folded > 0 || track.Full != nil && t.AnyPS5) {
			d.Threads = append(d.Threads, d.nest(track))
		}
	}
	d.Full = lists.Filter(d.Threads, func(thread *Thread) bool { return thread.Full != nil })
	d.leaveOutPauses()
	d.sumNames()
	return d, nil
}

// findOverflows stands in for the marks that older builds do not write.
func (d *Digest) findOverflows() {
	isFull := func(track *trace.Track) bool { return track.Full != nil }
	if d.Line == nil || !d.Line.Dropped || len(d.Tracks) == 0 || slices.ContainsFunc(d.Tracks, isFull) {
		return
	}
	for _, track := range d.Tracks {
		// The line has whole milliseconds.
		if at, lost, ok := d.Line.FullAfter(track.Name); ok && lastSlice(track).Start <= at+1e6 {
			track.Full = &trace.Overflow{At: at, Lost: lost}
		}
	}
	// With nothing but the flag, the buffer that filled is the one with the most slices.
	fullest := slices.MaxFunc(d.Tracks, func(a, b *trace.Track) int { return len(a.Slices) - len(b.Slices) })
	if d.Line.Text("trace_dropped_threads") == "" && len(fullest.Slices) > 0 {
		fullest.Full = &trace.Overflow{At: lastSlice(fullest).End}
	}
}

// lastSlice relies on AnyPS5 writing a thread's slices in order.
func lastSlice(track *trace.Track) spans.Span {
	if len(track.Slices) == 0 {
		return spans.Span{}
	}
	return track.Slices[len(track.Slices)-1]
}

func (d *Digest) nest(track *trace.Track) *Thread {
	thread := &Thread{Track: track, Until: d.End}
	if track.Full != nil {
		thread.Until = track.Full.At
	} else if d.AnyPS5 && d.Loss.Cut && track.Last && len(d.Frames) == 0 {
		thread.Until = lastSlice(track).Start // the file is written thread by thread
	}
	thread.Until = max(min(thread.Until, d.End), d.Start)
	thread.Covered, thread.Frames = thread.Until-d.Start, d.framesUntil(thread.Until)

	track.Slices = slices.DeleteFunc(track.Slices, func(s spans.Span) bool {
		return s.End < d.Start || s.Start > thread.Until || s.Start < s.End && s.Overlap(d.Start, thread.Until) == 0
	})
	thread.Tree.BuildClamped(track.Slices, d.Start, thread.Until)

	thread.Kinds = make([]Kind, len(track.Slices))
	var self [Idle + 1]int64
	for i, span := range track.Slices {
		thread.Kinds[i] = d.kinds[span.Name]
		if parent := thread.Tree.Parent[i]; parent != spans.NoParent {
			thread.Kinds[i] = cmp.Or(thread.Kinds[parent], thread.Kinds[i])
			if span.End-track.Slices[parent].End > rounding {
				thread.Overlaps++
			}
		}
		self[thread.Kinds[i]] += thread.Tree.Self[i]
	}
	thread.Busy, thread.Wait, thread.Idle = self[Work], self[Wait]+self[Idle], self[Idle]
	return thread
}

// framesUntil counts frames by their numbers, so that one whose mark was lost still counts.
func (d *Digest) framesUntil(time int64) float64 {
	if len(d.Frames) == 0 {
		if d.Line == nil {
			return 0
		}
		return float64(d.Line.Presents) * float64(time-d.Start) / float64(d.Duration())
	}
	ended := min(d.framesBefore(time), len(d.Frames)-1)
	frame := d.Frames[ended]
	if d.HasPresents() {
		ended = int(frame.Number - d.Frames[0].Number)
	}
	return float64(ended) + float64(max(min(time, frame.End)-frame.Start, 0))/float64(max(frame.Duration(), 1))
}

// HasPresents reports whether the frames are those of AnyPS5's own marks.
func (d *Digest) HasPresents() bool { return d.AnyPS5 && d.Marker == "present" }

// GPU is AnyPS5's GPU track, or nil.
func (d *Digest) GPU() *Thread {
	gpu, _ := lists.Find(d.Threads, func(thread *Thread) bool { return thread.IsGPU })
	return gpu
}

// Busiest is the CPU thread that may have the largest share of busy time, or nil.
func (d *Digest) Busiest() *Thread {
	var busiest *Thread
	for _, thread := range d.Threads {
		if !thread.IsGPU &&
			(busiest == nil || thread.Percent(thread.BusyAtMost()) > busiest.Percent(busiest.BusyAtMost())) {
			busiest = thread
		}
	}
	return busiest
}
