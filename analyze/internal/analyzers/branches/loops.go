package branches

import (
	"cmp"
	"maps"
	"slices"
)

// longestLoop is how far back, in bytes, a loop's branch may go. The figure is that of perf-tools.
const longestLoop = 40_000

// loop is a head with the branches that go back to it. Its range ends at the last of them.
type loop struct {
	head, back *site
	// certain says that the first of those branches is known to be no call and no return.
	certain bool
	// body holds the starts of blocks that lead from the head back to it, also
	// those that a compiler has moved behind the range.
	body map[*site]bool
	// ends holds the ends of those blocks.
	ends   map[*site]bool
	parent *loop
	depth  int
	outer  bool // it holds another

	iterations, entries uint64
	time, cycles        float64 // of its own range and body, without callees
	// Of the blocks that lie wholly inside, and have both code and cycles.
	instructions, instructionCycles uint64
	trips                           map[int]uint64
	// longTrips counts the visits that filled a whole history, by the iterations in it.
	longTrips map[int]uint64

	path  []instruction // the most taken way round, if it has code and makes no call
	ideal float64       // IPC of that path, or 0
}

func (l *loop) holds(s *site) bool { return s.within(l.head.place, l.back.offset-l.head.offset+1) }

// graph is the code as it was seen to run.
type graph struct {
	blocks  []*block // in order of place
	from    map[*site][]*block
	leaving map[*site][]*edge
}

func newGraph(f *flow) *graph {
	g := &graph{from: map[*site][]*block{}, leaving: map[*site][]*edge{}}
	g.blocks = slices.SortedFunc(slices.Values(f.blocks), func(a, b *block) int {
		return cmp.Or(a.start.compare(b.start.place), a.end.compare(b.end.place))
	})
	for _, b := range g.blocks {
		g.from[b.start] = append(g.from[b.start], b)
	}
	for _, e := range f.edges.all {
		g.leaving[e.from] = append(g.leaving[e.from], e)
	}
	return g
}

// startingIn gives the blocks that start from low to high in a module.
func (g *graph) startingIn(low place, high uint64) []*block {
	at := func(p place) int {
		i, _ := slices.BinarySearchFunc(g.blocks, p, func(b *block, p place) int { return b.start.compare(p) })
		return i
	}
	first := at(low)
	return g.blocks[first:max(first, at(place{low.module, high + 1}))]
}

// footprint counts the distinct units of 1<<shift bytes that the blocks touch.
func (g *graph) footprint(shift int) (units float64) {
	var next place // the first unit that is not counted yet
	for _, b := range g.blocks {
		first, last := b.start.offset>>shift, b.end.offset>>shift
		if b.start.module == next.module {
			first = max(first, next.offset)
		}
		if first <= last {
			units += float64(last - first + 1)
			next = place{b.start.module, last + 1}
		}
	}
	return units
}

// comesBackLater is true of an edge after which the code goes on behind its instruction.
func (e *edge) comesBackLater() bool {
	return e.kind.isCall() || e.kind == system || !e.kind.staysInFrame() && e.paired() && e.length > 0
}

func (e *edge) goesBack() bool {
	mayLoop := e.kind.staysInFrame() || (e.kind == unknown || e.kind == manyTargets) && !e.paired()
	return mayLoop && e.from.within(e.to.place, longestLoop) && e.from.function == e.to.function
}

// next gives where the code went on after a block, stepping over calls.
func (g *graph) next(b *block) (sites []*site) {
	const longestCall = 8
	for _, e := range g.leaving[b.end] {
		if e.comesBackLater() {
			if after := g.startingIn(place{b.end.module, b.end.offset + 1}, b.end.offset+longestCall); len(after) > 0 {
				sites = append(sites, after[0].start)
			}
		} else if e.kind != ret {
			sites = append(sites, e.to)
		}
	}
	return sites
}

// bodyOf finds what lies on a way from a head back to it. Ways that pass before
// the head belong to an outer loop: by them, every jump back from cold code
// would look like a loop of its own.
func (g *graph) bodyOf(head *site) map[*site]bool {
	before := map[*site][]*site{head: nil}
	for todo := []*site{head}; len(todo) > 0; todo = todo[1:] {
		for _, b := range g.from[todo[0]] {
			for _, s := range g.next(b) {
				if !s.within(head.place, longestLoop) {
					continue
				}
				if _, seen := before[s]; !seen {
					todo = append(todo, s)
				}
				before[s] = append(before[s], todo[0])
			}
		}
	}
	body := map[*site]bool{}
	for todo := slices.Clone(before[head]); len(todo) > 0; todo = todo[1:] {
		if !body[todo[0]] {
			body[todo[0]] = true
			todo = append(todo, before[todo[0]]...)
		}
	}
	return body
}

