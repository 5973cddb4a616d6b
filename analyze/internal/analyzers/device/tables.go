package device

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stats"
)

// mostGaps bounds the table of gaps, since each row searches the host's threads.
const mostGaps = 10_000

// fill is analyzer.Fill for a table with optional columns.
func fill[Item any](declared analyzer.Table, items []Item, top int, row func(Item) report.Row) report.Table {
	filled := analyzer.Fill(report.Table{}, items, top, row)
	table := declared.Of(filled.Rows...)
	table.Omitted = filled.Omitted
	return table
}

// kernelTotals has compute and communication, the largest first.
func (v *view) kernelTotals() []*total {
	both := maps.Clone(v.byName[devicework.Compute])
	maps.Copy(both, v.byName[devicework.Communication])
	return both.largestFirst()
}

func sumOf(list []*total) (sum int64) {
	for _, t := range list {
		sum += t.time
	}
	return sum
}

// totalRow has the operator that launched most of the name's time.
func (v *view) totalRow(t *total) report.Row {
	row := report.Row{"name": v.Names.Name(t.name), "time": t.time, "count": t.count}
	if operators := v.operatorsOf[t.name]; operators != nil {
		row["operator"] = v.Names.Name(operators.largestFirst()[0].name)
	}
	return row
}

func (v *view) kernelTable(kernels []*total) report.Table {
	sum := sumOf(kernels)
	return fill(kernelsTable, kernels, v.top, func(t *total) report.Row {
		row := v.totalRow(t)
		row["share"] = stats.Share(t.time, sum)
		row["mean"] = float64(t.time) / float64(t.count)
		row["kind"] = "compute"
		if v.byName[devicework.Communication][t.name] != nil {
			row["kind"] = "communication"
		}
		if kernel := v.Kernels[t.name]; kernel != nil {
			row["core"] = kernel.Core
		}
		return row
	})
}

// templateTable groups by the operator's type where the file has that.
func (v *view) templateTable(kernels []*total) report.Table {
	var templates spans.Names
	grouped := totals{}
	launches := map[int32]int{}
	for _, t := range kernels {
		name := devicework.Template(v.Names.Name(t.name))
		if kernel := v.Kernels[t.name]; kernel != nil {
			name = cmp.Or(kernel.Type, name)
		}
		template := templates.InternString(name)
		grouped.add(template, t.time)
		launches[template] += t.count
	}
	sum := sumOf(kernels)
	table := fill(templatesTable, grouped.largestFirst(), v.top, func(t *total) report.Row {
		return report.Row{
			"template": templates.Name(t.name), "time": t.time, "share": stats.Share(t.time, sum),
			"count": launches[t.name], "instances": t.count,
		}
	})
	table.Detail = len(grouped) == len(kernels) // it then only repeats the kernels
	return table
}

// pipeTable leaves out the ratios that are 0 throughout, as those of a group of counters that was not recorded are.
func (v *view) pipeTable(kernels []*total) report.Table {
	var rows []report.Row
	used := map[string]bool{}
	for _, t := range kernels {
		kernel := v.Kernels[t.name]
		if kernel == nil {
			continue
		}
		row := report.Row{"name": v.Names.Name(t.name), "time": t.time}
		var highest float64
		for _, name := range slices.Sorted(maps.Keys(kernel.Ratios)) {
			ratio := kernel.Ratios[name].Sum / kernel.Ratios[name].Weight
			row[name] = ratio
			used[name] = used[name] || ratio > 0
			if ratio > highest {
				highest = ratio
				row["busiest"] = strings.TrimSuffix(name, "_ratio")
			}
		}
		if highest > 0 {
			rows = append(rows, row)
		}
	}
	table := pipesTable.Of(rows...)
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if used[name] {
			table.Columns = append(table.Columns, report.Column{Name: name, Unit: "ratio", Detail: true})
			continue
		}
		for _, row := range rows {
			delete(row, name)
		}
	}
	return table
}

func (v *view) copyTable() report.Table {
	const worthShowing = 5 // percent of the elapsed time
	table := fill(copiesTable, v.byName[devicework.Copy].largestFirst(), v.top, v.totalRow)
	table.Detail = stats.Share(v.time(devicework.Copy), v.elapsed()) < worthShowing
	return table
}

func (v *view) operatorTable() report.Table {
	return fill(operatorsTable, v.operators.largestFirst(), v.top, func(t *total) report.Row {
		return report.Row{"operator": v.Names.Name(t.name), "time": t.time, "count": t.count}
	})
}

func (v *view) idleTable() report.Table {
	var found []cause
	for c := range causes {
		if v.idle[c] > 0 {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b cause) int { return cmp.Compare(v.idle[b], v.idle[a]) })
	return fill(idleTable, found, 0, func(c cause) report.Row {
		return report.Row{
			"cause": c.String(), "time": v.idle[c], "share": stats.Share(v.idle[c], v.idleTime()), "gaps": v.gaps[c],
			"meaning": c.meaning(),
		}
	})
}

func (v *view) gapTable() report.Table {
	return fill(gapsTable, v.gapList, min(cmp.Or(v.top, mostGaps), mostGaps), func(g gap) report.Row {
		row := report.Row{
			"time": g.duration(), "start": g.start - v.zero, "cause": g.cause().String(),
			"next": v.Names.Name(g.next.Name),
		}
		d := v.explain(g, v.launchers)
		if d.span == none {
			return row
		}
		row["thread"] = v.Threads[d.thread].Name
		if untraced := g.duration() - d.traced; untraced > d.time {
			row["host"], row["host_time"] = "[untraced]", untraced
			return row
		}
		row["host"], row["host_time"] = v.Names.Name(v.trees[d.thread].Spans[d.span].Name), d.time
		row["python"] = v.pythonAround(d.thread, d.span)
		return analyzer.Sparse(row)
	})
}

func (v *view) queueTable() report.Table {
	slices.SortStableFunc(v.queues, func(a, b queue) int { return cmp.Compare(b.busy.Total, a.busy.Total) })
	return fill(queuesTable, v.queues, v.top, func(q queue) report.Row {
		row := report.Row{"queue": v.device.Queues.Name(q.number), "busy": q.busy.Total, "count": q.count}
		for c := range causes {
			row[c.String()] = q.idle[c]
		}
		return row
	})
}
