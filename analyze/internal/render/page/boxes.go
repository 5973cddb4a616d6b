package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/render/view"
	"github.com/perfrig/perfrig/internal/units"
)

func (p *page) flame(flame *chart.Flame) *figure {
	f := p.newFigure("flame", flame.Caption)
	layout := view.LayOutFlame(flame, p.limits.frames)
	f.omit(layout.Omitted, "frame", "Not drawn: the narrowest %s, whose weight stays in their callers. perfrig export --to folded has all.")
	if layout.Vanished > 0 {
		f.LeftOut += fmt.Sprintf(" Stacks that only the baseline has have no width here: %s of it.",
			units.Percent(100*float64(layout.Vanished)/float64(layout.Boxes[0].Baseline)))
	}
	names := p.newDictionary()
	frames := make([][6]int64, len(layout.Boxes))
	for i, box := range layout.Boxes {
		frames[i] = [6]int64{names.add(box.Name), int64(box.Depth), box.Start, box.Total, box.Self, box.Baseline}
	}
	f.Data = object{
		"type": p.text(flame.Profile.Type), "unit": p.text(flame.Profile.Unit),
		"differential": flame.Baseline != nil, "texts": names.texts, "frames": frames,
	}
	return f
}

// timeline keeps the longest slices. Times count from the first, since the
// script's numbers cannot hold a time stamp in nanoseconds.
func (p *page) timeline(timeline *chart.Timeline, limit int) *figure {
	f := p.newFigure("timeline", timeline.Caption)
	shown, omitted := first(timeline.Tracks, p.limits.rows/4)
	f.omit(omitted, "more track", "Not drawn: %s.")
	origin, end := int64(math.MaxInt64), int64(math.MinInt64)
	var durations []int64
	for _, track := range shown {
		for _, slice := range track.Slices {
			origin, end = min(origin, slice.Start), max(end, slice.Start+slice.Duration)
			durations = append(durations, slice.Duration)
		}
	}
	keeps, left := longest(durations, limit), len(durations)
	texts, tracks := p.newDictionary(), []object{}
	for _, track := range shown {
		var kept []chart.Slice
		for _, slice := range track.Slices {
			if keeps(slice.Duration) {
				kept = append(kept, slice)
			}
		}
		drawn := [][5]int64{}
		inLanes(kept, func(slice chart.Slice, lane int) {
			drawn = append(drawn, [5]int64{texts.add(slice.Name), int64(lane), slice.Start - origin, max(slice.Duration, 0), texts.add(slice.Detail)})
		})
		left -= len(drawn)
		tracks = append(tracks, object{"group": p.text(track.Group), "name": p.text(track.Name), "slices": drawn})
	}
	f.omit(left, "slice", "Not drawn: %s, the shortest or most deeply nested, so a gap may not be idle time. perfrig export --to perfetto has all.")
	f.Data = object{"texts": texts.texts, "tracks": tracks, "length": max(end-origin, 1)}
	return f
}

// longest returns a filter that lets the limit longest durations pass. Those
// that tie for the last places are picked evenly, not from the start alone.
func longest(durations []int64, limit int) func(int64) bool {
	if len(durations) <= limit {
		return func(int64) bool { return true }
	}
	slices.Sort(durations)
	cut := len(durations) - limit
	least := durations[cut-1]
	tiesFrom, _ := slices.BinarySearch(durations, least)
	tiesTo, _ := slices.BinarySearch(durations, least+1)
	credit := 0
	return func(duration int64) bool {
		if duration != least {
			return duration > least
		}
		if credit += tiesTo - cut; credit < tiesTo-tiesFrom {
			return false
		}
		credit -= tiesTo - tiesFrom
		return true
	}
}

// inLanes gives each slice the highest lane that is free, which puts a nested
// slice below its parent.
func inLanes(all []chart.Slice, place func(slice chart.Slice, lane int)) {
	const mostLanes = 256
	slices.SortStableFunc(all, func(a, b chart.Slice) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	var ends []int64
	for _, slice := range all {
		lane := slices.IndexFunc(ends, func(end int64) bool { return end <= slice.Start })
		if lane < 0 && len(ends) < mostLanes {
			lane, ends = len(ends), append(ends, 0)
		}
		if lane >= 0 {
			ends[lane] = slice.Start + slice.Duration
			place(slice, lane)
		}
	}
}
