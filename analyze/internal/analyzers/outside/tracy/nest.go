package tracy

import (
	"maps"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/tracy"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stacks"
)

// zone is all that bear one name, with the times that nesting gives.
type zone struct {
	tracy.Zone
	self, inclusive int64
	// cover is the union of its spans on the last thread that had one, in which recursion counts once.
	cover  spans.Cover
	thread int64
}

// nest works out the self and inclusive times, and adds the threads to the result. It empties the export of its spans.
func nest(export *tracy.Export, zones []zone, result *analyzer.Result, draw bool) (total int64) {
	threads := threadTable.Of()
	profile := stacks.New("zone time", report.Nanoseconds)
	source := observed.Source{Name: "Timeline of zones"}
	var tree spans.Tree
	for _, thread := range slices.Sorted(maps.Keys(export.Threads)) {
		all := slices.Concat(export.Threads[thread]...)
		export.Threads[thread] = nil
		tree.Build(all)
		var busy int64
		for i, span := range tree.Spans {
			z := &zones[span.Name]
			if z.thread != thread {
				z.cover, z.thread = spans.Cover{}, thread
			}
			z.inclusive += z.cover.Add(span)
			z.self += tree.Self[i]
			busy += tree.Self[i]
		}
		id := strconv.FormatInt(thread, 10)
		total += busy
		threads.Rows = append(threads.Rows, report.Row{"thread": id, "busy": busy, "zones": len(tree.Spans)})
		if !draw {
			continue
		}
		frameOf := func(i int) stacks.FrameID { return profile.Intern(zones[tree.Spans[i].Name].Name) }
		tree.Fold(profile, stacks.Root, frameOf)
		listed := lists.Map(tree.Spans, func(span spans.Span) observed.Span {
			return observed.Span{Name: zones[span.Name].Name, Start: span.Start, End: span.End}
		})
		task := observed.Task{Name: "thread " + id}
		source.Tracks = append(source.Tracks, observed.Track{Task: task, Spans: observed.Listed(listed)})
	}
	result.Measure(busyTime, float64(total))
	result.Show(threads)
	if draw {
		result.Draw(chart.Flame{Caption: chart.Caption{Title: "Flame graph of zones"}, Profile: profile})
		result.Observed = []observed.Source{source}
	}
	return total
}
