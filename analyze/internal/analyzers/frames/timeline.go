package frames

import (
	"fmt"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
)

// timeline gives the frames, the threads and the async operations, with times
// from the window's start. Its tracks read the digest, and copy nothing.
func (v *traceView) timeline() observed.Source {
	source := observed.Source{Name: "Trace timeline", Base: v.Base, Origin: v.Origin + v.Start}
	add := func(task observed.Task, spans observed.Spans) {
		source.Tracks = append(source.Tracks, observed.Track{Task: task, Spans: spans})
	}
	add(observed.Task{Kind: observed.Lane, Name: "frames"}, func(_ observed.Window, visit func(observed.Span)) {
		for i := range v.Frames {
			visit(v.frameSpan(i))
		}
	})
	details := v.Notes
	if v.AnyPS5 {
		details = lists.Map(v.Notes, func(id string) string { return "batch " + id })
		details[0] = ""
	}
	for _, thread := range v.Threads {
		add(v.task(thread), v.threadSpans(thread, details))
	}
	add(observed.Task{Kind: observed.Lane, Name: "async"}, func(_ observed.Window, visit func(observed.Span)) {
		for _, span := range v.Async {
			visit(observed.Span{Name: v.Names[span.Name], Start: span.Start - v.Start, End: span.End - v.Start})
		}
	})
	return source
}

func (v *traceView) task(thread *digest.Thread) observed.Task {
	task := observed.Task{Process: thread.Process, Name: thread.Name}
	task.PID, _ = strconv.Atoi(thread.PID) // some producers write words, which leaves 0
	task.TID, _ = strconv.Atoi(thread.TID)
	if thread.NativeTID != 0 {
		task.TID = int(thread.NativeTID)
	}
	if thread.IsGPU {
		task.Kind = observed.Queue
	}
	return task
}

func (v *traceView) threadSpans(thread *digest.Thread, details []string) observed.Spans {
	return func(touching observed.Window, visit func(observed.Span)) {
		from := v.Start + max(touching.Start, 0)
		to := v.Start + min(touching.End, v.Duration()+1)
		thread.Tree.Within(from, to, func(i int) {
			s := thread.Slices[i]
			visit(observed.Span{
				Name: v.Names[s.Name], Start: s.Start - v.Start, End: s.End - v.Start, Detail: details[s.Tag],
			})
		})
		if thread.Full != nil && thread.Until < v.End {
			visit(observed.Span{Name: string(digest.NotRecorded), Start: thread.Until - v.Start, End: v.Duration()})
		}
	}
}

func (v *traceView) frameSpan(i int) observed.Span {
	frame := v.Frames[i]
	span := observed.Span{
		Name: fmt.Sprint(v.frameWord(), " ", frame.Number), Start: frame.Start - v.Start, End: frame.End - v.Start,
	}
	if v.HasFrames && v.Stats.IsHitch(frame.Duration()) {
		span.Detail = v.explain(v.causes[i])
	}
	return span
}
