// Package deps reads simpler's task graph and answers questions about it.
//
// deps.json lists a dependency once for each argument that causes it. Degrees
// and paths count a pair of tasks once, so the graph merges them as it is read.
// Nothing here takes all-pairs reachability, which large graphs cannot afford.
package deps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
)

// Kind says what a node stands for.
type Kind uint8

// Only Submit nodes run on a core and have timing rows.
const (
	Alloc Kind = iota // named by an edge, but not listed
	Dummy             // listed, with no kernel
	Submit
)

func (k Kind) String() string { return [...]string{"alloc", "dummy", "submit"}[k] }

// Node is a task.
type Node struct {
	ID      task.ID
	Kernels task.Kernels
	Kind    Kind
	Early   bool // it takes part in early dispatch
}

// Name is the task's kernel, or its kind if it has none.
func (n Node) Name(names task.Names) string {
	if n.Kind != Submit {
		return n.Kind.String()
	}
	return names.Of(n.Kernels.First())
}

// sources is the set of reasons for an edge.
type sources uint8

var sourceNames = [...]string{"explicit", "creator", "tensormap", "other"}

// These are indexes of sourceNames, and so the bits of sources.
const creator, otherSource = 1, 3

func (s sources) String() string {
	var names []string
	for i, name := range sourceNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// Edge joins two nodes, given by their index.
type Edge struct {
	From, To int32
	sources  sources
	// Waits is false when the edge only keeps a tensor alive.
	Waits bool
}

// Graph has its nodes in the order of the file.
type Graph struct {
	Nodes []Node
	Edges []Edge // unique, by To and then From

	index
	firstIn         []int32 // for each node, where its edges start
	outgoing        []int32 // indexes into Edges, by From
	firstOut        []int32
	listed, tensors int
	records         [len(sourceNames)]int // edges as the file lists them
}

// In is the edges that end at a node.
func (g *Graph) In(node int32) []Edge { return g.Edges[g.firstIn[node]:g.firstIn[node+1]] }

// Out is the indexes of the edges that start at a node.
func (g *Graph) Out(node int32) []int32 { return g.outgoing[g.firstOut[node]:g.firstOut[node+1]] }

// link merges repeated edges, and indexes them from both ends.
func (g *Graph) link() {
	slices.SortFunc(g.Edges, func(a, b Edge) int {
		if a.To != b.To {
			return cmp.Compare(a.To, b.To)
		}
		return cmp.Compare(a.From, b.From)
	})
	unique := g.Edges[:0]
	for _, edge := range g.Edges {
		if last := len(unique) - 1; last >= 0 && unique[last].From == edge.From && unique[last].To == edge.To {
			unique[last].sources |= edge.sources
			unique[last].Waits = unique[last].Waits || edge.Waits
		} else {
			unique = append(unique, edge)
		}
	}
	g.Edges = unique
	g.firstIn, g.firstOut = make([]int32, len(g.Nodes)+1), make([]int32, len(g.Nodes)+1)
	for _, edge := range g.Edges {
		g.firstIn[edge.To+1]++
		g.firstOut[edge.From+1]++
	}
	for node := range g.Nodes {
		g.firstIn[node+1] += g.firstIn[node]
		g.firstOut[node+1] += g.firstOut[node]
	}
	g.outgoing = make([]int32, len(g.Edges))
	next := slices.Clone(g.firstOut)
	for i, edge := range g.Edges {
		g.outgoing[next[edge.From]] = int32(i)
		next[edge.From]++
	}
}

// order lists the nodes with each after its predecessors, or reports a cycle.
// It keeps close to the order of submission, so that most edges stay short.
func (g *Graph) order() (order []int32, acyclic bool) {
	const unseen, open, done = 0, 1, 2
	type frame struct{ node, next int32 }
	state := make([]uint8, len(g.Nodes))
	var stack []frame
	for start := range int32(len(g.Nodes)) {
		if state[start] == unseen {
			state[start] = open
			stack = append(stack, frame{start, g.firstIn[start]})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if top.next == g.firstIn[top.node+1] {
				state[top.node] = done
				order = append(order, top.node)
				stack = stack[:len(stack)-1]
				continue
			}
			from := g.Edges[top.next].From
			top.next++
			switch {
			case from == top.node: // a task's own buffer orders nothing
			case state[from] == open:
				return nil, false
			case state[from] == unseen:
				state[from] = open
				stack = append(stack, frame{from, g.firstIn[from]})
			}
		}
	}
	return order, true
}

// reach marks all that a node needs, directly or not; or with forward, all that needs it.
func (g *Graph) reach(start int32, forward bool) []bool {
	reached := make([]bool, len(g.Nodes))
	queue := []int32{start}
	visit := func(node int32) {
		if !reached[node] && node != start {
			reached[node] = true
			queue = append(queue, node)
		}
	}
	for i := 0; i < len(queue); i++ {
		if forward {
			for _, edge := range g.Out(queue[i]) {
				visit(g.Edges[edge].To)
			}
			continue
		}
		for _, edge := range g.In(queue[i]) {
			visit(edge.From)
		}
	}
	return reached
}
