package profile

import (
	"cmp"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/symbols"
)

// origins gives the page the lines of every function, with what they call where callers have lines.
func (s *summary) origins() *chart.Origins {
	origins := &chart.Origins{Title: "Source lines, by themselves"}
	if s.format.calls {
		origins.Title = "Source lines, with what they call"
	}
	self := map[*function]map[symbols.Line]int64{}
	for _, f := range s.functions {
		self[f] = map[symbols.Line]int64{}
	}
	code := map[*stacks.Module]*symbols.Function{} // any of a module leads to its source
	for _, b := range s.bodies {
		b.addLinesTo(self[b.function])
		code[b.module] = cmp.Or(b.code, code[b.module])
	}
	for _, f := range s.functions {
		for line, weight := range f.withCalls(self[f]) {
			if weight == 0 || f.Kind.OfInterpreter() {
				continue
			}
			part := chart.Part{Label: shortLine(line), Weight: weight}
			if near := code[f.Module]; near != nil {
				if text, _, isNewer := near.Source(line); !isNewer {
					part.Text = strings.TrimSpace(text)
				}
			}
			origins.Add(f.Name(), part)
		}
	}
	for _, line := range s.interpretedLines(nil, totalOfLine) {
		text := strings.TrimSpace(line.Module.Source[line.Line])
		part := chart.Part{Label: line.place(), Text: text, Weight: line.total.weight}
		origins.Add(s.seen[line.ID].function.Name(), part)
	}
	return origins
}
