package symbols

import (
	"slices"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/wordmap"
)

// place is the frames at an address.
type place struct {
	function *Function // or nil
	frame    *stacks.Interned
	inlined  []*stacks.Interned // outermost first
	until    uint64             // when other code takes the address
	unlisted bool               // it is generated code that the runtime's list lacks
}

func (p *places) appendTo(stack []*stacks.Interned, at *place) []*stacks.Interned {
	if at.unlisted && len(stack) > 0 {
		return append(stack, p.unlisted(at.frame, stack[len(stack)-1]))
	}
	stack = append(stack, at.frame)
	if at.inlined == nil { // this spares the common case a call
		return stack
	}
	return append(stack, at.inlined...)
}

// places remembers the frames at each address that a walk has met.
type places struct {
	byOffset []wordmap.Map[*place] // by the module's Index
	// plain has the places without inlined code, which most addresses of a function share.
	plain     map[plainPlace]*place
	frames    stacks.Table
	modules   map[*perfdata.Module]*stacks.Module
	nowhere   *place
	truncated *stacks.Interned
}

type plainPlace struct {
	module   *perfdata.Module
	function *Function
	line     Line
	until    uint64
}

func newPlaces() *places {
	p := &places{plain: map[plainPlace]*place{}, modules: map[*perfdata.Module]*stacks.Module{}}
	p.nowhere = &place{frame: p.frames.Intern(stacks.Frame{}), until: forever}
	p.truncated = p.frames.Intern(stacks.Frame{Kind: stacks.Truncated})
	return p
}

// placeAt takes a nil mapping too.
func (r *Resolver) placeAt(mapping *perfdata.Mapping, address uint64) *place {
	if mapping == nil {
		return r.places.nowhere
	}
	for len(r.places.byOffset) <= mapping.Module.Index {
		r.places.byOffset = append(r.places.byOffset, wordmap.Map[*place]{})
	}
	known, offset := &r.places.byOffset[mapping.Module.Index], mapping.OffsetOf(address)
	found := known.Get(offset)
	if found == nil || found.until <= r.now {
		found = r.resolve(mapping, address)
		known.Set(offset, found)
	}
	return found
}

// runningAt is placeAt for an interrupted instruction. Those are so many that their table would outgrow the
// cache, so it is passed by where all of a function has one frame.
func (r *Resolver) runningAt(mapping *perfdata.Mapping, address uint64) *place {
	if mapping == nil || r.WithLines || mapping.Module.Index >= len(r.modules) {
		return r.placeAt(mapping, address)
	}
	m, offset := r.modules[mapping.Module.Index], mapping.OffsetOf(address)
	if m == nil || !m.isPlain() {
		return r.placeAt(mapping, address)
	}
	after, _ := slices.BinarySearch(m.starts, offset+1)
	if after == 0 || !m.Functions[after-1].holds(offset) {
		return r.placeAt(mapping, address)
	}
	f := m.Functions[after-1]
	if f.place == nil {
		f.place = r.resolve(mapping, address)
	}
	return f.place
}

// isPlain reports whether the module has no inlined code, and no code that other code may replace.
func (m *module) isPlain() bool {
	return m.history == nil && len(m.Inlined) == 0 && (m.image == nil || m.image.dwarf() == nil)
}

func (r *Resolver) resolve(mapping *perfdata.Mapping, address uint64) *place {
	function, until := r.functionUntil(mapping, address)
	offset := mapping.OffsetOf(address)
	var inlined []string
	if function != nil {
		inlined = function.inlinedAt(offset)
	}
	// Both lists are innermost first, and the last line is the function's own.
	lines := make([]Line, len(inlined)+1)
	if function != nil && r.WithLines {
		lines = function.linesAt(offset)
	}
	key := plainPlace{mapping.Module, function, lines[len(inlined)], until}
	plain := r.places.plain[key]
	if plain == nil {
		plain = &place{function: function, frame: r.places.frameOf(key), until: until}
		m := r.module(mapping.Module)
		plain.unlisted = function == nil && m.history != nil && m.Problem == ""
		r.places.plain[key] = plain
	}
	if len(inlined) == 0 {
		return plain
	}
	found := &place{function: function, frame: plain.frame, until: until}
	for i, name := range slices.Backward(inlined) {
		found.inlined = append(found.inlined, r.places.frames.Intern(stacks.Frame{
			Function: name, File: lines[i].File, Line: lines[i].Number,
			Module: plain.frame.Module, Kind: stacks.Inlined,
		}))
	}
	return found
}

func (p *places) frameOf(at plainPlace) *stacks.Interned {
	if p.modules[at.module] == nil {
		p.modules[at.module] = &stacks.Module{Name: at.module.Name(), Path: at.module.Path, BuildID: at.module.BuildID}
	}
	frame := stacks.Frame{File: at.line.File, Line: at.line.Number, Module: p.modules[at.module]}
	if at.function != nil {
		frame.Function, frame.Signature = at.function.Name, at.function.Signature
	}
	switch at.module.Kind {
	case perfdata.Kernel, perfdata.KernelModule:
		frame.Kind = stacks.Kernel
	case perfdata.Generated:
		frame.Kind = stacks.JIT
	case perfdata.File:
	}
	return p.frames.Intern(frame)
}
