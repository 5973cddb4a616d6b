// Package trace loads a Chrome trace into compact records, a list per thread.
//
// It takes files as their producers really write them, and counts whatever it
// cannot use, because absent data must not pass for idle time.
package trace

import (
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// Trace is the content of one file. Times are in nanoseconds, as written, and texts are valid UTF-8.
type Trace struct {
	// AnyPS5 is true for that emulator's traces, whose names and marks have a known meaning.
	AnyPS5 bool
	// Base is the clock that the file names, if any, and Origin its reading at the time 0.
	Base   observed.Base
	Origin int64
	// Tracks are in order of first sight.
	Tracks   []*Track
	Instants []Instant
	// Async holds the operations that are not bound to a thread.
	Async []spans.Span
	// Names and Notes are indexed by a span's Name and Tag. A note tells a slice from others of its name:
	// in an AnyPS5 trace it is the id of its GPU batch, and elsewhere a file or the like. The first is empty.
	Names, Notes []string

	Events, Slices int
	Samples        int      // the entries of the list "samples", which is a profile
	Phases         [256]int // how many events have each phase
	Loss           Loss
}

// Track is the events of one pid and tid.
type Track struct {
	PID, TID      string
	Process, Name string
	// NativeTID is the kernel's id, where the producer numbers its threads itself and tells both. It is 0 otherwise.
	NativeTID int64
	// Slices are in an order in which the later of two equal ones is the parent.
	Slices []spans.Span
	// Pseudo tracks repeat or sum up the time of others.
	Pseudo bool
	// IsGPU is true for the track of AnyPS5 that is its GPU rather than a thread.
	IsGPU bool
	// Folded is AnyPS5's sum of the slices that were too short to be kept.
	Folded int64
	// Full is set when the thread's buffer overflowed.
	Full *Overflow
	// Last is true for the track of the last slice in the file.
	Last bool
}

// Role is the track's name without its tid, and so the same in the next run.
// A short tid is the producer's own numbering, and stays.
func (t *Track) Role() string {
	if len(t.TID) <= 2 {
		return t.Name
	}
	return strings.ReplaceAll(t.Name, t.TID, "N")
}

// Overflow is the moment from which a thread recorded nothing.
type Overflow struct {
	At   int64
	Lost int64 // events; 0 when unknown
}

// Instant is a mark without duration.
type Instant struct {
	Time   int64
	Track  *Track
	Name   int32
	Number int64 // args.present, or -1
}

// Span is the instant as a span without length.
func (i Instant) Span() spans.Span { return spans.Span{Start: i.Time, End: i.Time, Name: i.Name} }

// Loss is what the file holds but the figures cannot.
type Loss struct {
	traceevent.Damage
	ReadError error // why reading ended early, other than at a plain cut
	// Untimed events lack a usable ts or dur.
	Untimed            int
	Unopened, Unclosed int
	// StillOpen names the first few slices that never ended.
	StillOpen []string
	// AsyncUnpaired counts async begins and ends that have no partner.
	AsyncUnpaired int
	// Chunks are the blocks of events that Chromium's one buffer discarded or overwrote.
	Chunks int64
	// Causal events are AnyPS5's overlapping annotations, which must not be summed.
	Causal int
}
