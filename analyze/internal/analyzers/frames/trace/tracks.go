package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// maxStillOpen is how many unfinished slices are named.
const maxStillOpen = 3

// pendingTrack is a track while its file is being read.
type pendingTrack struct {
	*Track
	slices pile[spans.Span]
	edges  pile[edge]
}

// pile collects records in blocks. One growing slice would leave four times its
// size as garbage, which decides the peak memory of a large trace.
type pile[T any] struct {
	full [][]T
	open []T
}

func (p *pile[T]) add(record T) {
	if len(p.open) == cap(p.open) {
		p.full = append(p.full, p.open)
		p.open = make([]T, 0, min(cap(p.open)+cap(p.open)/4+8, 1<<15))
	}
	p.open = append(p.open, record)
}

// take empties the pile into one slice.
func (p *pile[T]) take() []T {
	all := slices.Concat(append(p.full, p.open)...)
	*p = pile[T]{}
	return all
}

// finish pairs what came in halves, and names the tracks.
func (l *loader) finish() {
	l.Names, l.Notes = lists.Map(l.names.All(), validText), lists.Map(l.notes.All(), validText)
	unnamed := 0
	for _, track := range l.pending {
		edges := track.edges.take()
		unopened, unclosed := pair(edges, true, track.slices.add)
		l.Loss.Unopened += unopened
		l.Loss.Unclosed += len(unclosed)
		for _, begin := range unclosed {
			name := l.Names[begin.name]
			if len(l.Loss.StillOpen) < maxStillOpen && !slices.Contains(l.Loss.StillOpen, name) {
				l.Loss.StillOpen = append(l.Loss.StillOpen, name)
			}
		}
		track.Slices = track.slices.take()
		if !l.AnyPS5 && len(edges) == 0 && writtenAtStart(track.Slices) {
			slices.Reverse(track.Slices)
		}
		if at, isFull := l.overflows[track.PID]; isFull {
			track.Full = &Overflow{At: at}
		}
		if l.processes[track.PID] == "" {
			unnamed++ // a pid would differ in the next run
			l.processes[track.PID] = "process " + strconv.Itoa(unnamed)
		}
		track.Process = l.processes[track.PID]
		track.Name = cmp.Or(track.Name, "tid "+track.TID)
		track.Pseudo = l.isPseudo(track.Track)
		track.IsGPU = l.AnyPS5 && track.Name == "gpu"
		track.Last = track == l.lastSlice
		l.Slices += len(track.Slices)
		l.Tracks = append(l.Tracks, track.Track)
	}
	l.Instants = l.instants.take()
	unopened, unclosed := pair(l.asyncEdges.take(), false, func(span spans.Span) { l.Async = append(l.Async, span) })
	l.Loss.AsyncUnpaired = unopened + len(unclosed)
}

// writtenAtStart reports whether the producer wrote parents before their
// children, as Chromium does, so that the earlier of two equal slices is the parent.
func writtenAtStart(list []spans.Span) bool {
	return slices.IsSortedFunc(list, func(a, b spans.Span) int { return cmp.Compare(a.Start, b.Start) }) &&
		!slices.IsSortedFunc(list, func(a, b spans.Span) int { return cmp.Compare(a.End, b.End) })
}

func (l *loader) isPseudo(track *Track) bool {
	switch {
	case track.PID == "Spans" || track.PID == "Traces": // PyTorch's bracket around the whole run
		return true
	case track.Name == "Critical Path": // Bazel repeats the actions of other threads
		return true
	}
	// LLVM gives each of its sums a thread of its own.
	return len(track.Slices) == 1 && track.Slices[0].Start == 0 &&
		strings.HasPrefix(l.Names[track.Slices[0].Name], "Total ")
}
