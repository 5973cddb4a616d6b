package digest

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
)

// series is the time that one thing took in each frame. Frames in which it
// took none are left out.
type series []sample

type sample struct {
	frame int
	time  int64
	// unbroken is set when one slice ran from before the frame until after it.
	unbroken bool
}

func (s *series) add(frame int, time int64, unbroken bool) {
	if n := len(*s); n > 0 && (*s)[n-1].frame == frame {
		(*s)[n-1].time += time
		return
	}
	*s = append(*s, sample{frame, time, unbroken})
}

// stretches splits the series wherever a frame is left out.
func (s series) stretches(yield func(series) bool) {
	from := 0
	for to := 1; to <= len(s); to++ {
		if to < len(s) && s[to].frame == s[to-1].frame+1 {
			continue
		}
		if !yield(s[from:to]) {
			return
		}
		from = to
	}
}

// typical is the median over the first n frames.
func (s series) typical(n int) int64 {
	for len(s) > 0 && s[len(s)-1].frame >= n {
		s = s[:len(s)-1]
	}
	middle := (n-1)/2 - (n - len(s))
	if middle < 0 {
		return 0
	}
	times := lists.Map(s, func(one sample) int64 { return one.time })
	slices.Sort(times)
	return times[middle]
}

// breakdown is one thread's time, frame by frame.
type breakdown struct {
	self  []series // by name
	names []int32  // those with entries in self
	// busy is all work together, and outside the time between two slices. What
	// lies before the first and after the last may be a slice that was lost.
	busy, outside series
}

// fill replaces the content by that of a thread, in one pass over its slices.
// Its gaps cost an entry for every frame, which adds up over thousands of threads.
func (b *breakdown) fill(thread *Thread, frames []Frame, withOutside bool) {
	for _, name := range b.names {
		b.self[name] = b.self[name][:0]
	}
	b.names, b.busy, b.outside = b.names[:0], b.busy[:0], b.outside[:0]

	next := 0
	spread := func(s *series, start, end int64) {
		if next < len(frames) && frames[next].End <= start {
			next += Window{Frames: frames[next:]}.framesBefore(start)
		}
		for f := next; f < len(frames) && frames[f].Start < end; f++ {
			s.add(f, min(end, frames[f].End)-max(start, frames[f].Start),
				start < frames[f].Start && frames[f].End < end)
		}
	}
	reached := int64(math.MaxInt64) // the end of the slice before, once there is one
	thread.Tree.Segments(func(i int, start, end int64) {
		if withOutside && start > reached {
			spread(&b.outside, reached, start)
		}
		reached = end
		if thread.Kinds[i] == Idle {
			return
		}
		name := thread.Slices[i].Name
		isNew := len(b.self[name]) == 0
		spread(&b.self[name], start, end)
		if isNew && len(b.self[name]) > 0 {
			b.names = append(b.names, name)
		}
		if thread.Kinds[i] == Work {
			spread(&b.busy, start, end)
		}
	})
}
