package ninja

import (
	"io"
	"path"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
)

// ReadDOT reads the output of one or more calls of ninja -t graph.
func ReadDOT(r io.Reader) (Graph, error) {
	graph := Graph{}
	// A command with one input and one output is an arrow between them, and any other is a node of its own.
	files, inputs := map[string]string{}, map[string][]string{} // by the ids of the nodes
	lines := input.Lines(r)
	size := limit{noun: "line", maxItems: 2_500_000, maxBytes: 128 << 20}
	for lines.Scan() {
		if err := size.take(len(lines.Bytes())); err != nil {
			return nil, err
		}
		id, rest, _ := strings.Cut(strings.TrimPrefix(lines.Text(), `"`), `"`)
		if arrow, ok := strings.CutPrefix(rest, ` -> "`); ok {
			to, _, _ := strings.Cut(arrow, `"`)
			inputs[to] = append(inputs[to], id)
		} else if label, ok := strings.CutPrefix(rest, ` [label="`); ok && strings.HasSuffix(label, `"]`) {
			files[id] = canonical(strings.TrimSuffix(label, `"]`))
		} else if id == "}" {
			graph.addDrawing(files, inputs)
			files, inputs = map[string]string{}, map[string][]string{} // ids are addresses, which the next call reuses
		}
	}
	return graph, lines.Err()
}

func (g Graph) addDrawing(files map[string]string, inputs map[string][]string) {
	names := map[string][]string{} // the outputs of one command share its inputs
	for id, sources := range inputs {
		names[id] = lists.Map(sources, func(source string) string { return files[source] })
	}
	for id, output := range files {
		if sources := inputs[id]; sources != nil && files[sources[0]] == "" {
			g[output] = names[sources[0]]
		} else if sources != nil {
			g[output] = names[id]
		}
	}
}

// canonical spells a path as ninja does.
func canonical(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
