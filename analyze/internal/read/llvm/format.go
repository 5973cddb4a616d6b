// Package llvm recognises the traces that clang and lld write with -ftime-trace.
//
// They are trace-event files like any other, so only their events tell.
package llvm

import (
	"bytes"
	"io"
	"path"
	"strings"

	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// The formats of a build tree. Objects explain a tree without traces.
const (
	Format       = "compile trace"
	ObjectFormat = "object file"
)

// start is how LLVM's own writer begins.
const start = `{"traceEvents":[{"pid":`

// Recognize knows nearly every trace by its head alone, which matters among many thousand.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(head, []byte(start)) && bytes.Contains(head, []byte(`"args":{"detail":`))
}

// Search looks through a trace, event by event, for one of LLVM's. The zero value is ready.
type Search struct {
	Found     bool
	events    int
	hasDetail bool
}

// Take looks at the next event. It returns false once the trace is taken for another tool's.
func (s *Search) Take(event *traceevent.Event) bool {
	// Other traces can be gigabytes long. Other tools write args.detail too, so that alone only earns more patience.
	const patience, patienceWithDetail = 512, 1 << 16
	hasDetail := event.Arg("detail") != nil
	switch string(event.Name) {
	case "ExecuteCompiler", "Total ExecuteCompiler", "ExecuteLinker":
		s.Found = true
	case "Source", "InstantiateClass", "InstantiateFunction", "OptFunction", "OptModule", "RunPass", "LTO":
		s.Found = hasDetail
	}
	s.events++
	s.hasDetail = s.hasDetail || hasDetail
	return s.Found || s.events < patience || s.hasDetail && s.events < patienceWithDetail
}

// HasEvents searches a trace for an event of LLVM's. It serves the traces that were reformatted, or are very short.
func HasEvents(trace io.Reader) bool {
	var search Search
	for scanner := traceevent.NewScanner(trace); !search.Found; {
		if !scanner.Scan() || !search.Take(scanner.Event()) {
			return false
		}
	}
	return true
}

// IsNamedAfterSource reports whether a name such as a.cpp.json promises a compile trace, whatever the file holds.
func IsNamedAfterSource(name string) bool {
	switch path.Ext(strings.TrimSuffix(input.Unpacked(name), ".json")) {
	case ".c", ".cc", ".cpp", ".cxx", ".hip", ".cu", ".m", ".mm":
		return buildtree.HasTraceName(name)
	}
	return false
}
