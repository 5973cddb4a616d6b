package frames

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	defaultListed = 5  // frames and GPU batches
	mostWhole     = 12 // rows that a short report keeps together
)

func slowestFirst(frames []digest.Frame) []int {
	order := make([]int, len(frames))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(frames[b].Duration(), frames[a].Duration()), cmp.Compare(a, b))
	})
	return order
}

// frameWord is what the trace's own tools call a frame's number.
func (v *traceView) frameWord() string {
	if v.HasPresents() {
		return "present"
	}
	return "frame"
}

// slowestFrames lists as many as were asked for, or else every hitch and at least a few.
func (v *traceView) slowestFrames() report.Table {
	listed, top := max(defaultListed, v.Stats.Hitches), v.Top
	if v.listed > 0 {
		listed, top = v.listed, 0
	} else if v.Top == 0 {
		listed, top = len(v.Frames), mostRows
	}
	table := fill(v, slowestFramesTable, lists.First(v.slowest, listed), top, v.frameRow)
	table.Whole = v.listed > 0 || len(table.Rows) <= mostWhole
	if v.hasSteps() {
		table.Title = "Slowest steps, and what took longer than in a typical one"
	} else if !v.AnyPS5 {
		table.Title = "Slowest frames by " + v.Marker + ", and what took longer than in a typical one"
	}
	return table
}

func (v *traceView) frameRow(i int) report.Row {
	frame, cause := v.Frames[i], v.causes[i]
	row := report.Row{
		v.frameWord(): frame.Number, "time": frame.Duration(), "start": frame.Start - v.Start,
		"hitch": v.Stats.IsHitch(frame.Duration()), "cause": string(cause.Reason),
	}
	if frame.Open {
		row["open_ended"] = true
	}
	if cause.Thread != nil {
		row["thread"] = v.nameOf(cause.Thread)
	}
	if cause.Slice != "" {
		row["slice"] = cause.Slice
	}
	if cause.Time > 0 {
		row["self"], row["excess"] = cause.Time, cause.Excess
	}
	if also := cause.Also; also.Thread != nil {
		row["also"] = v.briefly(also)
	}
	return row
}

func (v *traceView) briefly(suspect digest.Suspect) string {
	return suspect.Slice + " on " + v.nameOf(suspect.Thread) + ", +" + units.Duration(suspect.Excess)
}

// nameOf tells a thread of another process from its namesake beside the frame marker.
func (v *traceView) nameOf(thread *digest.Thread) string {
	if v.AnyPS5 || v.Track == nil || thread.PID == v.Track.PID {
		return thread.Name
	}
	return thread.Name + " of pid " + thread.PID
}

// explain puts a cause into words.
func (v *traceView) explain(cause digest.Cause) string {
	where := "in " + cause.Slice
	switch cause.Reason {
	case digest.NotRecorded:
		return fmt.Sprintf("%s (%s)", cause.Reason, v.nameOf(cause.Thread))
	case digest.Ordinary:
		return string(cause.Reason)
	case digest.Outside:
		where = "outside any scope"
	case digest.Spread:
		where = "in many slices"
	}
	words := "outside any scope, since no traced slice explains it"
	if cause.Thread != nil {
		words = v.nameOf(cause.Thread) + " spent " + units.Duration(cause.Excess) + " more than usual " + where
	}
	if also := cause.Also; also.Thread != nil {
		words += " (also " + v.briefly(also) + ")"
	}
	return words
}

// frameLabel names a frame with its time.
func (v *traceView) frameLabel(frame digest.Frame) string {
	time := units.Duration(frame.Duration())
	if frame.Open {
		time = "at least " + time
	}
	if v.hasSteps() {
		return fmt.Sprintf("step %d, %s", frame.Number, time)
	}
	return fmt.Sprintf("%s %d, %s", v.frameWord(), frame.Number, time)
}

// frameStory names a frame, with its cause.
func (v *traceView) frameStory(i int) string {
	return v.frameLabel(v.Frames[i]) + ": " + v.explain(v.causes[i])
}

func (v *traceView) sayHitches() {
	if v.Stats.Hitches == 0 {
		return
	}
	worst := v.frameStory(v.slowest[0])
	if v.hasSteps() {
		const next = "if that is a first call's cost, give the profiler's schedule more warmup steps"
		v.Say(hitchesFinding.Try(next).Sayf("%d of %s took over %d times the median. The worst is %s.",
			v.Stats.Hitches, units.Plural(v.Stats.Count, "step"), pacing.HitchFactor, worst))
		return
	}
	evidence := fmt.Sprintf("a hitch is more than %d times the p50 of %s; the 1%% low is %.1f fps, "+
		"as the mean time of the slowest 1%% of the frames",
		pacing.HitchFactor, units.Duration(v.Stats.P50), 1e9/v.Stats.SlowestMean)
	// A GPU batch behind a wait is the real cause, and the short table has no room for it.
	for _, i := range v.slowest[1:min(v.Stats.Hitches, defaultListed)] {
		if also := v.causes[i].Also; also.Reason == digest.OnGPU {
			evidence += fmt.Sprintf("; in %s %d the GPU spent %s more in %s", v.frameWord(), v.Frames[i].Number,
				units.Duration(also.Excess), also.Slice)
		}
	}
	count := units.Plural(v.Stats.Hitches, "hitch") + " in " + units.Plural(v.Stats.Count, "frame")
	v.Say(hitchesFinding.Of(count+". The worst is "+worst+".", evidence))
}

func (v *traceView) sayPauses() {
	if len(v.Pauses) == 0 {
		return
	}
	var time int64
	var after []string
	for _, pause := range v.Pauses {
		time += pause.Duration()
		after = append(after, fmt.Sprint(pause.Number))
	}
	v.Say(framePauses.Of(
		fmt.Sprintf("Drawing paused %s, for %s in all. That time is in no frame.",
			units.Plural(len(v.Pauses), "time"), units.Duration(time)),
		fmt.Sprintf("%s comes only when a frame is asked for, and its thread was idle after frame %s",
			v.Marker, units.List(after, defaultListed))))
}