// findLoops gives the loops in order of place. Where a branch might be a call
// or a return, its loop must have been seen to repeat within one sample.
func findLoops(f *flow, g *graph) []*loop {
	byHead := map[*site]*loop{}
	for _, e := range f.edges.all {
		if !e.goesBack() {
			continue
		}
		if byHead[e.to] == nil {
			byHead[e.to] = &loop{
				head: e.to, back: e.from, certain: e.kind.staysInFrame(),
				trips: map[int]uint64{}, longTrips: map[int]uint64{}, ends: map[*site]bool{},
			}
		}
		if l := byHead[e.to]; e.from.offset > l.back.offset {
			l.back = e.from
		}
	}
	repeats := f.repeatedHeads()
	var loops []*loop
	for _, head := range slices.SortedFunc(maps.Keys(byHead), byPlace) {
		if l := byHead[head]; repeats[head] || l.certain {
			l.body = g.bodyOf(head)
			if l.body[head] {
				loops = append(loops, l)
			}
		}
	}
	nest(loops)
	g.measure(loops)
	f.countTrips()
	return loops
}

func (f *flow) repeatedHeads() map[*site]bool {
	repeats, seenIn := map[*site]bool{}, map[*site]int{}
	f.histories(func(history int, run []*edge) {
		for _, e := range run {
			if e.goesBack() && !repeats[e.to] {
				repeats[e.to] = seenIn[e.to] == history
				seenIn[e.to] = history
			}
		}
	})
	return repeats
}

// nest makes each loop the child of the nearest one whose range holds its own, or
// whose body runs through its head: an outer back branch may be the inner loop's exit.
func nest(loops []*loop) {
	var around []*loop
	for _, l := range loops {
		around = slices.DeleteFunc(around, func(o *loop) bool { return !o.holds(l.head) })
		l.depth = 1
		for _, o := range slices.Backward(around) {
			if o.holds(l.back) || o.body[l.head] {
				l.parent, l.depth, o.outer = o, o.depth+1, true
				break
			}
		}
		around = append(around, l)
	}
}

// measure gives each loop its blocks. The ones that run into or out of it count
// by their bytes inside. Without names, a range may span other functions, so only
// its body is taken.
func (g *graph) measure(loops []*loop) {
	var longest uint64
	for _, b := range g.blocks {
		longest = max(longest, b.end.offset-b.start.offset)
	}
	for _, l := range loops {
		g.measureBehind(l)
		head, back := l.head.offset, l.back.offset
		for _, b := range g.startingIn(place{l.head.module, head - min(head, longest)}, back) {
			start, end := b.start.offset, b.end.offset
			if end >= head && (start < head || l.body[b.start] || l.ends[b.end] || l.head.function != nil) {
				b.loops = append(b.loops, l)
				if l.body[b.start] && l.ends[b.end] {
					l.take(b, 1)
				} else {
					l.take(b, float64(min(end, back)-max(start, head)+1)/float64(end-start+1))
				}
			}
		}
		l.path = g.hottestPath(l)
	}
}

// measureBehind takes the body's blocks behind the range, and notes the ends of all.
func (g *graph) measureBehind(l *loop) {
	back := l.back.offset
	for _, s := range slices.SortedFunc(maps.Keys(l.body), byPlace) {
		for _, b := range g.from[s] {
			if !slices.ContainsFunc(g.next(b), func(s *site) bool { return l.body[s] }) {
				continue
			}
			l.ends[b.end] = true
			if s.offset > back {
				l.take(b, 1)
			}
		}
	}
}

func (l *loop) take(b *block, part float64) {
	if b.start.offset <= l.head.offset {
		l.iterations += b.count
	}
	l.time += part * b.time
	if b.timed > 0 {
		l.cycles += part * float64(b.cycles) * float64(b.count) / float64(b.timed)
	}
	if part == 1 && b.code != nil {
		l.instructions += b.timed * uint64(len(b.code))
		l.instructionCycles += b.cycles
	}
}

// hottestPath follows the most taken block from the head until it is there again.
func (g *graph) hottestPath(l *loop) (path []instruction) {
	at := l.head
	for range len(l.body) {
		var best *block
		var way *edge
		for _, b := range g.from[at] {
			for _, e := range g.leaving[b.end] {
				goesOn := l.body[e.to] || e.comesBackLater() && l.holds(e.from)
				isHotter := best == nil || b.count > best.count || b.count == best.count && e.taken > way.taken
				if goesOn && isHotter {
					best, way = b, e
				}
			}
		}
		if best == nil || best.code == nil || !way.kind.staysInFrame() {
			return nil
		}
		path = append(path, best.code...)
		at = way.to
		if at == l.head {
			return path
		}
	}
	return nil
}
