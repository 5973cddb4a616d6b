package deps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/internal/suggest"
)

const modeFlag = "edge-mode"

var modes = []string{"full", "reduced", "omitted", "reduced_dataflow", "omitted_dataflow"}

// Query is what the user asked of a graph.
type Query struct {
	Task *task.ID
	mode string // empty if none was given
}

// ParseQuery reads the flags.
func ParseQuery(options analyzer.Options) (Query, error) {
	mode, given := options.Flags[modeFlag]
	if given && !slices.Contains(modes, mode) {
		return Query{}, analyzer.Usage(fmt.Errorf("--%s: unknown mode %q%s", modeFlag, mode, suggest.Hint(mode, modes)))
	}
	id, err := task.Asked(options)
	return Query{Task: id, mode: mode}, err
}

// Given reports whether anything was asked.
func (q Query) Given() bool { return q.Task != nil || q.mode != "" }

// NeedsDataflow reports whether the answer depends on ParseDataflow.
func (q Query) NeedsDataflow() bool { return strings.HasSuffix(q.mode, "_dataflow") }

// View is a graph as one query sees it.
type View struct {
	*Graph
	Query
	reduction
	names     task.Names
	redundant []bool // for each edge: it is implied, and can go
	// focus is the node of the query's task, or -1. before marks all that it needs, and after all that needs it.
	focus         int32
	before, after []bool
}

// View reduces the graph. flows is nil unless the query needs it.
func (g *Graph) View(query Query, flows *Dataflow, names task.Names) *View {
	v := &View{Graph: g, Query: query, reduction: g.reduce(budget), names: names, focus: -1}
	v.redundant = slices.Clone(v.implied)
	for i, edge := range g.Edges {
		// A creator edge also keeps its tensor alive, which no path does, so it stays unless flows proves it idle.
		if v.implied[i] && edge.sources&(1<<creator) != 0 {
			v.redundant[i] = flows != nil && flows.passesThrough(g.Nodes[edge.From].ID, g.Nodes[edge.To].ID)
		}
	}
	if query.Task != nil {
		if node, found := g.Find(*query.Task); found {
			v.focus, v.before, v.after = node, g.reach(node, false), g.reach(node, true)
		}
	}
	return v
}

// HasTask reports whether the query names a task of this graph.
func (v *View) HasTask() bool { return v.focus >= 0 }

// shows reports whether the mode keeps an edge.
func (v *View) shows(edge int) bool {
	if strings.HasPrefix(v.mode, "omitted") {
		return v.redundant[edge]
	}
	return !strings.HasPrefix(v.mode, "reduced") || !v.redundant[edge]
}
