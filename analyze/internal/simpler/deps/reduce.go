package deps

// Budget is how many nodes and edges the reduction may visit: a few seconds'
// work. No graph of 100,000 tasks and 800,000 edges needs more.
const Budget = 200_000_000

// batch is one bit for each of a group of source nodes. It fills a cache line.
type batch [8]uint64

const batchSize = 64 * len(batch{})

// reduction says which edges a longer path implies.
type reduction struct {
	implied []bool // for each edge
	depth   int    // nodes on the longest chain
	cyclic  bool
	// unexamined counts the edges that were left when the budget ran out.
	unexamined int
}

// reduce finds the implied edges. It takes the sources a batch at a time, and
// spreads their bits forward only as far as their own edges go. Dependencies are
// mostly short, which makes that nearly linear; memory is linear in any case.
func (g *Graph) reduce(budget int) reduction {
	r := reduction{implied: make([]bool, len(g.Edges))}
	order, acyclic := g.order()
	if !acyclic {
		r.cyclic = true
		return r
	}
	position := make([]int32, len(order))
	for at, node := range order {
		position[node] = int32(at)
	}
	r.depth = g.depth(order)
	ancestors := make([]batch, len(order)) // by position: which of the batch's sources reach the node
	for first := 0; first < len(order); first += batchSize {
		last, edges := first, 0
		for _, node := range order[first:min(first+batchSize, len(order))] {
			for _, edge := range g.Out(node) {
				if to := g.Edges[edge].To; len(g.In(to)) > 1 { // a sole edge has no rival
					last, edges = max(last, int(position[to])), edges+1
				}
			}
		}
		if budget <= 0 {
			r.unexamined += edges
			continue
		}
		for at := first; at <= last; at++ {
			ancestors[at] = g.spread(order[at], first, position, ancestors, r.implied)
			budget -= 1 + len(g.In(order[at]))
		}
	}
	return r
}

// spread works out which of the sources from position first on reach a node.
// An edge from one that also reaches another predecessor is implied.
func (g *Graph) spread(node int32, first int, position []int32, ancestors []batch, implied []bool) batch {
	var indirect batch
	fromBatch := false
	for _, edge := range g.In(node) {
		if from := int(position[edge.From]); from >= first && edge.From != node {
			own := &ancestors[from]
			for word := range indirect {
				indirect[word] |= own[word]
			}
			fromBatch = fromBatch || from < first+batchSize
		}
	}
	if !fromBatch {
		return indirect
	}
	all := indirect
	for i, edge := range g.In(node) {
		if bit := int(position[edge.From]) - first; bit >= 0 && bit < batchSize && edge.From != node {
			implied[int(g.firstIn[node])+i] = indirect[bit/64]&(1<<(bit%64)) != 0
			all[bit/64] |= 1 << (bit % 64)
		}
	}
	return all
}

func (g *Graph) depth(order []int32) int {
	depths, deepest := make([]int32, len(order)), int32(0)
	for _, node := range order {
		var before int32
		for _, edge := range g.In(node) {
			before = max(before, depths[edge.From])
		}
		depths[node], deepest = before+1, max(deepest, before+1)
	}
	return int(deepest)
}

// redundant marks the implied edges that can go. A creator edge also keeps its
// tensor alive, which no path does, so it stays unless flows proves it idle.
func (g *Graph) redundant(r reduction, flows *Dataflow) (redundant []bool, count int) {
	redundant = make([]bool, len(g.Edges))
	for i, edge := range g.Edges {
		if r.implied[i] && (edge.sources&creator == 0 || flows != nil && flows.passesThrough(g.Nodes[edge.From].ID, g.Nodes[edge.To].ID)) {
			redundant[i] = true
			count++
		}
	}
	return redundant, count
}
