// Package pmu sums the NPU's counters by kernel, from simpler's pmu.csv.
//
// The counters differ by chip and by event group, so they are taken from the
// header. A share is a ratio of sums, so that a long task counts for more.
package pmu

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/csvtable"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

const (
	title        = "simpler NPU counters"
	cyclesColumn = "pmu_total_cycles"
	mostKernels  = 100_000
	mostCounters = 64
)

// pipes names the pipe of each counter of busy cycles, on a2a3 and on a5 (simpler's docs/dfx/pmu-profiling.md).
var pipes = map[string]string{
	"vec_busy_cycles": "vector", "pmu_idc_aic_vec_busy_o": "vector",
	"cube_busy_cycles": "cube", "cube_instr_busy": "cube",
	"scalar_busy_cycles": "scalar", "scalar_instr_busy": "scalar",
	"mte1_busy_cycles": "mte1", "mte1_instr_busy": "mte1",
	"mte2_busy_cycles": "mte2", "mte2_instr_busy": "mte2",
	"mte3_busy_cycles": "mte3", "mte3_instr_busy": "mte3",
	"pmu_fix_instr_busy": "fix",
}

var (
	totalCycles = analyzer.Metric{
		Name: cyclesColumn, Unit: report.Count, Better: report.Lower,
		Meaning: "Cycles of all tasks on all cores of the NPU, by its own counters.",
	}
	countersTable = analyzer.Keyed("pmu_kernels", "Counters by kernel",
		column.Text("kernel"), column.Text("core"), column.Count("executions"), column.Count("cycles"),
		column.Share("share"), column.Count("*"),
	).By("kernel", "core")
	pipesTable = analyzer.Keyed("pmu_pipes", "Share of each kernel's cycles in which a pipe was busy",
		column.Text("kernel"), column.Text("core"), column.Count("cycles"), column.Share("*"),
	).By("kernel", "core")
	unreadable = analyzer.Warning("pmu_unreadable", "")
)

// Analyzer reads pmu.csv.
type Analyzer struct{}

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "pmu", Title: title, Reads: []string{simpler.PMU},
		Metrics: []analyzer.Metric{totalCycles}, Tables: []analyzer.Table{countersTable, pipesTable},
		Findings: []analyzer.Finding{unreadable},
	}.With(outputs.About())
}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(ctx context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	return outputs.Each(ctx, subject, simpler.PMU, parse, func(c *counts, file outputs.File) []analyzer.Result {
		names, unnamed := file.KernelNames(unreadable)
		result := c.result(names)
		result.Say(unnamed...)
		return []analyzer.Result{result}
	})
}

type kernelID struct {
	function int32
	core     string
}

type kernel struct {
	kernelID
	executions int
	cycles     float64
	counts     []float64
}

// counts is one file.
type counts struct {
	counters []string
	kernels  []*kernel
	skipped  int
}

func parse(text io.Reader) (*counts, error) {
	table := csvtable.New(text)
	required := []string{"func_id", "core_type", cyclesColumn}
	if !table.Has(required...) || len(table.Header) > mostCounters {
		return nil, cmp.Or(table.Err(),
			fmt.Errorf("its header is not simpler's, with %s", strings.Join(required, ", ")))
	}
	c := &counts{}
	columns := lists.Map(required, func(name string) int { return table.Column(name) })
	others := append(required, "", "thread_id", "core_id", "task_id", "event_type")
	for at, name := range table.Header {
		if !slices.Contains(others, name) {
			c.counters = append(c.counters, name)
			columns = append(columns, at)
		}
	}
	groupColumn, group := table.Column("event_type"), int64(-1)
	index := map[kernelID]*kernel{}
	values := make([]int64, len(columns))
	for table.Next() {
		own, hasGroup := table.Int(groupColumn)
		whole := hasGroup || groupColumn < 0
		for i, at := range columns {
			value, ok := table.Int(at)
			values[i] = value
			whole = whole && ok && (value >= 0 || i == 0) // only func_id may be negative
		}
		if !whole || values[1] > 1 {
			c.skipped++
			continue
		}
		if group >= 0 && own != group {
			return nil, fmt.Errorf("it joins the event groups %d and %d, whose columns differ; give each its file",
				group, own)
		}
		group = own
		id := kernelID{int32(values[0]), []string{"aic", "aiv"}[values[1]]}
		k := index[id]
		if k == nil {
			if len(index) == mostKernels {
				return nil, fmt.Errorf("it has more than the limit of %d kernels", mostKernels)
			}
			k = &kernel{kernelID: id, counts: make([]float64, len(c.counters))}
			index[id] = k
			c.kernels = append(c.kernels, k)
		}
		k.executions++
		k.cycles += float64(values[2])
		for i, value := range values[len(required):] {
			k.counts[i] += float64(value)
		}
	}
	c.skipped += table.Skipped
	slices.SortStableFunc(c.kernels, func(a, b *kernel) int { return cmp.Compare(b.cycles, a.cycles) })
	return c, table.Err()
}

func (c *counts) result(names task.Names) analyzer.Result {
	r := analyzer.Result{Section: report.Section{Title: title}}
	if c.skipped > 0 {
		r.Say(unreadable.Skipped(c.skipped, "row", "", "the sums are too low"))
	}
	total := 0.0
	for _, k := range c.kernels {
		total += k.cycles
	}
	if total == 0 {
		reason := "every task counted 0 cycles, as on the simulator, which has no counters"
		if len(c.kernels) == 0 {
			reason = "the file has no task"
		}
		r.Lack(totalCycles, reason, "record on a board")
		return r
	}
	sums, shares := countersTable.Of(), pipesTable.Of()
	for _, k := range c.kernels {
		name := names.Of(k.function)
		sums.Rows = append(sums.Rows, report.Row{
			"kernel": name, "core": k.core, "executions": k.executions, "cycles": k.cycles,
			"share": stats.Share(k.cycles, total),
		})
		shares.Rows = append(shares.Rows, report.Row{"kernel": name, "core": k.core, "cycles": k.cycles})
	}
	hasPipes := false
	for i, counter := range c.counters {
		if sums.Rows[0][counter] != nil { // a counter must not take the place of another column
			continue
		}
		pipe, sum := pipes[counter], column.Count(counter)
		if pipe != "" && shares.Rows[0][pipe] == nil {
			hasPipes, sum.Detail = true, true
			shares.Columns = append(shares.Columns, column.Share(pipe))
		}
		sums.Columns = append(sums.Columns, sum)
		for row, k := range c.kernels {
			sums.Rows[row][counter] = k.counts[i]
			if pipe != "" {
				shares.Rows[row][pipe] = stats.Share(k.counts[i], k.cycles)
			}
		}
	}
	r.Measure(totalCycles, total)
	if hasPipes {
		r.Show(shares)
	}
	r.Show(sums)
	return r
}
