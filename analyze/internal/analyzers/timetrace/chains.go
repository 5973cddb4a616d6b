package timetrace

import (
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stacks"
)

// Clang's own limits on nesting. Anything deeper is added to the last frame.
const (
	maxIncludeDepth       = 200
	maxInstantiationDepth = 1024
)

// chains is one tree for the whole build, so it grows with the distinct chains
// and not with the files. Its frames are entry ids, since long names are not at hand.
type chains struct {
	*stacks.Profile
	of       *catalog
	maxDepth int32
	counts   []int64 // by node
	depths   []int32
	nodes    []stacks.Node // of the latest tree, by span
}

func newChains(of *catalog, maxDepth int32) *chains {
	return &chains{Profile: stacks.New("", ""), of: of, maxDepth: maxDepth, counts: []int64{0}, depths: []int32{0}}
}

// add folds in a unit's tree. Where frame gives nil, the span and its self time
// are left out and its children move up. An outermost span goes below the node that bases has for it.
func (c *chains) add(tree *spans.Tree, bases []stacks.Node, frame func(i int, inside bool) *entry) {
	c.nodes = bases
	for i, parent := range tree.Parent {
		node := bases[i]
		if parent != spans.NoParent {
			node = c.nodes[parent]
		}
		if e := frame(i, !c.isBase(node)); e != nil {
			node = c.enter(node, e)
			c.AddAt(node, tree.Self[i])
		}
		c.nodes[i] = node
	}
}

func (c *chains) enter(parent stacks.Node, e *entry) stacks.Node {
	if c.depths[parent] == c.maxDepth {
		return parent
	}
	node := c.child(parent, e.id, c.depths[parent]+1)
	c.counts[node]++
	return node
}

// baseFor gives the node below which the chains go that start inside an include chain, or for the root outside any.
func (c *chains) baseFor(included stacks.Node) stacks.Node {
	return c.child(stacks.Root, int32(included), 0)
}

func (c *chains) child(parent stacks.Node, id, depth int32) stacks.Node {
	node := c.Child(parent, stacks.FrameID(id))
	if int(node) == len(c.counts) {
		c.counts = append(c.counts, 0)
		c.depths = append(c.depths, depth)
	}
	return node
}

// entered gives the nodes that stand for an entry, each after its parent.
func (c *chains) entered(yield func(stacks.Node) bool) {
	for node := range stacks.Node(c.Len()) {
		if !c.isBase(node) && !yield(node) {
			return
		}
	}
}

func (c *chains) entryOf(node stacks.Node) *entry { return c.of.entries[c.Frame(node)] }

// isBase is true of the nodes that stand for no entry.
func (c *chains) isBase(node stacks.Node) bool { return c.depths[node] == 0 }
