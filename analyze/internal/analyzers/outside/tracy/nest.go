package tracy

import (
	"maps"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/tracy"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stacks"
)

// zone is all that bear one name, with the times that nesting gives.
type zone struct {
	tracy.Zone
	self, inclusive int64
}

// nested is what the threads' trees add to the zones' totals.
type nested struct {
	zones   []zone
	busy    int64
	threads []report.Row
	charts  []report.Chart
	sources []observed.Source
}

// nest works out each zone's self and inclusive time. It takes the spans out of the export.
func nest(export *tracy.Export, draw bool) nested {
	n := nested{zones: make([]zone, len(export.Zones))}
	for i, z := range export.Zones {
		n.zones[i].Zone = z
		if export.Threads == nil {
			n.zones[i].inclusive = z.Time
		}
	}
	profile := stacks.New("zone time", report.Nanoseconds)
	source := observed.Source{Name: "Timeline of zones"}
	var tree spans.Tree
	for _, thread := range slices.Sorted(maps.Keys(export.Threads)) {
		all := slices.Concat(export.Threads[thread]...)
		export.Threads[thread] = nil
		tree.Build(all)
		var busy int64
		covers := map[int32]spans.Cover{} // so that recursion counts once
		for i, span := range tree.Spans {
			cover := covers[span.Name]
			n.zones[span.Name].inclusive += cover.Add(span)
			n.zones[span.Name].self += tree.Self[i]
			covers[span.Name] = cover
			busy += tree.Self[i]
		}
		id := strconv.FormatInt(thread, 10)
		n.busy += busy
		n.threads = append(n.threads, report.Row{"thread": id, "busy": busy, "zones": len(tree.Spans)})
		if !draw {
			continue
		}
		frameOf := func(i int) stacks.FrameID { return profile.Intern(n.zones[tree.Spans[i].Name].Name) }
		tree.Fold(profile, stacks.Root, frameOf)
		zones := make([]observed.Span, len(tree.Spans))
		for i, span := range tree.Spans {
			zones[i] = observed.Span{Name: n.zones[span.Name].Name, Start: span.Start, End: span.End}
		}
		task := observed.Task{Name: "thread " + id}
		source.Tracks = append(source.Tracks, observed.Track{Task: task, Spans: observed.Listed(zones)})
	}
	if draw && export.Threads != nil {
		n.charts = []report.Chart{chart.Flame{Caption: chart.Caption{Title: "Flame graph of zones"}, Profile: profile}}
		n.sources = []observed.Source{source}
	}
	return n
}
