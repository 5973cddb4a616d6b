package page

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// mostDrawn is how many nodes can be told apart in one picture.
const mostDrawn = 100

type graphNode struct {
	Label     string `json:"label"`
	Kind      string `json:"kind"`
	Detail    string `json:"detail"`
	Highlight bool   `json:"highlight,omitempty"`
	Critical  bool   `json:"critical,omitempty"`
}

type graphEdge struct {
	From      int    `json:"from"`
	To        int    `json:"to"`
	Label     string `json:"label,omitempty"`
	Highlight bool   `json:"highlight,omitempty"`
	Critical  bool   `json:"critical,omitempty"`
}

// graph opens on a summary if it is large. The script draws the parts that are searched for.
func (p *page) graph(graph *chart.Graph) *figure {
	f := p.newFigure(chart.GraphKind, graph.Caption)
	data, nodes, edges := p.graphPart(graph, p.limits.nodes)
	if nodes+edges > 0 {
		f.LeftOut = fmt.Sprintf("Not on this page: %s and %s. perfrig export --to dot has all.",
			units.Plural(nodes, "more node"), units.Plural(edges, "edge"))
	}
	if len(graph.Nodes) > mostDrawn {
		f.Note += fmt.Sprintf("%s are too many to draw, so each box has all of one kind, and an arrow's number counts "+
			"its edges. Search for an id to see what is around it.", units.Plural(len(graph.Nodes), "node"))
		data["summary"], nodes, _ = p.graphPart(byKind(graph), min(p.limits.nodes, 6*mostDrawn))
		f.omit(nodes, "more kind", "Not drawn: %s.")
	}
	f.Data = data
	return f
}

// graphPart keeps what is marked before all else.
func (p *page) graphPart(graph *chart.Graph, limit int) (data object, omittedNodes, omittedEdges int) {
	const edgesPerNode = 5
	nodes, edges := []graphNode{}, []graphEdge{}
	place := map[int]int{}
	for _, marked := range []bool{true, false} {
		for i, n := range graph.Nodes {
			if (n.Highlight || n.Critical) == marked && len(nodes) < limit {
				place[i] = len(nodes)
				node := graphNode{p.text(n.Label), p.text(n.Kind), p.text(n.Detail), n.Highlight, n.Critical}
				nodes = append(nodes, node)
			}
		}
	}
	for _, marked := range []bool{true, false} {
		for _, e := range graph.Edges {
			from, hasFrom := place[e.From]
			to, hasTo := place[e.To]
			if (e.Highlight || e.Critical) == marked && hasFrom && hasTo && len(edges) < edgesPerNode*limit {
				edges = append(edges, graphEdge{from, to, p.text(e.Label), e.Highlight, e.Critical})
			}
		}
	}
	return object{"nodes": nodes, "edges": edges}, len(graph.Nodes) - len(nodes), len(graph.Edges) - len(edges)
}

// byKind merges the nodes of each kind into one.
func byKind(whole *chart.Graph) *chart.Graph {
	grouped := &chart.Graph{}
	boxes := map[string]int{}
	for i, nodes := range lists.GroupBy(whole.Nodes, func(n chart.Node) string { return n.Kind }) {
		box := chart.Node{Kind: nodes[0].Kind, Label: nodes[0].Kind + " × " + units.Count(len(nodes))}
		box.Highlight = slices.ContainsFunc(nodes, func(n chart.Node) bool { return n.Highlight })
		box.Critical = slices.ContainsFunc(nodes, func(n chart.Node) bool { return n.Critical })
		boxes[box.Kind] = i
		grouped.Nodes = append(grouped.Nodes, box)
	}
	arrowOf := func(e chart.Edge) chart.Edge {
		return chart.Edge{From: boxes[whole.Nodes[e.From].Kind], To: boxes[whole.Nodes[e.To].Kind]}
	}
	for _, edges := range lists.GroupBy(whole.Edges, arrowOf) {
		arrow := arrowOf(edges[0])
		arrow.Label = units.Count(len(edges))
		arrow.Critical = slices.ContainsFunc(edges, func(e chart.Edge) bool { return e.Critical })
		grouped.Edges = append(grouped.Edges, arrow)
	}
	return grouped
}
