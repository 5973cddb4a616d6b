package heaptrack

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
)

// mostCallers bounds a stack's text. heaptrack itself unwinds 64 frames.
const mostCallers = 256

// Stack is all allocations along one path of functions. It holds no address or
// line, so that it is the same after a rebuild.
type Stack struct {
	Frames []string // outermost first
	Cost
	// Where is the line that allocates most often, outside the system's headers.
	Where      string
	whereCount int64
}

// Stacks merges the sites by their functions.
func (h *Recording) Stacks() []*Stack {
	var all []*Stack
	byFrames := map[string]*Stack{}
	h.Traces(func(frames []stacks.Frame, cost Cost) {
		names := lists.Map(frames, stacks.Frame.Name)
		key := strings.Join(names, "\n")
		s := byFrames[key]
		if s == nil {
			s = &Stack{Frames: names}
			byFrames[key] = s
			all = append(all, s)
		}
		s.add(cost)
		if cost.Count > s.whereCount {
			s.Where, s.whereCount = usersLine(frames), cost.Count
		}
	})
	return all
}

// usersLine is the innermost line outside the system's headers, if there is one.
func usersLine(frames []stacks.Frame) string {
	for _, frame := range slices.Backward(frames) {
		if path.IsAbs(frame.File) && !strings.Contains(frame.File, "/include/c++/") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
	return ""
}

// Traces visits each path of addresses that allocated, outermost frame first. The slice is valid during the visit.
func (h *Recording) Traces(visit func([]stacks.Frame, Cost)) {
	byTrace := make([]Cost, len(h.traces))
	for _, s := range h.sites {
		byTrace[s.trace].add(s.Cost)
	}
	modules := map[int]*stacks.Module{}
	for _, a := range h.addresses {
		file := h.strings[a.module]
		if file != "" && modules[a.module] == nil {
			modules[a.module] = &stacks.Module{Name: path.Base(file), Path: file}
		}
	}
	var frames []stacks.Frame
	for t, cost := range byTrace {
		if cost.Count > 0 {
			frames = h.unwind(frames[:0], t, modules)
			visit(frames, cost)
		}
	}
}

// unwind leaves out operator new, and what lies above main.
func (h *Recording) unwind(frames []stacks.Frame, t int, modules map[int]*stacks.Module) []stacks.Frame {
	for ; t != 0 && len(frames) < mostCallers; t = h.traces[t].parent {
		a := h.addresses[h.traces[t].address]
		places := a.places
		if len(places) == 0 {
			places = []place{{}}
		}
		for _, p := range places {
			name := h.strings[p.function]
			if len(frames) > 0 || !strings.HasPrefix(name, "operator new") {
				frame := stacks.Frame{Function: name, File: h.strings[p.file], Line: p.line, Module: modules[a.module]}
				frames = append(frames, frame)
			}
		}
		if len(frames) > 0 && frames[len(frames)-1].Function == "main" {
			break
		}
	}
	if len(frames) == 0 {
		return append(frames, stacks.Frame{})
	}
	slices.Reverse(frames)
	return frames
}
