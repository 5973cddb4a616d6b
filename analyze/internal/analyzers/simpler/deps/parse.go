package deps

import (
	"errors"
	"io"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/jsonread"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
)

// Parse reads deps.json. It skips the tensors' shapes, which are most of the
// file and which only the dataflow modes need.
func Parse(r io.Reader) (*Graph, error) {
	g := &Graph{index: index{sparse: map[task.ID]int32{}}}
	hasEdges := false
	err := jsonread.Document(r, func(d *jsonread.Decoder, key string) {
		switch key {
		case "tasks":
			for range d.Elements {
				g.parseTask(d)
			}
		case "edges":
			hasEdges = true
			for range d.Elements {
				g.parseEdge(d)
			}
		case "tensors":
			for range d.Elements {
				g.tensors++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if !hasEdges {
		return nil, errors.New(`it has no "edges", so it is not the deps.json of --enable-dep-gen`)
	}
	g.link()
	return g, nil
}

func (g *Graph) parseTask(d *jsonread.Decoder) {
	node := Node{Kernels: task.NoKernels(), Kind: Submit} // the oldest files name no kernels
	hasID := false
	for key := range d.Members {
		switch string(key) {
		case "task_id":
			node.ID, hasID = task.ID(d.Uint64()), true
		case "kernel_ids":
			for slot := range d.Elements {
				if slot < len(node.Kernels) {
					node.Kernels[slot] = d.Int()
				}
			}
			if node.Kernels.First() < 0 {
				node.Kind = Dummy
			}
		case "early_dispatch":
			node.Early = string(d.Scalar()) == "true"
		}
	}
	if !hasID {
		d.Failf("a task has no task_id")
	}
	d.Spend(40)
	g.listed++
	at := g.node(node.ID)
	g.Nodes[at] = node
}

func (g *Graph) parseEdge(d *jsonread.Decoder) {
	edge := Edge{From: -1, To: -1, Waits: true}
	source := otherSource
	for key := range d.Members {
		switch string(key) {
		case "pred":
			edge.From = g.node(task.ID(d.Uint64()))
		case "succ":
			edge.To = g.node(task.ID(d.Uint64()))
		case "source":
			if known := slices.Index(sourceNames[:], string(d.Text())); known >= 0 {
				source = known
			}
		case "flags":
			edge.Waits = false
			for range d.Elements {
				edge.Waits = string(d.Text()) == "wait" || edge.Waits
			}
		}
	}
	if edge.From < 0 || edge.To < 0 {
		d.Failf("an edge lacks its pred or its succ")
	}
	d.Spend(12)
	g.records[source]++
	edge.sources = 1 << source
	g.Edges = append(g.Edges, edge)
}
