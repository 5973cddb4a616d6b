package overhead

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
)

// Counters gives the model over time, under the names of simpler's own converter. For each
// type of core they are its idle cores, its waiting tasks, and 1 while it has both.
func Counters(linked *swimlane.Linked) []observed.Series {
	m := newModel(linked.Joined())
	sinceOrigin := linked.Clock()
	var all []observed.Series
	add := func(name string, list []intervals.Interval, valueAt func(depth int) int) {
		var readings []observed.Reading
		for stretch, depth := range intervals.Depths(m.window, list) {
			start, end, value := sinceOrigin(stretch.Start), sinceOrigin(stretch.End), float64(valueAt(depth))
			if last := len(readings) - 1; last >= 0 && readings[last].Value == value {
				readings[last].End = end
			} else if start < end {
				readings = append(readings, observed.Reading{Start: start, End: end, Value: value})
			}
		}
		if len(readings) > 0 {
			all = append(all, observed.Series{Name: name, Unit: report.Count, Readings: readings})
		}
	}
	open := func(depth int) int { return depth }
	ready := m.readyTimes()
	w := m.waits(ready)
	for kind, own := range m.present {
		add(kind.String()+"_idle", own.running, func(busy int) int { return max(0, own.cores-busy) })
		add(kind.String()+"_ready", m.waitsFor(kind, ready), open)
		add(kind.String()+"_overhead", w.overhead[kind], open)
	}
	add("all_overhead", w.all, open)
	add("has_overhead", w.has, open)
	return all
}
