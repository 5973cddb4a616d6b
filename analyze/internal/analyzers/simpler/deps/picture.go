package deps

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/chart"
)

// Picture draws the graph, or the ancestors and descendants of the query's task.
// It marks the tasks of a critical path, and the edges from each to the next.
func (v *View) Picture(path []task.ID) chart.Graph {
	graph := chart.Graph{Caption: chart.Caption{Title: "Task graph"}}
	if v.mode != "" {
		graph.Title += ", " + v.mode + " edges"
	}
	isShown := v.counted
	if v.HasTask() {
		graph.Title += ", around " + v.Task.String()
		isShown = func(node int32) bool { return v.before[node] || v.after[node] || node == v.focus }
	}
	steps := map[task.ID]int{} // from 1
	for i, id := range path {
		steps[id] = i + 1
	}
	drawn := slices.Repeat([]int{-1}, len(v.Nodes)) // each node's place in the picture
	for node := range int32(len(v.Nodes)) {
		if !isShown(node) {
			continue
		}
		own := v.Nodes[node]
		name := own.Kind.String()
		if own.Kind == Submit {
			name = task.Mixed(v.names.OfTask(own.Kernels))
		}
		drawn[node] = len(graph.Nodes)
		graph.Nodes = append(graph.Nodes, chart.Node{
			Label: own.ID.String() + " " + name, Kind: name, Highlight: node == v.focus, Critical: steps[own.ID] > 0,
			Detail: fmt.Sprintf("id %s, fan-in %d, fan-out %d", own.ID.Decimal(), len(v.In(node)), len(v.Out(node))),
		})
	}
	for i, edge := range v.Edges {
		if from, to := drawn[edge.From], drawn[edge.To]; from >= 0 && to >= 0 && v.shows(i) {
			step := steps[v.Nodes[edge.From].ID]
			graph.Edges = append(graph.Edges, chart.Edge{
				From: from, To: to, Highlight: edge.From == v.focus || edge.To == v.focus,
				Critical: step > 0 && steps[v.Nodes[edge.To].ID] == step+1,
			})
		}
	}
	return graph
}
