package digest

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// Frame is the time from one frame marker to the next.
type Frame struct {
	Number     int64
	Start, End int64
	// Open frames lasted at least this long: nothing marks their end.
	Open bool
}

// Duration is the frame's time.
func (f Frame) Duration() int64 { return f.End - f.Start }

// Window is the time that the figures describe.
type Window struct {
	Start, End int64
	// Frames are in order and do not overlap.
	Frames []Frame
	// Marker names the events that gave the frames, and Track is their thread.
	Marker string
	Track  *trace.Track
	// OnDemand markers stop while there is nothing to draw.
	OnDemand bool
}

// Duration is the window's length.
func (w Window) Duration() int64 { return w.End - w.Start }

func statsOf(frames []Frame) (pacing.Stats, bool) {
	return pacing.Of(lists.Map(frames, Frame.Duration))
}

// FrameAt is the frame in which a moment lies.
func (w Window) FrameAt(time int64) (Frame, bool) {
	i := w.framesBefore(time)
	if i == len(w.Frames) || w.Frames[i].Start > time {
		return Frame{}, false
	}
	return w.Frames[i], true
}

// framesBefore counts the frames that have ended at that time.
func (w Window) framesBefore(time int64) int {
	n, _ := slices.BinarySearchFunc(w.Frames, time+1, func(f Frame, at int64) int { return cmp.Compare(f.End, at) })
	return n
}

// extent is from the start of the first slice to the end of the last.
func extent(t *trace.Trace) Window {
	w := Window{Start: math.MaxInt64, End: math.MinInt64}
	widen := func(list []spans.Span) {
		for _, span := range list {
			w.Start, w.End = min(w.Start, span.Start), max(w.End, span.End)
		}
	}
	for _, track := range t.Tracks {
		if !track.Pseudo {
			widen(track.Slices)
		}
	}
	if w.Start > w.End {
		widen(t.Async)
		widen(lists.Map(t.Instants, trace.Instant.Span))
	}
	if w.Start > w.End {
		return Window{}
	}
	return w
}

// presents lists AnyPS5's frame marks in order.
func presents(t *trace.Trace) []trace.Instant {
	marks := lists.Filter(t.Instants, func(i trace.Instant) bool {
		return i.Number >= 0 && t.Names[i.Name] == "present"
	})
	slices.SortStableFunc(marks, func(a, b trace.Instant) int { return cmp.Compare(a.Time, b.Time) })
	return marks
}

// presentWindow is the window of an AnyPS5 trace. Its closing present is
// usually absent, so the end comes from the summary line, which may be nil.
func presentWindow(t *trace.Trace, line *summary.Line) Window {
	marks := presents(t)
	switch {
	case len(marks) == 0 && line != nil:
		return Window{End: int64(line.Window.Length)}
	case len(marks) == 0:
		return Window{End: max(extent(t).End, 0)}
	}
	last := marks[len(marks)-1]
	w := Window{Start: marks[0].Time, End: last.Time, Marker: "present", Track: last.Track}
	for i, mark := range marks[:len(marks)-1] {
		// Across a damaged mark, two frames would pass for one hitch.
		if next := marks[i+1]; next.Number == mark.Number+1 {
			w.Frames = append(w.Frames, Frame{Number: mark.Number, Start: mark.Time, End: next.Time})
		}
	}
	tail := Frame{Number: last.Number, Start: last.Time, End: last.Time}
	switch {
	case line != nil && last.Number == line.Window.FirstPresent+int64(line.Presents)-1:
		tail.End = int64(line.Window.Length)
	case line == nil && !t.Loss.Cut:
		// Slices are stored as they end, so the last one ended before the close.
		// A sliver after the last mark means that this was the closing present.
		stats, _ := statsOf(w.Frames)
		if end := extent(t).End; end-last.Time > stats.P50/20 {
			tail.End, tail.Open = end, true
		}
	}
	if tail.End > tail.Start {
		w.Frames = append(w.Frames, tail)
		w.End = tail.End
	}
	return w
}

// Describes reports whether the summary line can be that of the trace. With
// exact, the frame times must prove it, as they must when the names differ.
func Describes(line *summary.Line, t *trace.Trace, exact bool) bool {
	marks := presents(t)
	if line.IsInterval() ||
		len(marks) > 0 && (marks[0].Number != line.Window.FirstPresent || len(marks) > line.Presents+1) {
		return false
	}
	if !exact {
		return true
	}
	// The line has whole microseconds too.
	near := func(a int64, b summary.Nanos) bool { return max(a-int64(b), int64(b)-a) <= 2*rounding }
	stats, ok := statsOf(presentWindow(t, line).Frames)
	return ok && stats.Count == line.Presents && near(stats.P50, line.Frame.P50) && near(stats.P90, line.Frame.P90) &&
		near(stats.Max, line.Frame.Max)
}
