package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
)

// mostLanes is how many spans of one track are drawn below each other.
const mostLanes = 256

// timeline keeps the longest spans of each track. Times count from the first, since the
// script's numbers cannot hold a time stamp in nanoseconds.
func (p *page) timeline(timeline *chart.Timeline, limit int) *figure {
	f := p.newFigure(chart.TimelineKind, timeline.Caption)
	var all observed.Source
	for i, source := range timeline.Sources {
		for _, track := range source.Tracks {
			all.Tracks = append(all.Tracks, withIDsOf(i, track))
		}
		all.Counters = append(all.Counters, source.Counters...)
		all.Omitted += source.Omitted
	}
	all.Tracks = drawn(f, byThread(all.Tracks), 4*p.limits.items, "track")
	all = all.Longest(limit)

	extent := timeline.Extent()
	texts := p.newDictionary()
	tracks := []object{}
	places := map[int][2]int{} // by id: the track, and the slice within it
	for _, track := range all.Tracks {
		var lanes observed.Lanes
		listed, critical := [][5]int64{}, []int{}
		last := extent.Start
		for _, span := range track.Spans.InOrder() {
			lane := int64(lanes.Apart(span))
			if lane >= mostLanes {
				all.Omitted++
				continue
			}
			if span.ID != 0 {
				places[span.ID] = [2]int{len(tracks), len(listed)}
			}
			if span.Critical {
				critical = append(critical, len(listed))
			}
			start := span.Start - last // which takes fewer digits
			last = span.Start
			listed = append(listed, [5]int64{texts.add(span.Name), lane, start, span.Duration(), texts.add(span.Detail)})
		}
		task := track.Task
		if task.Kind == observed.Sampled || task.TID != 0 && strings.HasSuffix(task.Name, fmt.Sprint(" ", task.TID)) {
			task.Process = "" // the id tells the thread, and a label has little room
		}
		tracks = append(tracks, object{
			"group": p.text(task.Process), "name": p.text(task.Name), "slices": listed, "critical": critical,
		})
	}
	f.omit(all.Omitted, "slice", "Not drawn: %s, the shortest of each track or the most deeply nested, "+
		"so a gap may not be idle time. perfrig export --to perfetto has all.")
	f.Data = object{
		"texts": texts.texts, "tracks": tracks, "counters": p.counters(all.Counters, extent.Start, f),
		"length": max(extent.End-extent.Start, 1), "arrows": arrows(timeline.Sources, places, limit),
		"narrows": p.narrows(timeline, extent.Start),
	}
	return f
}

// narrows has the flame graphs that follow a timeline, each with what its course reads at the origin.
func (p *page) narrows(timeline *chart.Timeline, origin int64) []object {
	all := []object{}
	for _, narrowed := range timeline.Narrows {
		for _, shown := range p.charts {
			if shown.flame != nil && shown.flame.Course == narrowed.Course {
				own := origin - narrowed.Shift
				all = append(all, object{"id": shown.id, "title": p.text(shown.title), "origin": own})
			}
		}
	}
	return all
}

// sharedID keeps the ids of a timeline's sources apart.
func sharedID(source, id int) int { return source<<32 + id }

func withIDsOf(source int, track observed.Track) observed.Track {
	spans := track.Spans
	track.Spans = func(touching observed.Window, visit func(observed.Span)) {
		spans(touching, func(span observed.Span) {
			if span.ID != 0 {
				span.ID = sharedID(source, span.ID)
			}
			visit(span)
		})
	}
	return track
}

// arrows has the places of both ends of the flows between slices that are drawn.
func arrows(sources []observed.Source, places map[int][2]int, limit int) [][2][2]int {
	all := [][2][2]int{}
	for i, source := range sources {
		if source.Flows == nil {
			continue
		}
		for flow := range source.Flows {
			from, hasFrom := places[sharedID(i, flow.From)]
			to, hasTo := places[sharedID(i, flow.To)]
			if hasFrom && hasTo && len(all) < limit {
				all = append(all, [2][2]int{from, to})
			}
		}
	}
	return all
}

// byThread puts together the tracks that several sources have of one thread, after those that are no thread's.
func byThread(tracks []observed.Track) []observed.Track {
	first := map[[2]int]int{}
	shared := false
	for i, track := range tracks {
		id := [2]int{track.Task.PID, track.Task.TID}
		if track.Task.TID != 0 {
			shared = shared || first[id] != 0
			first[id] = cmp.Or(first[id], i+1)
		}
	}
	if shared {
		slices.SortStableFunc(tracks, func(a, b observed.Track) int {
			return first[[2]int{a.Task.PID, a.Task.TID}] - first[[2]int{b.Task.PID, b.Task.TID}]
		})
	}
	return tracks
}

func (p *page) counters(all []observed.Series, origin int64, f *figure) []object {
	shown := drawn(f, all, p.limits.items, "counter")
	counters := []object{}
	thinned := 0
	for _, series := range shown {
		values := lists.Map(series.Readings, func(r observed.Reading) float64 { return r.Value })
		readings := [][3]any{}
		for _, i := range extremes(values, max(p.limits.points/max(len(shown), 4), 4)) {
			r := series.Readings[i]
			readings = append(readings, [3]any{r.Start - origin, r.End - r.Start, number(r.Value)})
		}
		thinned += len(values) - len(readings)
		counters = append(counters,
			object{"name": p.text(series.Name), "unit": p.text(series.Unit), "readings": readings})
	}
	f.omit(thinned, "reading", "Not drawn: %s; the lowest and highest of each stretch are.")
	return counters
}
