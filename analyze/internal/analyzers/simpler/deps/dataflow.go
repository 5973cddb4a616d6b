package deps

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
)

// maxPieces limits the stretches of one strided view. A view with more counts as unknown.
const maxPieces = 4096

// Dataflow knows which bytes each edge is about.
type Dataflow struct {
	owned   map[pair][]access // what a task takes from a creator
	in, out map[task.ID][]handover
}

type pair struct{ creator, user task.ID }

// access is one argument of a task. With unknown bytes it proves nothing.
type access struct {
	arg          int
	role, buffer string
	bytes        intervals.Set
}

// handover is bytes that one task wrote and the next changes in place.
type handover struct {
	other  task.ID
	access // of the later task
}

// wide is a 64-bit value, as a number or as a string.
type wide uint64

func (w *wide) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	id, err := task.ParseID(strings.Trim(string(text), `"`))
	*w = wide(id)
	return err
}

type annotatedGraph struct {
	Tasks []struct {
		ID   wide `json:"task_id"`
		Args []struct {
			Index int    `json:"idx"`
			Type  string `json:"type"`
		} `json:"args"`
	} `json:"tasks"`
	Tensors []struct {
		ID     wide `json:"tensor_id"`
		Buffer wide `json:"buffer_addr"`
	} `json:"tensors"`
	Edges []struct {
		Pred            wide   `json:"pred"`
		Succ            wide   `json:"succ"`
		Arg             int    `json:"arg"`
		Source          string `json:"source"`
		Tensor          wide   `json:"tensor_id"`
		Type            string `json:"consumer_dtype"`
		ConsumerShape   []wide `json:"consumer_shape"`
		ConsumerStrides []wide `json:"consumer_strides"`
		ConsumerOffset  wide   `json:"consumer_start_offset"`
		ProducerShape   []wide `json:"producer_shape"`
		ProducerStrides []wide `json:"producer_strides"`
		ProducerOffset  wide   `json:"producer_start_offset"`
	} `json:"edges"`
}

// ParseDataflow reads the part of deps.json that Parse skips.
func ParseDataflow(data []byte) (*Dataflow, error) {
	var file annotatedGraph
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	type argument struct {
		task  wide
		index int
	}
	roles, buffers := map[argument]string{}, map[wide]string{}
	for _, t := range file.Tasks {
		for _, arg := range t.Args {
			roles[argument{t.ID, arg.Index}] = arg.Type
		}
	}
	for _, tensor := range file.Tensors {
		buffers[tensor.ID] = task.ID(tensor.Buffer).Decimal()
	}
	f := &Dataflow{owned: map[pair][]access{}, in: map[task.ID][]handover{}, out: map[task.ID][]handover{}}
	for _, e := range file.Edges {
		from, to := task.ID(e.Pred), task.ID(e.Succ)
		a := access{arg: e.Arg, role: roles[argument{e.Succ, e.Arg}], buffer: buffers[e.Tensor]}
		if a.buffer != "" && (a.role == "INOUT" || a.role == "OUTPUT_EXISTING") {
			a.bytes = viewBytes(e.ConsumerShape, e.ConsumerStrides, e.ConsumerOffset, task.Width(e.Type))
		}
		switch {
		case e.Source == "creator":
			f.owned[pair{from, to}] = append(f.owned[pair{from, to}], a)
		case e.Source == "tensormap" && a.role == "INOUT":
			produced := viewBytes(e.ProducerShape, e.ProducerStrides, e.ProducerOffset, task.Width(e.Type))
			a.bytes = a.bytes.Intersect(produced)
			f.in[to] = append(f.in[to], handover{from, a})
			f.out[from] = append(f.out[from], handover{to, a})
		}
	}
	return f, nil
}

// viewBytes is the bytes that a strided view touches, or nothing if that cannot be told.
func viewBytes(shape, strides []wide, offset wide, width int) intervals.Set {
	const maxFactor, maxDimensions = 1 << 28, 8 // keep every product within an int64
	if width == 0 || len(shape) == 0 || len(shape) != len(strides) || len(shape) > maxDimensions || offset > 1<<48 ||
		slices.Max(shape) > maxFactor || slices.Max(strides) > maxFactor || slices.Min(shape) == 0 {
		return nil
	}
	w := int64(width)
	pieces := intervals.Set{{Start: int64(offset) * w, End: int64(offset+1) * w}}
	for axis := len(shape) - 1; axis >= 0; axis-- {
		count, step := int64(shape[axis]), int64(strides[axis])*w
		if len(pieces) == 1 && step <= pieces.Length() {
			pieces[0].End += (count - 1) * step
			continue
		}
		if count*int64(len(pieces)) > maxPieces {
			return nil
		}
		var repeated []intervals.Interval
		for i := range count {
			for _, piece := range pieces {
				repeated = append(repeated, intervals.Interval{Start: piece.Start + i*step, End: piece.End + i*step})
			}
		}
		pieces = intervals.Of(repeated)
	}
	return pieces
}

// passesThrough reports whether the user is only a link in a chain of updates
// to its owner's tensors: each byte that it takes comes from one task of that
// owner and goes on to another, and those keep the tensor alive.
func (f *Dataflow) passesThrough(owner, user task.ID) bool {
	taken := f.owned[pair{owner, user}]
	for _, a := range taken {
		if a.role != "INOUT" || len(a.bytes) == 0 {
			return false
		}
		unsourced, unused := a.bytes, a.bytes
		for _, h := range f.in[user] {
			if h.arg == a.arg && h.buffer == a.buffer {
				unsourced = unsourced.Subtract(h.bytes.Intersect(f.held(owner, h.other, a.buffer, anyArg)))
			}
		}
		for _, h := range f.out[user] {
			if h.buffer == a.buffer {
				unused = unused.Subtract(h.bytes.Intersect(f.held(owner, h.other, a.buffer, h.arg)))
			}
		}
		if len(unsourced)+len(unused) > 0 {
			return false
		}
	}
	return len(taken) > 0
}

const anyArg = -1

// held is the bytes of a buffer that a task writes under a creator edge from owner.
func (f *Dataflow) held(owner, user task.ID, buffer string, arg int) intervals.Set {
	var held intervals.Set
	for _, a := range f.owned[pair{owner, user}] {
		if a.buffer == buffer && (arg == anyArg || arg == a.arg) {
			held = held.Union(a.bytes)
		}
	}
	return held
}
