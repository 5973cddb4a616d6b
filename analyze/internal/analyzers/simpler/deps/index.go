package deps

import "github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"

// Most ids count up from 0 on one of four rings, and a table for those is much faster than hashing.
const denseRings, denseTasks = 4, 1 << 22

// index finds a task's node.
type index struct {
	dense  [denseRings][]int32 // the node plus one
	sparse map[task.ID]int32
}

// Find gives the index of a task's node.
func (x *index) Find(id task.ID) (int32, bool) {
	if ring, local := id>>32, int(uint32(id)); ring < denseRings && local < len(x.dense[ring]) {
		return x.dense[ring][local] - 1, x.dense[ring][local] > 0
	}
	node, found := x.sparse[id]
	return node, found
}

// node is Find, but adds a task that is not known yet.
func (g *Graph) node(id task.ID) int32 {
	node, known := g.Find(id)
	if known {
		return node
	}
	node = int32(len(g.Nodes))
	g.Nodes = append(g.Nodes, Node{ID: id, Kernels: task.NoKernels()})
	ring, local := id>>32, int(uint32(id))
	if ring >= denseRings || local >= denseTasks {
		g.sparse[id] = node
		return node
	}
	for len(g.dense[ring]) <= local {
		g.dense[ring] = append(g.dense[ring], 0)
	}
	g.dense[ring][local] = node + 1
	return node
}
