package symbols

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/internal/perfdata"
)

// The code of the hottest functions is kept, up to this many and this size in all.
const keptFunctions, keptBytes = 100, 2 << 20

// asker puts the questions that a report will put, so that the resolver remembers the answers.
type asker struct {
	*Resolver
	asked map[place]*Function
	heat  map[*Function]*heat
}

type place struct {
	module *perfdata.Module
	offset uint64
}

type heat struct {
	hits    int
	offsets map[uint64]bool
}

func (a *asker) add(s *perfdata.Sample) {
	a.ask(s, s.IP, true)
	for i, address := range s.Chain {
		if i > 0 && i != s.KernelFrames {
			address--
		}
		a.ask(s, address, false)
	}
	for _, branch := range s.Branches {
		a.ask(s, branch.From, true)
		a.ask(s, branch.To, true)
	}
}

// ask takes ran for an address that the CPU was seen at, rather than one it was to return to.
func (a *asker) ask(s *perfdata.Sample, address uint64, ran bool) {
	mapping := s.Locate(address)
	if mapping == nil {
		return
	}
	at := place{mapping.Module, mapping.OffsetOf(address)}
	f, known := a.asked[at]
	if !known {
		a.owners[mapping.Module] = s.Thread.PID
		if f = a.Function(mapping, address); f != nil {
			f.Inlined(at.offset)
		}
		a.asked[at] = f
	}
	if f != nil && ran {
		if a.heat[f] == nil {
			a.heat[f] = &heat{offsets: map[uint64]bool{}}
		}
		a.heat[f].hits++
		a.heat[f].offsets[at.offset] = true
	}
}

func (a *asker) askForHotCode() {
	hottest := slices.SortedFunc(maps.Keys(a.heat), func(f, g *Function) int {
		return cmp.Or(a.heat[g].hits-a.heat[f].hits, f.module.Index-g.module.Index, cmp.Compare(f.Offset, g.Offset))
	})
	count, size := 0, 0
	for _, f := range hottest {
		keep := count < keptFunctions && size < keptBytes && f.Code() != nil
		if keep {
			count, size = count+1, size+len(f.Code())
			for _, instruction := range f.Instructions() {
				f.Line(instruction.Offset)
			}
		}
		for offset := range a.heat[f].offsets {
			line := f.Line(offset)
			for number := line.Number - Context; keep && line.Number > 0 && number <= line.Number+Context; number++ {
				a.Source(f, Line{line.File, number})
			}
		}
	}
}
