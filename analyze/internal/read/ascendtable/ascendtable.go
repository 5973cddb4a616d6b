// Package ascendtable reads Ascend's tables of kernels: torch_npu's
// kernel_details.csv and msprof's op_summary_*.csv. They have no copies and no
// host, but only they say how busy each pipe of a core was.
package ascendtable

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/read/csvtable"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/internal/spans"
)

// Format is either table.
const Format = "Ascend kernel table"

type columns struct {
	name, kind, core, start, duration, device, stream, step int
	ratios                                                  []int
}

func columnsOf(table *csvtable.Table) (c columns, isKnown bool) {
	c = columns{
		name: table.Column("Name", "Op Name"), kind: table.Column("Type", "OP Type"),
		core:     table.Column("Accelerator Core", "Task Type"),
		start:    table.Column("Start Time(us)", "Task Start Time(us)"),
		duration: table.Column("Duration(us)", "Task Duration(us)"),
		device:   table.Column("Device_id"), stream: table.Column("Stream ID"), step: table.Column("Step Id"),
	}
	for at, name := range table.Header {
		if strings.HasSuffix(name, "_ratio") {
			c.ratios = append(c.ratios, at)
		}
	}
	return c, min(c.name, c.kind, c.core, c.start, c.duration) >= 0
}

// Recognize knows a table by its header.
func Recognize(head []byte) bool {
	_, isKnown := columnsOf(csvtable.Start(head))
	return isKnown
}

// Read loads a table as far as it goes. A step lasts from its first kernel to the end of its last.
func Read(r io.Reader) (*devicework.Trace, error) {
	table := csvtable.New(r)
	c, isKnown := columnsOf(table)
	if !isKnown {
		return nil, errors.New("its header lacks a kernel's name, type, core, start or duration")
	}
	t := devicework.New()
	t.IsAscend, t.LacksCopies = true, true
	t.Kernels = map[int32]*devicework.Kernel{}
	steps := map[int32]devicework.Extent{}
	for table.Next() && t.Err() == nil {
		start, hasStart := table.Micros(c.start)
		duration, hasDuration := table.Micros(c.duration)
		// A spreadsheet's row of totals may have a name, but has neither a type nor a core.
		isKernel := table.Text(c.name) != "" && table.Text(c.kind)+table.Text(c.core) != ""
		if !hasStart || !hasDuration || !isKernel {
			t.Skipped++
			continue
		}
		if !t.Admit(start, start+duration) {
			continue
		}
		operation := devicework.Operation{Start: start, End: start + duration, Name: t.Name(table.Text(c.name))}
		if slices.Contains([]string{"hccl", "communication"}, strings.ToLower(table.Text(c.core))) {
			operation.Kind = devicework.Communication
		}
		t.AddOperation(t.Device(table.Text(c.device)), table.Text(c.stream), operation)
		c.describe(t, table, operation)
		if _, isNumbered := table.Int(c.step); isNumbered {
			name := t.Name("Step " + table.Text(c.step))
			extent := steps[name]
			extent.Add(operation.Start, operation.End)
			steps[name] = extent
		}
	}
	for name, extent := range steps {
		t.Steps = append(t.Steps, devicework.Step{Span: spans.Span{Start: extent.Start, End: extent.End, Name: name}})
	}
	t.Ended(table.Skipped, table.Err())
	t.Finish()
	return t, t.Err()
}

func (c columns) describe(t *devicework.Trace, table *csvtable.Table, operation devicework.Operation) {
	kernel := t.Kernels[operation.Name]
	if kernel == nil {
		const ratioCost = 64
		t.Spend(len(table.Text(c.kind)) + len(table.Text(c.core)) + ratioCost*len(c.ratios))
		kernel = &devicework.Kernel{
			Type: strings.Clone(table.Text(c.kind)), Core: strings.Clone(table.Text(c.core)),
			Ratios: map[string]devicework.Mean{},
		}
		t.Kernels[operation.Name] = kernel
	}
	weight := float64(operation.End - operation.Start)
	for _, at := range c.ratios {
		ratio, ok := table.Float(at)
		if !ok || weight == 0 {
			continue
		}
		mean := kernel.Ratios[table.Header[at]]
		kernel.Ratios[table.Header[at]] = devicework.Mean{Sum: mean.Sum + ratio*weight, Weight: mean.Weight + weight}
	}
}
