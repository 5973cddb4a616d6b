package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/suggest"
)

// marker says which events start a frame.
type marker struct {
	name string
	// whole markers are slices that are the frame, rather than its start.
	whole bool
	// task names the slice within which several markers make one frame.
	task     string
	onDemand bool
}

// StepMarker is around each step of PyTorch.
const StepMarker = "ProfilerStep"

// knownMarkers are tried in order.
func knownMarkers() []marker {
	return []marker{
		{name: StepMarker, whole: true},                               // PyTorch
		{name: "FireAnimationFrame", task: "RunTask", onDemand: true}, // Chromium, once for each callback
		{name: "Choreographer#doFrame", onDemand: true},               // Android
		{name: "present"}, {name: "Present"}, {name: "frame"}, {name: "Frame"},
	}
}

// tiled is the share of the time until the next that most slices must fill to be frames themselves.
const tiled = 0.9

// findFrames makes the window cover the whole trace, with the frames of the
// named marker, or of the first known one that gives at least two.
func (d *Digest) findFrames(name string) error {
	d.Window = extent(d.Trace)
	markers, least := knownMarkers(), 2
	if name != "" {
		known, _ := lists.Find(markers, func(m marker) bool { return m.name == strings.TrimSuffix(name, "#") })
		markers, least = []marker{cmp.Or(known, marker{name: name})}, 1
	}
	for _, m := range markers {
		track, marks := m.find(d.Trace)
		if frames := m.frames(d.Trace, track, marks); len(frames) >= least {
			d.Frames, d.Marker, d.Track = frames, m.name, track
			d.OnDemand = m.onDemand || slices.ContainsFunc(d.Tracks, isChromiums)
			d.Start, d.End = min(d.Start, frames[0].Start), max(d.End, frames[len(frames)-1].End)
			return nil
		}
	}
	if name == "" {
		return nil
	}
	if slices.Contains(d.Names, name) {
		return fmt.Errorf("the marker %q does not occur twice on any thread", name)
	}
	// Node writes the label of console.time with a prefix.
	known, found := lists.Find(d.Names, func(known string) bool { return strings.HasSuffix(known, "::"+name) })
	if found {
		return fmt.Errorf("no event is named %q; did you mean %q?", name, known)
	}
	return fmt.Errorf("no event is named %q%s", name, suggest.Hint(name, lists.First(d.Names, 500)))
}

func isChromiums(track *trace.Track) bool { return track.Name == "CrRendererMain" }

// number reports whether an event's name is the marker's, and gives the count
// that follows it, as in "ProfilerStep#3", or -1.
func (m marker) number(name string) (int64, bool) {
	rest, ok := strings.CutPrefix(name, m.name)
	if !ok || rest == "" {
		return -1, ok
	}
	number, err := strconv.ParseUint(strings.TrimLeft(rest, "#_ "), 10, 63)
	return int64(number), err == nil
}

// find gives the marks of the thread that has the most. Those of several
// threads would cut each other's frames in pieces.
func (m marker) find(t *trace.Trace) (*trace.Track, []spans.Span) {
	matches := make([]bool, len(t.Names))
	for i, name := range t.Names {
		_, matches[i] = m.number(name)
	}
	if !slices.Contains(matches, true) {
		return nil, nil
	}
	instants := map[*trace.Track][]spans.Span{}
	for _, instant := range t.Instants {
		if matches[instant.Name] {
			instants[instant.Track] = append(instants[instant.Track], instant.Span())
		}
	}
	isMark := func(span spans.Span) bool { return matches[span.Name] }
	var best *trace.Track
	var most []spans.Span
	for _, track := range t.Tracks {
		for _, marks := range [][]spans.Span{lists.Filter(track.Slices, isMark), instants[track]} {
			if len(marks) > len(most) && !track.Pseudo {
				best, most = track, marks
			}
		}
	}
	if best == nil {
		most = lists.Filter(t.Async, isMark)
	}
	slices.SortFunc(most, func(a, b spans.Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	return best, most
}

func (m marker) frames(t *trace.Trace, track *trace.Track, marks []spans.Span) []Frame {
	var frames []Frame
	var last Frame
	sameTask := m.sameTask(t, track)
	for i, mark := range marks {
		if i > 0 && (mark.Start < last.End || mark.Start == last.Start || sameTask(last.Start, mark.Start)) {
			continue
		}
		number, _ := m.number(t.Names[mark.Name])
		if number < 0 {
			number = int64(len(frames) + 1)
		}
		last = Frame{Number: number, Start: mark.Start, End: mark.End}
		frames = append(frames, last)
	}
	if len(frames) == 0 || m.areFrames(frames) {
		return frames
	}
	for i, next := range frames[1:] {
		frames[i].End = next.Start
	}
	// The last marker has no successor, and tells something only if it is slow by itself.
	closed := frames[:len(frames)-1]
	if stats, ok := statsOf(closed); ok && last.Duration() > stats.P50 {
		last.Open = true
		return append(closed, last)
	}
	return closed
}

// areFrames reports whether the marks are the frames themselves. Each has one
// vote: by their total time, a single long hitch would decide it.
func (m marker) areFrames(marks []Frame) bool {
	if m.task != "" || !slices.ContainsFunc(marks, func(mark Frame) bool { return mark.Duration() > 0 }) {
		return false
	}
	filling := 0
	for i, next := range marks[1:] {
		if float64(marks[i].Duration()) >= tiled*float64(next.Start-marks[i].Start) {
			filling++
		}
	}
	return m.whole || len(marks) == 1 || 2*filling > len(marks)-1
}

// sameTask returns a test of whether no task starts between two moments.
func (m marker) sameTask(t *trace.Trace, track *trace.Track) func(a, b int64) bool {
	var starts []int64
	if m.task != "" && track != nil {
		for _, span := range track.Slices {
			if t.Names[span.Name] == m.task {
				starts = append(starts, span.Start)
			}
		}
	}
	slices.Sort(starts)
	return func(a, b int64) bool {
		before, _ := slices.BinarySearch(starts, a+1)
		after, _ := slices.BinarySearch(starts, b+1)
		return before > 0 && before == after
	}
}
