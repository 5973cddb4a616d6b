package trace

import (
	"bytes"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/traceevent"
)

const (
	maxNote      = 300      // bytes of one note
	maxNoteBytes = 64 << 20 // after that many, slices go without
)

// note gathers the arguments that say what a slice worked on.
func (l *loader) note(e *traceevent.Event) int32 {
	if len(e.Args) <= len("{}") {
		return 0
	}
	if l.AnyPS5 {
		if !bytes.Equal(e.Args, l.lastArgs) {
			l.lastArgs = append(l.lastArgs[:0], e.Args...)
			l.lastBatch = l.intern(&l.notes, e.Arg("batch"))
		}
		return l.lastBatch
	}
	if l.noteBytes > maxNoteBytes {
		return 0
	}
	l.scratch = l.scratch[:0]
	for key, value := range e.Args.Members() {
		switch string(key) {
		// These are the arguments of clang, CMake, Bazel, PyTorch and Chromium.
		case "detail", "functionArgs", "location", "target", "Input Dims", "src_func":
			l.scratch = append(append(l.scratch, lists.First(e.Text(value), maxNote)...), ' ')
		}
	}
	known := l.notes.Len()
	tag := l.notes.Intern(bytes.TrimSpace(l.scratch))
	if l.notes.Len() > known {
		l.noteBytes += nameCost + len(l.scratch)
	}
	return tag
}
