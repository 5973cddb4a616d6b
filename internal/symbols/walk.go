package symbols

import (
	"context"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/stacks"
)

// Sample is a sample of a walk. Like the one that it wraps, it is reused.
type Sample struct {
	*perfdata.Sample
	resolver *Resolver
}

// Walk calls visit for each sample of the recording, in order of time. Call it once.
//
// Whatever reads a recording goes through here. That is why a run can store all
// the names that a report will ask for: Store takes the same walk.
func (r *Resolver) Walk(ctx context.Context, visit func(Sample)) error {
	r.ctx = ctx
	err := r.recording.Samples(ctx, func(s *perfdata.Sample) {
		r.pid, r.now = s.Thread.PID, latest
		if s.Event.Monotonic && s.Time != 0 {
			r.now = min(s.Time, latest)
		}
		visit(Sample{s, r})
	})
	// A stream tells only as it goes where it was recorded, and so why names are missing.
	for of, described := range r.places.modules {
		described.Problem = r.problem(of)
	}
	if err == nil {
		r.keepFindings(ctx)
	}
	return err
}

// trail is a thread's last stack. The next one mostly starts the same way, and
// that part need not be looked up again.
type trail struct {
	version   int    // of the address space
	until     uint64 // when the code of one of its frames is replaced
	truncated bool
	callers   []caller
	frames    []*stacks.Interned
}

type caller struct {
	address uint64
	depth   int // the number of frames up to and with its own
}

// Frames gives the sample's stack, outermost first, and the function that was
// running, or nil. The slice is valid until the next sample, and the frames for good.
func (s Sample) Frames() ([]*stacks.Interned, *Function) {
	s.unwind()
	first, end, truncated := s.callers()
	r := s.resolver
	t := r.trailOf(s.Thread)
	if t.version != s.Thread.Space.Version || t.truncated != truncated || t.until <= r.now {
		*t = trail{s.Thread.Space.Version, forever, truncated, t.callers[:0], t.frames[:0]}
	}

	kept, depth := 0, 0
	i := end - 1
	for ; i >= first && kept < len(t.callers) && t.callers[kept].address == s.address(i); i-- {
		depth = t.callers[kept].depth
		kept++
	}
	callers, frames := t.callers[:kept], t.frames[:depth]
	if truncated && depth == 0 {
		frames = append(frames, r.places.truncated)
	}
	for ; i >= first; i-- {
		address := s.address(i)
		at := r.placeAt(s.mapping(i), address)
		frames = r.places.appendTo(frames, at)
		t.until = min(t.until, at.until)
		callers = append(callers, caller{address, len(frames)})
	}
	leaf := r.runningAt(s.Mapping, s.IP)
	t.callers = callers
	t.frames = r.places.appendTo(frames, leaf)
	return t.frames, leaf.function
}

func (r *Resolver) trailOf(thread *perfdata.Thread) *trail {
	for len(r.trails) <= thread.Index {
		r.trails = append(r.trails, trail{})
	}
	return &r.trails[thread.Index]
}

// address gives an entry of the chain, with a return address moved back into its call.
func (s Sample) address(i int) uint64 {
	if i == 0 || i == s.KernelFrames {
		return s.Chain[i]
	}
	return s.Chain[i] - 1
}

// marksParts is false for a chain that does not say where the kernel's part ends.
func (s Sample) marksParts() bool { return !s.Kernel || s.KernelFrames > 0 }

// mapping never takes a user frame for the kernel's. An old perf maps the kernel
// from near 0 upwards, so any garbage in a chain would seem to be called from there.
func (s Sample) mapping(i int) *perfdata.Mapping {
	if i >= s.KernelFrames && s.marksParts() {
		return s.Thread.Space.Find(s.address(i))
	}
	return s.Locate(s.address(i))
}

// kernelDepth is where the kernel stops following frame pointers, unless told otherwise.
const kernelDepth = 127

// callers gives the part of the chain that called IP, and whether the outermost callers are missing.
func (s Sample) callers() (first, end int, truncated bool) {
	// A walk along frame pointers through code that keeps none ends in garbage.
	for end = len(s.Chain); end > s.KernelFrames+1; end-- {
		if mapping := s.mapping(end - 1); mapping != nil && !mapping.Data {
			break
		}
	}
	// Only a chain from unwind tables says itself whether it is whole.
	atLimit := len(s.Chain) == kernelDepth && !s.Event.Has(perfdata.HasStack) && !s.resolver.recording.Host.IsPerfrig()
	return s.firstCaller(end), end, s.Broken || end < len(s.Chain) || atLimit
}

// firstCaller skips the entries that are no callers of IP. That is one, but a precise
// IP lies a little before the chain's start, and its code may have made calls by then.
func (s Sample) firstCaller(end int) int {
	const mostCalls = 3
	start := 0
	switch {
	case end > 0 && s.Chain[0] == s.IP:
		return 1
	case end == 0 || !s.marksParts():
		return 0
	case !s.Kernel:
		start = s.KernelFrames
	}
	if running := s.resolver.Function(s.Mapping, s.IP); running != nil {
		for i := start; i < min(end, start+1+mostCalls); i++ {
			if s.resolver.Function(s.Locate(s.address(i)), s.address(i)) == running {
				return i + 1
			}
		}
	}
	return min(start+1, end)
}
