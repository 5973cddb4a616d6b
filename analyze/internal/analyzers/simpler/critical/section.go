package critical

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// remedies say what shortens each cause of a stall.
var remedies = [causeCount]string{
	"each step along a dependency costs a Tail OH, a dispatch and a Head OH: fuse the tasks of the path",
	"these tasks waited for a core, or to be submitted, and not for data: check the rings and the number of cores",
	"the path starts late: submit its first task earlier",
}

// Result describes both paths of records that have rows and a graph, and gives the tasks of the observed one.
func Result(linked *swimlane.Linked, names task.Names, top int) (analyzer.Result, []task.ID) {
	f := finder{linked}
	static, staticLength, edges := f.static()
	path := f.observed()
	var compute, stall int64
	var stalls [causeCount]int64
	for _, s := range path {
		compute += s.compute
		stall += s.stall
		stalls[s.cause] += s.stall
	}
	makespan := compute + stall

	r := analyzer.Result{Section: report.Section{Analyzer: "critical-path", Title: "simpler critical path"}}
	r.Measure(staticMetric, f.ns(staticLength))
	r.Measure(tasksMetric, float64(len(path)))
	r.Measure(computeMetric, f.ns(compute))
	r.Measure(stallMetric, f.ns(stall))
	r.Measure(edgesMetric, float64(edges))
	part := func(name string, ticks int64) report.Row {
		return report.Row{"part": name, "time": f.ns(ticks), "share": stats.Share(ticks, makespan)}
	}
	parts := []report.Row{part("compute", compute)}
	for c, ticks := range stalls {
		r.Measure(causeMetrics[c], f.ns(ticks))
		parts = append(parts, part(cause(c).String(), ticks))
	}
	families, heaviest := f.familyTable(path, names)
	r.Show(pathTimeTable.Of(parts...), families)
	r.Show(analyzer.Fill(observedPathTable.Of(), path, top, func(s step) report.Row {
		row := f.taskRow(s.task, names)
		row["compute"], row["stall"], row["cause"] = f.ns(s.compute), f.ns(s.stall), s.cause.String()
		return row
	}))
	r.Show(analyzer.Fill(staticPathTable.Of(), static, top, func(t int32) report.Row {
		row := f.taskRow(t, names)
		row["time"] = f.ns(f.length(t))
		return row
	}))

	evidence := fmt.Sprintf("compute %s, stall %s; the dependencies alone need %s",
		units.Duration(f.ns(compute)), units.Duration(f.ns(stall)), units.Duration(f.ns(staticLength)))
	share := units.Percent(stats.Share(max(compute, stall), makespan))
	switch {
	case stall > compute:
		worst := cause(slices.Index(stalls[:], slices.Max(stalls[:])))
		message := fmt.Sprintf("The critical path stalls for %s of the makespan, most of all in %s.", share, worst)
		r.Say(pathStalled.Try(remedies[worst]).Of(message, evidence))
	case makespan > 0:
		next := "speed up " + heaviest + ", which has the most time on it"
		r.Say(pathComputing.Try(next).Of("The critical path computes for "+share+" of the makespan.", evidence))
	}
	return r, lists.Map(path, func(s step) task.ID { return f.Tasks[s.task].ID })
}

func (f finder) ns(ticks int64) float64 { return float64(ticks) * f.Tick }

// familyTable also names the family that computes the most.
func (f finder) familyTable(path []step, names task.Names) (table report.Table, heaviest string) {
	type sums struct {
		family         string
		tasks          int
		compute, stall int64
	}
	byFamily := map[string]sums{}
	for _, s := range path {
		kernels := names.OfTask(f.Kernels(f.Tasks[s.task]))
		family := task.Mixed(slices.Compact(lists.Map(kernels, task.Family)))
		own := byFamily[family]
		byFamily[family] = sums{family, own.tasks + 1, own.compute + s.compute, own.stall + s.stall}
	}
	ranked := slices.SortedFunc(maps.Values(byFamily), func(a, b sums) int {
		return cmp.Or(cmp.Compare(b.compute, a.compute), cmp.Compare(a.family, b.family))
	})
	return analyzer.Fill(pathKernelsTable.Of(), ranked, 0, func(s sums) report.Row {
		return report.Row{"family": s.family, "compute": f.ns(s.compute), "stall": f.ns(s.stall), "tasks": s.tasks}
	}), ranked[0].family
}

func (f finder) taskRow(index int32, names task.Names) report.Row {
	t := f.Tasks[index]
	kernels := names.OfTask(f.Kernels(t))
	return analyzer.Sparse(report.Row{
		"task": t.ID.String(), "task_id": t.ID.Decimal(), "kernel": kernels[0], "mixed_with": task.Mixed(kernels[1:]),
	})
}
