package deps

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// Result describes the graph, and answers the query.
func (v *View) Result(top int) analyzer.Result {
	r := analyzer.Result{Section: report.Section{Analyzer: "deps", Title: "simpler dependency graph"}}
	fans := v.addCounts(&r, top)
	v.addReduction(&r)
	switch {
	case v.HasTask():
		v.answerTask(&r)
	case v.Task != nil:
		r.Say(noSuchTask.Sayf("This graph has no task %s.", v.Task))
	case v.mode != "":
		r.Tables = append(r.Tables, v.edgeTable(top))
	}
	r.Tables = append(r.Tables, fans)
	return r
}

// counted leaves out a dummy task that nothing depends on and that needs nothing.
func (g *Graph) counted(node int32) bool {
	return g.Nodes[node].Kind == Submit || len(g.In(node))+len(g.Out(node)) > 0
}

// addCounts also returns the table of the nodes by their degrees.
func (v *View) addCounts(r *analyzer.Result, top int) report.Table {
	var kinds [Submit + 1]int
	var fanIn, fanOut, records int
	// Degree and index share one integer, which sorts much faster than a comparison of nodes.
	ranked := make([]int64, 0, len(v.Nodes))
	for node := range int32(len(v.Nodes)) {
		if v.counted(node) {
			in, out := len(v.In(node)), len(v.Out(node))
			kinds[v.Nodes[node].Kind]++
			fanIn, fanOut = max(fanIn, in), max(fanOut, out)
			ranked = append(ranked, -int64(in+out)<<32|int64(node))
		}
	}
	byKind, bySource := nodeKindsTable.Of(), edgeSourcesTable.Of()
	for kind, count := range slices.Backward(kinds[:]) {
		if count > 0 {
			byKind.Rows = append(byKind.Rows, report.Row{"kind": Kind(kind).String(), "count": count})
		}
	}
	for source, count := range v.records {
		if count > 0 {
			records += count
			bySource.Rows = append(bySource.Rows, report.Row{"source": sourceNames[source], "count": count})
		}
	}
	r.Tables = append(r.Tables, byKind, bySource)
	r.Measure(tasksMetric, float64(v.listed))
	r.Measure(nodesMetric, float64(len(ranked)))
	r.Measure(edgesMetric, float64(len(v.Edges)))
	r.Measure(recordsMetric, float64(records))
	r.Measure(tensorsMetric, float64(v.tensors))
	r.Measure(fanInMetric, float64(fanIn))
	r.Measure(fanOutMetric, float64(fanOut))

	slices.Sort(ranked)
	return analyzer.Fill(taskFanTable.Of(), ranked, top, func(rank int64) report.Row {
		node := int32(rank)
		row := v.taskRow(node)
		row["fan_in"], row["fan_out"] = len(v.In(node)), len(v.Out(node))
		return row
	})
}

func (v *View) taskRow(index int32) report.Row {
	node := v.Nodes[index]
	return report.Row{"task": node.ID.String(), "task_id": node.ID.Decimal(), "kernel": node.Name(v.names)}
}

func (v *View) addReduction(r *analyzer.Result) {
	stopped := func(state report.State, why report.Finding) {
		r.Say(why)
		for _, name := range []string{impliedMetric.Name, redundantMetric.Name} {
			lack := report.Unavailable{Name: name, State: state, Reason: "the edges were not all reduced"}
			r.Unavailable = append(r.Unavailable, lack)
		}
	}
	if v.cyclic {
		stopped(report.Unsupported, graphCycle.Sayf("The graph has a cycle, so no edge was reduced."))
		return
	}
	r.Measure(depthMetric, float64(v.depth))
	if v.unexamined > 0 {
		stopped(report.NotCounted, reductionStopped.Sayf(
			"Edge reduction stopped at its budget of %s steps. It had found %s; "+
				"the %s that it did not examine are kept.",
			units.Count(budget), units.Plural(marked(v.redundant), "redundant edge"),
			units.Plural(v.unexamined, "edge")))
		return
	}
	r.Measure(impliedMetric, marked(v.implied))
	r.Measure(redundantMetric, marked(v.redundant))
}

// marked counts the marks that are set.
func marked(marks []bool) (count float64) {
	for _, mark := range marks {
		if mark {
			count++
		}
	}
	return count
}

func (v *View) edgeTable(top int) report.Table {
	var shown []Edge
	for i, edge := range v.Edges {
		if v.shows(i) {
			shown = append(shown, edge)
		}
	}
	table := edgesTable.Of()
	table.Title = "Edges: " + v.mode
	return analyzer.Fill(table, shown, top, func(edge Edge) report.Row {
		from, to := v.Nodes[edge.From], v.Nodes[edge.To]
		return report.Row{
			"from": from.ID.String(), "to": to.ID.String(), "from_kernel": from.Name(v.names),
			"to_kernel": to.Name(v.names), "source": edge.sources.String(),
		}
	})
}

// answerTask says what the task needs, and what needs it.
func (v *View) answerTask(r *analyzer.Result) {
	own := v.Nodes[v.focus]
	needs, neededBy := needsTable.Of(), neededByTable.Of()
	needs.Title = own.ID.String() + " needs"
	neededBy.Title = own.ID.String() + " is needed by"
	add := func(table *report.Table, edge Edge, other int32) {
		row := v.taskRow(other)
		row["source"] = edge.sources.String()
		table.Rows = append(table.Rows, row)
	}
	for i, edge := range v.Edges {
		if edge.To == v.focus && v.shows(i) {
			add(&needs, edge, edge.From)
		}
		if edge.From == v.focus && v.shows(i) {
			add(&neededBy, edge, edge.To)
		}
	}
	r.Tables = append(r.Tables, needs, neededBy)
	r.Say(taskDependencies.Sayf(
		"%s (%s) needs %s directly and %s in all, and is needed by %s directly and %s in all.",
		own.ID, own.Name(v.names), units.Plural(len(v.In(v.focus)), "task"), units.Count(marked(v.before)),
		units.Count(len(v.Out(v.focus))), units.Count(marked(v.after))))
}
