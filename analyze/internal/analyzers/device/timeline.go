package device

import (
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
)

// draw adds the timeline and the flame graph of the devices of one trace.
func (s *study) draw(result *analyzer.Result, views []*view) {
	if !s.Charts {
		return
	}
	switch s.Export {
	case "perfetto":
		result.Observed = []observed.Source{timeline(views)}
		return
	case "":
		result.Observed = []observed.Source{timeline(views).Longest(s.Spans())}
	}
	result.Draw(flame(views, s.Course()))
}

// timeline numbers the spans that launched something, and what they launched, for the arrows between them.
func timeline(views []*view) observed.Source {
	h, zero := views[0].host, views[0].zero
	source := observed.Source{
		Name: "Device timeline", Base: h.Base, Origin: h.Origin + zero,
		Note: "The row \"idle\" has the gaps in which no queue ran anything. " +
			"Select a kernel, or zoom in, for the arrow from its launch.",
	}
	if h.Rank != "" {
		source.Name = "Device timeline of rank " + h.Rank
	}
	var flows []observed.Flow
	launchIDs := map[[2]int]int{} // by thread and span
	lastID := 0
	for _, v := range views {
		process := strings.TrimSpace("Device " + v.device.ID)
		var queues observed.Recorder
		for i := range v.device.Operations {
			operation := &v.device.Operations[i]
			span := observed.Span{
				Name: h.Names.Name(operation.Name), Start: operation.Start - zero, End: operation.End - zero,
			}
			if launch := h.at(operation.Caller); launch != none {
				key := [2]int{int(operation.Caller.Thread), launch}
				if launchIDs[key] == 0 {
					lastID++
					launchIDs[key] = lastID
				}
				lastID++
				span.ID, span.Detail = lastID, h.launchDetail(operation.Caller, launch)
				flows = append(flows, observed.Flow{From: launchIDs[key], To: span.ID})
			}
			name := "queue " + v.device.Queues.Name(operation.Queue)
			queues.Add(observed.Task{Kind: observed.Queue, Process: process, Name: name}, span)
		}
		for _, g := range v.gapList {
			if g.duration() >= shortGap {
				queues.Add(observed.Task{Kind: observed.Lane, Process: process, Name: "idle"},
					observed.Span{Name: g.cause().String(), Start: g.start - zero, End: g.end - zero})
			}
		}
		source.Tracks = append(source.Tracks, queues.Tracks()...)
	}
	for i, thread := range h.Threads {
		if len(thread.Spans) == 0 {
			continue
		}
		task := observed.Task{Process: thread.Process, Name: thread.Name}
		task.PID, _ = strconv.Atoi(thread.PID)
		task.TID, _ = strconv.Atoi(thread.TID)
		spans := func(_ observed.Window, visit func(observed.Span)) {
			for j, span := range h.trees[i].Spans {
				visit(observed.Span{
					Name: h.Names.Name(span.Name), Start: span.Start - zero, End: span.End - zero,
					ID: launchIDs[[2]int{i, j}],
				})
			}
		}
		source.Tracks = append(source.Tracks, observed.Track{Task: task, Spans: spans})
	}
	source.Flows = slices.Values(flows)
	return source
}

func (h *host) launchDetail(site devicework.Site, launch int) string {
	detail := "launched by " + h.Names.Name(h.operatorAt(site))
	if python := h.pythonAround(site.Thread, launch); python != "" {
		detail += " in " + python
	}
	return detail
}

// flame has each device's time by operator and kernel, beside each thread's by its calls.
func flame(views []*view, course *chart.Course) chart.Flame {
	h, zero := views[0].host, views[0].zero
	profile := stacks.New("time", report.Nanoseconds)
	frames := make([]stacks.FrameID, h.Names.Len())
	for name := range frames {
		frames[name] = profile.Intern(h.Names.Name(int32(name)))
	}
	onDevice, isOnBoth := make([]bool, len(frames)), false
	for _, v := range views {
		device := profile.Child(stacks.Root, profile.Intern(strings.TrimSpace("Device "+v.device.ID)))
		for _, operation := range v.device.Operations {
			under := device
			if operator := h.operatorAt(operation.Caller); operator != none {
				under = profile.Child(device, frames[operator])
			}
			node, time := profile.Child(under, frames[operation.Name]), operation.End-operation.Start
			profile.AddAt(node, time)
			course.Add(chart.Piece{Start: operation.Start - zero, End: operation.End - zero, Node: node, Weight: time})
			onDevice[operation.Name] = true
		}
	}
	for i := range h.trees {
		if tree := &h.trees[i]; len(tree.Spans) > 0 {
			root := profile.Child(stacks.Root, profile.Intern("Host"))
			nodes := tree.Fold(profile, root, func(j int) stacks.FrameID {
				isOnBoth = isOnBoth || onDevice[tree.Spans[j].Name]
				return frames[tree.Spans[j].Name]
			})
			course.AddSpans(tree, nodes, zero)
		}
	}
	caption := chart.Caption{Title: "Kernels by operator, and the host's calls"}
	graph := chart.Flame{Caption: caption, Profile: profile, Course: course}
	if len(views) == 1 && !isOnBoth { // otherwise a name has more time in the graph than in its row
		graph.Tables = []string{kernelsTable.Name, copiesTable.Name}
	}
	return graph
}
