package wall

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
)

// branch is a stack of a flame graph, with a program below it. Its leaf may be empty.
type branch struct {
	program string
	stack   []*stacks.Interned
	leaf    string
	time    int64
	part    *part // nil for waits that are not of the path
	node    stacks.Node
}

// flameGraph has above each stack that did not run what it waited for.
func (c *criticalPath) flameGraph() chart.Flame {
	var branches []branch
	for _, p := range c.timedParts() {
		leaf := p.standIn()
		if leaf == "" && p.state != observed.Running {
			leaf = "[" + cmp.Or(p.kind, string(p.state)) + "]"
		}
		branches = append(branches, branch{program: p.program.Name, stack: p.stack, leaf: leaf, time: p.time, part: p})
	}
	flame := flameOf("wall time", branches)
	flame.Caption = chart.Caption{Title: "Wall-time flame graph", Note: "The critical path, running or not."}
	flame.Measure, flame.Course = chart.WallTime, c.course
	if c.course == nil {
		return flame
	}
	// A part's time is spread as it was noted: that of a stack over its
	// samples, and what no sample stands for over all the time that its thread ran.
	nodes := make([]stacks.Node, len(c.parts))
	times, weights := map[stacks.Node]float64{}, map[stacks.Node]float64{}
	for _, b := range branches {
		nodes[b.part.index] = b.node
		times[b.node] += float64(b.time)
		weights[b.node] += float64(b.part.weight)
	}
	for i := range c.course.Pieces {
		piece := &c.course.Pieces[i]
		piece.Node = nodes[piece.Node]
		piece.Weight = int64(float64(piece.Weight) * times[piece.Node] / max(weights[piece.Node], 1))
	}
	c.course.Pieces = slices.DeleteFunc(c.course.Pieces, func(piece chart.Piece) bool { return piece.Weight == 0 })
	return flame
}

// flameOf sorts the branches by name, and gives each its node.
func flameOf(measure string, branches []branch) chart.Flame {
	byName := func(a, b *stacks.Interned) int { return cmp.Compare(a.Function, b.Function) }
	slices.SortFunc(branches, func(a, b branch) int {
		return cmp.Or(cmp.Compare(a.program, b.program), slices.CompareFunc(a.stack, b.stack, byName),
			cmp.Compare(a.leaf, b.leaf))
	})
	tree := stacks.New(measure, report.Nanoseconds)
	// A line counts once for each stack, however often it is in it.
	times, lastBranch := map[stacks.Frame]int64{}, map[stacks.Frame]int{}
	for i, b := range branches {
		node := tree.Child(stacks.Root, tree.Intern(b.program))
		for _, frame := range b.stack {
			// Waits and samples are named from two recordings, whose modules and lines would split a function.
			plain := stacks.Frame{Kind: frame.Kind, Function: frame.Function}
			if frame.Function == "" && frame.Kind != stacks.Truncated {
				plain.Function = frame.Name()
			}
			node = tree.Child(node, tree.InternFrame(plain))
			plain.File, plain.Line = frame.File, frame.Line
			if plain.Line > 0 && lastBranch[plain] != i+1 {
				times[plain] += b.time
				lastBranch[plain] = i + 1
			}
		}
		if b.leaf != "" {
			node = tree.Child(node, tree.Intern(b.leaf))
		}
		tree.AddAt(node, b.time)
		branches[i].node = node
	}
	origins := &chart.Origins{Title: "Source lines, with what they call"}
	for frame, time := range times {
		origins.Add(frame.Name(), chart.Part{Label: lineOf(frame), Weight: time})
	}
	return chart.Flame{Profile: tree, Origins: origins}
}
