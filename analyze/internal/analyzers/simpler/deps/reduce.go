package deps

// budget is how many nodes and edges the reduction may visit: a few seconds'
// work. No graph of 100,000 tasks and 800,000 edges needs more.
const budget = 200_000_000

// batch is one bit for each of a group of source nodes. It fills a cache line.
type batch [8]uint64

const batchSize = 64 * len(batch{})

// nearby is how far, in the order of tasks, the first pass follows an edge.
const nearby = 1024

// reduction says which edges a longer path implies.
type reduction struct {
	implied []bool // for each edge
	depth   int    // nodes on the longest chain
	cyclic  bool
	// unexamined counts the edges that were left when the budget ran out.
	unexamined int
}

// reducer has the graph renumbered in an order in which edges only lead forward.
type reducer struct {
	*Graph
	reduction
	order, position []int32
	preds, starts   []int32 // the positions of each position's predecessors
	bit             []int16 // one more than each source's number in the batch; 0 for other positions
	// ancestors is the batch's sources that reach each position, and indirect those that do over two edges or more.
	ancestors, indirect []batch
	steps               int // that are left of the budget
}

// reduce finds the implied edges. It takes the sources a batch at a time, and
// spreads their bits forward only as far as their own edges go. Most edges are
// short, and the few long ones get batches of their own, so that is nearly
// linear. Memory is linear in any case.
func (g *Graph) reduce(steps int) reduction {
	r := reducer{Graph: g, reduction: reduction{implied: make([]bool, len(g.Edges))}, steps: steps}
	var acyclic bool
	r.order, acyclic = g.order()
	if !acyclic {
		r.cyclic = true
		return r.reduction
	}
	r.renumber()
	r.pass(func(length int32) bool { return length <= nearby })
	r.pass(func(length int32) bool { return length > nearby })
	return r.reduction
}

func (r *reducer) renumber() {
	count := len(r.order)
	r.position, r.bit = make([]int32, count), make([]int16, count)
	r.ancestors, r.indirect = make([]batch, count), make([]batch, count)
	r.preds, r.starts = make([]int32, 0, len(r.Edges)), make([]int32, 1, count+1)
	depths := make([]int32, count)
	for at, node := range r.order {
		r.position[node] = int32(at)
		for _, edge := range r.In(node) {
			if from := r.position[edge.From]; edge.From != node {
				r.preds = append(r.preds, from)
				depths[at] = max(depths[at], depths[from])
			}
		}
		depths[at]++
		r.starts = append(r.starts, int32(len(r.preds)))
		r.depth = max(r.depth, int(depths[at]))
	}
}

// question is whether a path from a source of the batch makes one of its edges needless.
type question struct{ edge, to, bit int32 }

// pass examines the edges of some lengths.
func (r *reducer) pass(wanted func(length int32) bool) {
	var sources []int32
	var questions []question
	for at, node := range r.order {
		from, asked := int32(at), len(questions)
		for _, edge := range r.Out(node) {
			to := r.position[r.Edges[edge].To]
			// An edge to the very next task, or one with no rival, cannot be implied.
			if to-from > 1 && r.starts[to+1]-r.starts[to] > 1 && wanted(to-from) {
				questions = append(questions, question{edge, to, int32(len(sources))})
			}
		}
		if len(questions) > asked {
			sources = append(sources, from)
		}
		if len(sources) == batchSize || at == len(r.order)-1 && len(sources) > 0 {
			r.answer(sources, questions)
			sources, questions = sources[:0], questions[:0]
		}
	}
}

func (r *reducer) answer(sources []int32, questions []question) {
	if r.steps <= 0 {
		r.unexamined += len(questions)
		return
	}
	last := sources[0]
	for _, q := range questions {
		last = max(last, q.to)
	}
	r.spread(sources, last)
	r.steps -= int(last-sources[0]) + int(r.starts[last+1]-r.starts[sources[0]])
	for _, q := range questions {
		r.implied[q.edge] = r.indirect[q.to][q.bit/64]&(1<<(q.bit%64)) != 0
	}
}

// spread works forward from the first source up to position last.
func (r *reducer) spread(sources []int32, last int32) {
	first := sources[0]
	for bit, source := range sources {
		r.bit[source] = int16(bit + 1)
	}
	for at := first; at <= last; at++ {
		var a, b, c, d, e, f, g, h uint64 // in registers, where an array would go through memory
		preds, afterSource := r.preds[r.starts[at]:r.starts[at+1]], false
		for _, from := range preds {
			if from >= first {
				own := &r.ancestors[from]
				a, b, c, d, e, f, g, h = a|own[0], b|own[1], c|own[2], d|own[3], e|own[4], f|own[5], g|own[6], h|own[7]
				afterSource = afterSource || r.bit[from] != 0
			}
		}
		r.ancestors[at] = batch{a, b, c, d, e, f, g, h}
		if afterSource {
			r.addDirect(at, preds)
		}
	}
	for _, source := range sources {
		r.bit[source] = 0
	}
}

// addDirect notes what reaches a position by longer paths, and then adds the sources with an edge to it.
func (r *reducer) addDirect(at int32, preds []int32) {
	r.indirect[at] = r.ancestors[at]
	for _, from := range preds {
		if bit := r.bit[from] - 1; bit >= 0 {
			r.ancestors[at][bit/64] |= 1 << (bit % 64)
		}
	}
}
