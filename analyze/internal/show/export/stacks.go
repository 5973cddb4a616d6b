package export

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/stacks"
)

// noStack names the weight that has no frame, which would otherwise be lost.
const noStack = "[no stack]"

// walk visits each stack that has weight, outermost frame first, in the order of the names.
func walk(p *stacks.Profile, visit func(stack []stacks.FrameID, weight int64)) {
	children, _ := view.Callees(p, func(stacks.Node) int64 { return 1 }, p.Len())
	if weight := p.Self(stacks.Root); weight != 0 {
		visit([]stacks.FrameID{p.Intern(noStack)}, weight)
	}
	var stack []stacks.FrameID
	var descend func(stacks.Node)
	descend = func(parent stacks.Node) {
		for _, node := range children[parent] {
			stack = append(stack, p.Frame(node))
			if weight := p.Self(node); weight != 0 {
				visit(stack, weight)
			}
			descend(node)
			stack = stack[:len(stack)-1]
		}
	}
	descend(stacks.Root)
}

// folded writes a line for each stack. The format has no escape for its
// separator, so a semicolon in a name becomes a colon.
func folded(w io.Writer, p *stacks.Profile) error {
	out := bufio.NewWriter(w)
	spelled := map[stacks.FrameID]string{}
	var line []byte
	walk(p, func(stack []stacks.FrameID, weight int64) {
		line = line[:0]
		for _, frame := range stack {
			spelling, known := spelled[frame]
			if !known {
				spelling = strings.ReplaceAll(view.Clean(p.Lookup(frame).Collapsed()), ";", ":")
				spelled[frame] = spelling
			}
			line = append(line, spelling...)
			line = append(line, ';')
		}
		line[len(line)-1] = ' '
		line = strconv.AppendInt(line, weight, 10)
		_, _ = out.Write(append(line, '\n')) // Flush reports it
	})
	return out.Flush()
}
