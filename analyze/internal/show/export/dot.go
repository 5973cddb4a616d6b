package export

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/lists"
)

func dot(w io.Writer, graph *chart.Graph) error {
	// Tints of Okabe and Ito's palette, which colour-blind readers can tell apart.
	fills := []string{"#bbe1f6", "#f5d999", "#99d8c7", "#ebc9dc", "#f9f4b3", "#99c7e0", "#eebf99", "#dddddd"}
	const highlighted = ` color="#d55e00" penwidth=2.5`
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "digraph %s {\n  rankdir=LR;\n  node [shape=box style=\"filled,rounded\" fontname=Helvetica];\n",
		dotString(graph.Title))
	kinds := map[string]int{}
	for i, node := range graph.Nodes {
		if _, known := kinds[node.Kind]; !known {
			kinds[node.Kind] = len(kinds)
		}
		fmt.Fprintf(out, "  n%d [label=%s fillcolor=%q", i, dotString(node.Label), fills[kinds[node.Kind]%len(fills)])
		if node.Detail != "" {
			fmt.Fprintf(out, " tooltip=%s", dotString(node.Detail))
		}
		if node.Highlight {
			fmt.Fprint(out, highlighted)
		}
		fmt.Fprint(out, "];\n")
	}
	for _, edge := range graph.Edges {
		attributes := ""
		if edge.Label != "" {
			attributes = " label=" + dotString(edge.Label)
		}
		if edge.Highlight {
			attributes += highlighted
		}
		if attributes != "" {
			attributes = " [" + attributes[1:] + "]"
		}
		fmt.Fprintf(out, "  n%d -> n%d%s;\n", edge.From, edge.To, attributes)
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}

// dotString also guards against Graphviz's own escapes, such as \N and &lt;.
func dotString(text string) string {
	escaped := lists.Map(view.Lines(text), dotEscapes.Replace)
	return `"` + strings.Join(escaped, `\n`) + `"`
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
