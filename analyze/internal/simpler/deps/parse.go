package deps

import (
	"errors"
	"math/bits"

	"github.com/go-faster/jx"

	"github.com/perfrig/perfrig/analyze/internal/simpler/jsonread"
	"github.com/perfrig/perfrig/analyze/internal/simpler/task"
)

// bytesPerTask is typical of deps.json. It only sizes the tables in advance.
const bytesPerTask = 900

// Parse reads deps.json. It skips the tensors' shapes, which are most of the
// file and which only the dataflow modes need.
func Parse(data []byte) (*Graph, error) {
	guess := len(data) / bytesPerTask
	g := &Graph{index: make(map[task.ID]int32, guess), Nodes: make([]Node, 0, guess), Edges: make([]Edge, 0, 2*guess)}
	hasEdges := false
	err := jsonread.Object(data, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "tasks":
			return jsonread.Array(d, g.parseTask)
		case "edges":
			hasEdges = true
			return jsonread.Array(d, g.parseEdge)
		case "tensors":
			return jsonread.Array(d, func(d *jx.Decoder) error { g.tensors++; return d.Skip() })
		}
		return d.Skip()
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

func (g *Graph) parseTask(d *jx.Decoder) error {
	node := Node{Kernels: [3]int32{task.NoKernel, task.NoKernel, task.NoKernel}, Blocks: 1, Kind: Dummy}
	hasID, hasKernels := false, false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "task_id":
			var id uint64
			id, err = jsonread.Uint64(d)
			node.ID, hasID = task.ID(id), true
		case "kernel_ids":
			hasKernels = true
			err = parseKernels(d, &node.Kernels)
		case "block_num":
			node.Blocks, err = jsonread.Int(d, 1)
		case "early_dispatch":
			node.Early, err = d.Bool()
		default:
			err = d.Skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	if !hasID {
		return errors.New("a task has no task_id")
	}
	if node.Kernel() >= 0 || !hasKernels { // the oldest files name no kernels
		node.Kind = Submit
	}
	g.listed++
	at := g.node(node.ID)
	g.Nodes[at] = node
	return nil
}

func parseKernels(d *jx.Decoder, kernels *[3]int32) error {
	slot := 0
	return jsonread.Array(d, func(d *jx.Decoder) error {
		kernel, err := jsonread.Int(d, task.NoKernel)
		if slot < len(kernels) {
			kernels[slot] = kernel
		}
		slot++
		return err
	})
}

func (g *Graph) parseEdge(d *jx.Decoder) error {
	edge := Edge{From: -1, To: -1, sources: otherSource, Waits: true}
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "pred":
			edge.From, err = g.parseEnd(d)
		case "succ":
			edge.To, err = g.parseEnd(d)
		case "source":
			var name []byte
			name, err = d.StrBytes()
			edge.sources = sourceNamed(name)
		case "flags":
			edge.Waits = false
			err = jsonread.Array(d, func(d *jx.Decoder) error {
				flag, err := d.StrBytes()
				edge.Waits = edge.Waits || string(flag) == "wait"
				return err
			})
		default:
			err = d.Skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	if edge.From < 0 || edge.To < 0 {
		return errors.New("an edge lacks its pred or its succ")
	}
	g.records[bits.TrailingZeros8(uint8(edge.sources))]++
	g.Edges = append(g.Edges, edge)
	return nil
}

func (g *Graph) parseEnd(d *jx.Decoder) (int32, error) {
	id, err := jsonread.Uint64(d)
	return g.node(task.ID(id)), err
}

func sourceNamed(name []byte) sources {
	for i, known := range sourceNames {
		if known == string(name) {
			return 1 << i
		}
	}
	return otherSource
}
