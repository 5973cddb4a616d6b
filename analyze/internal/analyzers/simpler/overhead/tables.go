package overhead

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

var percentiles = [...]int{10, 25, 50, 75, 90, 95, 99}

// sum is in nanoseconds.
func (m *model) sum(ticks []int64) float64 {
	total := 0.0
	for _, t := range ticks {
		total += float64(t)
	}
	return total * m.HostTick
}

func (m *model) mean(ticks []int64) float64 { return m.sum(ticks) / float64(len(ticks)) }

// headTailTable takes percentiles by rank, as simpler does, without interpolation.
func (m *model) headTailTable() report.Table {
	row := func(name string, sorted []int64) report.Row {
		n := len(sorted)
		row := report.Row{
			"overhead": name, "mean": m.mean(sorted), "max": m.ns(sorted[n-1]), "total": m.sum(sorted), "rows": n,
		}
		for _, p := range percentiles {
			row["p"+strconv.Itoa(p)] = m.ns(sorted[n*p/100])
		}
		return row
	}
	return headTailTable.Of(row("head", m.heads), row("tail", m.tails))
}

// addSwitches gives the table of core types, and the bounds on what switches add to the makespan.
func (m *model) addSwitches(r *analyzer.Result, w waits) {
	var rows []report.Row
	least, most := int64(math.MaxInt64), int64(0)
	for kind, own := range m.present {
		var events int
		var total, whileWaiting int64
		covered := w.waiting[kind].Meter()
		for _, gap := range slices.Concat(own.switches...) {
			events++
			total += gap.Length()
			whileWaiting += covered(gap)
		}
		sums := lists.Map(own.switches, intervals.Set.Length)
		smallest := slices.Min(sums)
		least = min(least, smallest)
		most += smallest
		row := report.Row{
			"type": kind.String(), "cores": own.cores, "switches": events, "switch_min": m.ns(smallest),
			"switch_max": m.ns(slices.Max(sums)), "switch_mean": m.ns(total) / float64(own.cores),
		}
		if m.Graph != nil {
			row["overhead"] = m.ns(w.overhead[kind].Length())
			row["switch_during_overhead"] = m.ns(whileWaiting)
			row["switch_independent"] = m.ns(total - whileWaiting)
		}
		rows = append(rows, row)
	}
	r.Show(coreTypesTable.Of(rows...))
	r.Measure(switchLowMetric, m.ns(least))
	r.Measure(switchHighMetric, m.ns(most))
}

// kernelTable follows simpler's converter: its head is start - dispatch, with
// any time behind another task on the core, and so is not the model's Head OH.
func (m *model) kernelTable(names task.Names) report.Table {
	type sums struct {
		kernel           int32
		rows             int
		exec, head, tail float64
	}
	byKernel := map[int32]sums{}
	for _, row := range m.Rows {
		s := byKernel[row.Kernel]
		s.kernel = row.Kernel
		s.rows++
		s.exec += float64(row.End - row.Start)
		s.head += float64(row.Start - row.Dispatch)
		s.tail += float64(row.Finish - row.End)
		byKernel[row.Kernel] = s
	}
	ranked := slices.SortedFunc(maps.Values(byKernel), func(a, b sums) int {
		return cmp.Or(cmp.Compare(b.exec, a.exec), cmp.Compare(a.kernel, b.kernel))
	})
	return kernelsTable.Of(lists.Map(ranked, func(s sums) report.Row {
		each, latency := m.HostTick/float64(s.rows), s.head+s.exec+s.tail
		row := report.Row{
			"kernel": names.Of(s.kernel), "id": fmt.Sprint(s.kernel), "count": s.rows, "total": s.exec * m.HostTick,
			"mean": s.exec * each,
		}
		if m.Rows[0].Joined {
			row["head"], row["tail"], row["latency"] = s.head*each, s.tail*each, latency*each
			if latency > 0 {
				row["exec_share"] = stats.Share(s.exec, latency)
			}
		}
		return row
	})...)
}
