package profile

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/symbols"
	"github.com/perfrig/perfrig/internal/wordmap"
)

// site is a function's frame, with those inlined into it up to some depth.
type site struct {
	index    uint32
	function *function
	frames   []*stacks.Interned
	total    *onceAStack // of its line; nil if it has none
	// inlined is the total of the last frame's own line, if that frame is inlined and has one.
	inlined *onceAStack
	isOwn   bool // it has a line, and is in no library of the system's
}

// sites finds each by the site that its last frame is inlined into, and that frame.
type sites struct {
	byFrame wordmap.Map[*site]
	count   uint32
}

// after takes the site of the frame before, which may be nil.
func (all *sites) after(before *site, frame *stacks.Interned, of *function) *site {
	if frame.Kind != stacks.Inlined || before == nil {
		before = &site{function: of}
	}
	key := uint64(before.index)<<32 | uint64(frame.ID)
	if known := all.byFrame.Get(key); known != nil {
		return known
	}
	all.count++
	s := &site{index: all.count, function: before.function, frames: append(slices.Clip(before.frames), frame)}
	all.byFrame.Set(key, s)
	if len(s.frames) > 1 && frame.Line > 0 {
		s.inlined = of.totalAt(symbols.Line{File: frame.File, Number: frame.Line})
	}
	if line := lineOf(s.frames); line.Number > 0 {
		s.total = s.function.totalAt(line)
		s.isOwn = frame.Kind != stacks.Kernel && !isSystems(frame.Module)
	}
	return s
}

func (f *function) totalAt(line symbols.Line) *onceAStack {
	if f.lines == nil {
		f.lines = map[symbols.Line]*onceAStack{}
	}
	if f.lines[line] == nil {
		f.lines[line] = &onceAStack{}
	}
	return f.lines[line]
}

// withCalls gives the function's lines their weight with what they call, where that is known.
func (f *function) withCalls(self map[symbols.Line]int64) map[symbols.Line]int64 {
	totals := maps.Clone(self)
	for line, total := range f.lines {
		totals[line] = total.weight
	}
	return totals
}

func isSystems(module *stacks.Module) bool {
	return module != nil && (strings.HasPrefix(module.Path, "/usr/lib") || strings.HasPrefix(module.Path, "/lib"))
}

// addLines takes the sites of a stack's frames, outermost first, and the stack's number.
func addLines(sites []*site, number, weight int64) {
	var own *function
	for i, s := range sites {
		if s.inlined != nil {
			s.inlined.add(number, weight)
		}
		goesOn := i+1 < len(sites) && len(sites[i+1].frames) > 1
		if s.total == nil || goesOn {
			continue
		}
		s.total.add(number, weight)
		if s.isOwn {
			own = s.function
		}
	}
	if own != nil {
		own.innermost += weight
	}
}
