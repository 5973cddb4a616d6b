// Package dump reads the arguments that simpler recorded for each task.
//
// A payload is already in row-major order of its shape: the strides in the
// manifest describe the source, and applying them would scramble it. Payloads
// are streamed, so a dump may be larger than memory.
package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
)

type manifest struct {
	PayloadFile string `json:"bin_file"`
	Format      struct {
		Type      string `json:"type"`
		ByteOrder string `json:"byte_order"`
	} `json:"bin_format"`
	DroppedRecords   int    `json:"dropped_records"`
	DroppedOverwrite int    `json:"dropped_overwrite"`
	Args             []*arg `json:"args"`
	Tensors          []*arg `json:"tensors"` // the older name of Args
}

// arg is one argument of one task, before or after it ran.
type arg struct {
	RawTask     json.RawMessage `json:"task_id"`
	Index       int             `json:"arg_index"`
	Role        string          `json:"role"`
	Stage       string          `json:"stage"`
	Kind        string          `json:"kind"`
	Type        string          `json:"dtype"`
	Shape       []int64         `json:"shape"`
	Elements    *int64          `json:"numel"`
	Offset      int64           `json:"bin_offset"`
	Size        int64           `json:"bin_size"`
	Truncated   bool            `json:"truncated"`
	Overwritten bool            `json:"overwritten"`
	Value       json.RawMessage `json:"value"`

	*dtype
	statistics
	width    int64 // of an element, in bytes; 0 for an unknown type
	task     task.ID
	position int  // in the manifest
	repeat   int  // how many earlier entries have the same task, stage and index
	cut      bool // the payload file ends before this payload does
}

// maxElements keeps an element count times its width within an int64.
const maxElements = 1 << 56

func parseManifest(data []byte) (*manifest, error) {
	m := &manifest{}
	if err := json.Unmarshal(data, m); err != nil {
		return nil, err
	}
	if m.Args == nil && m.Tensors == nil {
		return nil, errors.New(`it has no "args", so it is not the manifest of --dump-args`)
	}
	layout, order := cmp.Or(m.Format.Type, "logical_contiguous"), cmp.Or(m.Format.ByteOrder, "little_endian")
	if layout != "logical_contiguous" || order != "little_endian" {
		return nil, fmt.Errorf("its payloads are %s, %s; only logical_contiguous, little_endian is known",
			layout, order)
	}
	m.Args = append(m.Args, m.Tensors...)
	repeats := map[identity]int{}
	for i, a := range m.Args {
		if a == nil {
			return nil, fmt.Errorf("entry %d is null", i)
		}
		if err := a.check(); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i, err)
		}
		first := a.identity()
		a.position, a.repeat = i, repeats[first]
		repeats[first]++
	}
	return m, nil
}

func (a *arg) check() (err error) {
	if a.task, err = task.ParseID(strings.Trim(string(a.RawTask), `"`)); err != nil {
		return err
	}
	a.Type, a.Kind = strings.ToUpper(a.Type), cmp.Or(a.Kind, "tensor")
	a.dtype, a.width = new(dtypeOf(a.Type)), int64(task.Width(a.Type))
	elements := int64(1)
	for _, length := range a.Shape {
		if length < 0 || length > 0 && elements > maxElements/length {
			return fmt.Errorf("%v is no shape", a.Shape)
		}
		elements *= length
	}
	if a.Elements == nil {
		a.Elements = &elements
	}
	if *a.Elements < 0 || *a.Elements > maxElements || a.Offset < 0 || a.Offset > maxElements || a.Size < 0 {
		return errors.New("its numel, bin_offset or bin_size is out of range")
	}
	if *a.Elements != elements && !a.isScalar() {
		a.Shape = []int64{*a.Elements} // the payload follows numel
	}
	return nil
}

// identity is what matches an argument from dump to dump.
type identity struct {
	task          task.ID
	stage         string
	index, repeat int
}

func (a *arg) identity() identity { return identity{a.task, a.Stage, a.Index, a.repeat} }

func (a *arg) isScalar() bool { return a.Kind == "scalar" }

// stage is before or after.
func (a *arg) stage() string {
	word, _, _ := strings.Cut(a.Stage, "_")
	return word
}

// slot is the role with the index, as in in0 and inout2.
func (a *arg) slot() string {
	slot := strings.TrimSuffix(a.Role, "put") + strconv.Itoa(a.Index)
	if a.repeat > 0 {
		slot += "." + strconv.Itoa(a.repeat)
	}
	return slot
}

// name is what simpler's viewer calls the argument's file, without the extension.
func (a *arg) name() string { return "task_" + a.task.Hex() + "_" + a.stage() + "_" + a.slot() }

func (a *arg) String() string { return fmt.Sprintf("%s of %s, %s it ran", a.slot(), a.task, a.stage()) }

func (a *arg) shape() string { return listed(a.Shape) }

// listed prints numbers as in [1, 2].
func listed(numbers []int64) string { return strings.ReplaceAll(fmt.Sprint(numbers), " ", ", ") }

// stored is how many elements the payload holds. That is none when it cannot be trusted.
func (a *arg) stored() int64 {
	if a.isScalar() || a.Overwritten || a.cut || a.width == 0 {
		return 0
	}
	return min(*a.Elements, a.Size/a.width)
}

// The states of a payload that have findings of their own.
const lost, notRecorded = "lost", "no payload"

// state says why a tensor's payload is not whole, and is empty if it is.
func (a *arg) state() string {
	switch {
	case a.isScalar() || a.stored() == *a.Elements:
		return ""
	case a.Overwritten:
		return "overwritten"
	case a.cut:
		return lost
	case a.Size == 0:
		return notRecorded
	case a.width == 0:
		return "unknown type"
	}
	return "truncated"
}

// scalar is the value as text, which keeps all 64 bits of it.
func (a *arg) scalar() string {
	switch text := strings.Trim(string(a.Value), `"`); text {
	case "null":
		return "nan"
	case "$Inf":
		return "inf"
	case "-$Inf":
		return "-inf"
	default:
		return text
	}
}

// coordinates spells the position of an element.
func (a *arg) coordinates(element int64) string {
	parts := make([]string, len(a.Shape))
	for axis, length := range slices.Backward(a.Shape) {
		parts[axis] = strconv.FormatInt(element%length, 10)
		element /= length
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
