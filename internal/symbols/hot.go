package symbols

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/internal/perfdata"
)

// The code of the hottest functions is kept, up to this many and this size in all.
const keptFunctions, keptBytes = 100, 2 << 20

// heatMap has the functions in which samples or branches lay. Their callers are not in it.
type heatMap map[*Function]*heat

type heat struct {
	hits    int
	offsets map[uint64]bool
}

// add also looks up the sample's frames, so that the resolver remembers them.
func (h heatMap) add(s Sample) {
	s.Frames()
	h.hit(s.resolver, s.Mapping, s.IP)
	for _, branch := range s.Branches {
		h.hit(s.resolver, s.Locate(branch.From), branch.From)
		h.hit(s.resolver, s.Locate(branch.To), branch.To)
	}
}

func (h heatMap) hit(r *Resolver, mapping *perfdata.Mapping, address uint64) {
	f := r.placeAt(mapping, address).function
	if f == nil {
		return
	}
	if h[f] == nil {
		h[f] = &heat{offsets: map[uint64]bool{}}
	}
	h[f].hits++
	h[f].offsets[mapping.OffsetOf(address)] = true
}

// askForCode asks for the line of every hit, and for the code and source of the hottest functions.
func (h heatMap) askForCode() {
	hottest := slices.SortedFunc(maps.Keys(h), func(f, g *Function) int {
		return cmp.Or(h[g].hits-h[f].hits, f.module.Index-g.module.Index, cmp.Compare(f.Offset, g.Offset))
	})
	count, size := 0, 0
	for _, f := range hottest {
		keep := count < keptFunctions && size < keptBytes && f.Code() != nil
		if keep {
			count++
			size += len(f.Code())
			for _, instruction := range f.Instructions() {
				f.Line(instruction.Offset)
			}
		}
		for offset := range h[f].offsets {
			line := f.Line(offset)
			for number := line.Number - Context; keep && line.Number > 0 && number <= line.Number+Context; number++ {
				f.Source(Line{line.File, number})
			}
		}
	}
}

// askForCalls asks for the source at each address of each stack, so that a costly call can be shown with its text.
func (r *Resolver) askForCalls() {
	const mostLines = 50_000
	asked := 0
	for i := range r.places.byOffset {
		for offset, place := range r.places.byOffset[i].All() {
			if place.function != nil && place.frame.Line > 0 && asked < mostLines {
				place.function.Source(place.function.Line(offset))
				asked++
			}
		}
	}
}
