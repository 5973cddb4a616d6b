package frames

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

// What keeps a page small enough to share.
const (
	mostMarks      = 500
	slicesOnPage   = 40000 // shared among the timelines of the marked frames
	slicesPerFrame = 3000
)

// draw adds the charts, and what the trace observed.
func (v *traceView) draw() {
	course := v.Course()
	switch v.Export {
	case "perfetto":
		v.Observed = []observed.Source{v.timeline()}
		return
	case "":
		source := v.timeline()
		v.Observed = []observed.Source{source.Longest(v.Spans())}
		if v.HasFrames {
			v.Draw(v.framePlot(source, course))
		}
	}
	if len(v.Threads) > 0 {
		v.Draw(v.flame(course))
	}
}

// newFramePlot plots the times of frames that a word such as "present" numbers.
func newFramePlot(word, note string, numbers, times []int64) chart.Plot {
	toFloat := func(n int64) float64 { return float64(n) }
	return chart.Plot{
		Caption: chart.Caption{Title: "Frame times", Note: note},
		X:       chart.Axis{Label: word}, Y: chart.Axis{Label: "frame time", Unit: report.Nanoseconds},
		Series: []chart.Series{{Name: "frame time", X: lists.Map(numbers, toFloat), Y: lists.Map(times, toFloat)}},
	}
}

// markHitches marks the slowest of some frames, which are given by their positions.
func markHitches(plot *chart.Plot, hitches []int) {
	x, y := plot.Series[0].X, plot.Series[0].Y
	slices.SortStableFunc(hitches, func(a, b int) int { return cmp.Compare(y[b], y[a]) })
	for _, i := range lists.First(hitches, mostMarks) {
		label := fmt.Sprintf("%s %.0f, %s", plot.X.Label, x[i], units.Duration(y[i]))
		plot.Marks = append(plot.Marks, chart.Mark{X: x[i], Y: y[i], Label: label})
	}
}

func (v *traceView) framePlot(source observed.Source, course *chart.Course) chart.Plot {
	numbers := lists.Map(v.Frames, func(frame digest.Frame) int64 { return frame.Number })
	plot := newFramePlot(v.frameWord(), "Hitches are marked. Select one to open its timeline.", numbers,
		lists.Map(v.Frames, digest.Frame.Duration))
	plot.Rules = []chart.Rule{{At: float64(v.Stats.P50), Label: "p50"}}
	marked := lists.First(v.slowest, min(max(v.Stats.Hitches, v.listed, 1), mostMarks))
	if v.Stats.Hitches > 0 {
		plot.Rules = append(plot.Rules, chart.Rule{At: pacing.HitchFactor * float64(v.Stats.P50), Label: "hitch"})
	}
	if len(marked) != v.Stats.Hitches {
		plot.Note = fmt.Sprintf("Marked: the slowest %s. Select a mark to open its timeline.",
			units.Plural(len(marked), "frame"))
	}
	working := source.Of(func(task observed.Task) bool { return task.Kind != observed.Lane })
	limit := min(slicesPerFrame, slicesOnPage/len(marked))
	for _, i := range marked {
		label, window := v.frameStory(i), v.frameSpan(i).Window()
		during := working.During(window).Longest(limit)
		plot.Marks = append(plot.Marks, chart.Mark{
			X: plot.Series[0].X[i], Y: plot.Series[0].Y[i], Label: label, During: window,
			Opens: &chart.Timeline{
				Caption: chart.Caption{Title: label}, Sources: []observed.Source{during},
				Narrows: []chart.Narrowed{{Course: course}},
			},
		})
	}
	return plot
}

func (v *traceView) flame(course *chart.Course) chart.Flame {
	profile := stacks.New("time", report.Nanoseconds)
	frames := lists.Map(v.Names, profile.Intern)
	for _, thread := range v.Threads {
		tree := thread.Tree
		tree.Self = slices.Clone(tree.Self)
		for i, kind := range thread.Kinds {
			if kind == digest.Idle {
				tree.Self[i] = 0
			}
		}
		root := profile.Child(stacks.Root, profile.Intern(thread.Role()))
		nodes := tree.Fold(profile, root, func(i int) stacks.FrameID { return frames[tree.Spans[i].Name] })
		course.AddSpans(&tree, nodes, v.Start)
	}
	flame := chart.Flame{Caption: chart.Caption{Title: "Slices by thread"}, Profile: profile, Course: course}
	flame.Tables = []string{timeByNameTable.Name}
	if v.AnyPS5 {
		flame.Note = "The time for which workers idled is left out."
	}
	return flame
}

func benchPlot(bench *summary.Bench) chart.Plot {
	var numbers []int64
	for _, line := range bench.Lines {
		for i := range int64(line.Presents) {
			numbers = append(numbers, line.Window.FirstPresent+i)
		}
	}
	const note = "Hitches are marked. A bench file has no slices, so their causes need a trace."
	plot := newFramePlot("present", note, numbers, bench.Frames)
	markHitches(&plot, bench.Hitches)
	return plot
}

func chainPlot(frames []int64, pace pacing.Stats) chart.Plot {
	var numbers []int64
	var hitches []int
	for i, time := range frames {
		numbers = append(numbers, int64(i+1))
		if pace.IsHitch(time) {
			hitches = append(hitches, i)
		}
	}
	plot := newFramePlot("frame", "Hitches are marked.", numbers, frames)
	plot.Rules = []chart.Rule{{At: float64(pace.P50), Label: "p50"}}
	markHitches(&plot, hitches)
	return plot
}
