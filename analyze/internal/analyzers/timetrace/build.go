package timetrace

import (
	"hash/maphash"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
)

// build is the sums over all traces. It keeps no event.
type build struct {
	catalogs
	tree      *tree
	names     []string // of the traces, as the tables show them
	leftovers *leftovers

	mutex                        sync.Mutex // guards what follows, and the entries' sums
	units, links                 []*unit
	compilerEvents, linkerEvents tallies[string]
	includes                     *chains
	// These two are kept only for charts. The instantiations have a base for each include chain that they are inside.
	instantiations *chains
	includeLines   tallies[includeLine] // of the source files, until includers adds those of the headers
	touched        []*entry             // by the unit that is being added
	numbered       int64                // how many spans have been added

	// These are the files that are not counted.
	foreign, probes int
	stale, filtered []*unit
	damaged         []damagedFile
}

func newBuild(t *tree, options analyzer.Options) *build {
	b := &build{tree: t, names: t.traceNames(), compilerEvents: tallies[string]{}, linkerEvents: tallies[string]{}}
	b.seed, b.filter = maphash.MakeSeed(), newFilter(options.Flags)
	b.includes = newChains(&b.headers, maxIncludeDepth)
	if options.Charts {
		frames := &b.templateSets
		if b.filter.template != nil {
			frames = &b.templates
		}
		b.instantiations = newChains(frames, maxInstantiationDepth)
		b.includeLines = tallies[includeLine]{}
	}
	return b
}

// hasTraces also counts those that --file has left out.
func (b *build) hasTraces() bool { return len(b.units)+len(b.links)+len(b.filtered) > 0 }

// tally is the time of some spans, and their number.
type tally struct{ time, count int64 }

type tallies[Key comparable] map[Key]tally

func (t tallies[Key]) add(key Key, time, count int64) {
	sum := t[key]
	t[key] = tally{sum.time + time, sum.count + count}
}
