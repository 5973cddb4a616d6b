package counts

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

// count is one event of one group, over all the PMUs that counted it.
type count struct {
	event string
	name  perfevent.Name
	group int
	parts []rundir.Counter
}

// Set is the counts of one stretch of time.
type Set []count

// Of combines the counters of each event, and leaves out those that never ran.
func Of(counters []rundir.Counter) (s Set) {
	type key struct {
		event string
		group int
	}
	for _, parts := range lists.GroupBy(counters, func(c rundir.Counter) key { return key{c.Event, c.Group} }) {
		first := parts[0]
		if c := (count{first.Event, perfevent.ParseName(first.Event), first.Group, parts}); c.share() > 0 {
			s = append(s, c)
		}
	}
	return s
}

// best keeps one count for each event: the one that ran longest.
func (s Set) best() Set { return lists.Map(lists.GroupBy(s, eventOf), longest) }

func longest(counts []count) count {
	return slices.MaxFunc(counts, func(a, b count) int { return cmp.Compare(a.share(), b.share()) })
}

func (s Set) named(name perfevent.Name) Set {
	return lists.Filter(s, func(c count) bool { return c.name == name })
}

// plain finds an event of the workload's own, with no PMU or modifier in its name.
func (s Set) plain(event string) (count, bool) {
	own := slices.DeleteFunc(s.named(perfevent.Name{Body: event}), count.system)
	if len(own) == 0 {
		return count{}, false
	}
	return longest(own), true
}

func eventOf(c count) string   { return c.event }
func (c count) userOnly() bool { return c.parts[0].UserOnly }
func (c count) system() bool   { return c.parts[0].System }

// followsCores reports whether the parts take turns as a process moves between
// kinds of core. Each is enabled all the time, and their running times add up.
func (c count) followsCores() bool { return c.parts[0].Core != "" && !c.system() }

// oneKindOfCore reports whether the event was named for one kind of core. The
// time that it did not run is then mostly time elsewhere, and scaling it up
// would invent events.
func (c count) oneKindOfCore() bool { return c.followsCores() && len(c.parts) == 1 }

// share is the part of the time for which the event was counted, from 0 to 1.
func (c count) share() float64 {
	var enabled, running time.Duration
	for _, part := range c.parts {
		running += part.Running
		if c.followsCores() {
			enabled = max(enabled, part.Enabled)
		} else {
			enabled += part.Enabled
		}
	}
	// The kinds of core are switched at slightly different times.
	const handover = 0.999
	share := float64(running) / float64(enabled)
	if enabled <= 0 || share > 1 || c.followsCores() && share >= handover {
		return 1
	}
	return share
}

// estimated reports whether value is scaled up from a part of the time.
func (c count) estimated() bool { return c.share() < 1 && !c.oneKindOfCore() }

// raw is what was counted, in the event's unit.
func (c count) raw() float64 {
	sum := 0.0
	for _, part := range c.parts {
		sum += float64(part.Count) * cmp.Or(part.Scale, 1)
	}
	return sum
}

func (c count) value() float64 {
	if c.estimated() {
		return c.raw() / c.share()
	}
	return c.raw()
}

func (c count) metric() report.Metric {
	metric := eventMetric(c.event).Of(c.value())
	metric.Unit = cmp.Or(c.parts[0].Unit, metric.Unit)
	return metric
}

var scheduleTable = analyzer.Listing("counter_schedule", "Raw counts, and how long each event ran",
	column.Text("event"), column.Text("group"), column.Detail(column.Text("pmu")),
	column.Count("raw_count"), column.Share("running_share"),
).By("event", "group", "pmu").InDetail().Uncut()

// schedule shows what lies behind counts that were scaled or added up.
func (s Set) schedule() report.Table {
	table := scheduleTable.Of()
	for _, c := range s {
		parts := c.parts
		if parts[0].Core == "" { // the units of a shared PMU have no names
			parts = []rundir.Counter{sum(parts)}
		}
		for _, part := range parts {
			row := report.Row{"event": c.event, "group": c.group, "pmu": part.Core}
			if part.Running > 0 {
				row["raw_count"] = part.Count
			}
			if part.Enabled > 0 {
				row["running_share"] = stats.Share(part.Running, part.Enabled)
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func sum(parts []rundir.Counter) (total rundir.Counter) {
	for _, part := range parts {
		total.Count += part.Count
		total.Enabled += part.Enabled
		total.Running += part.Running
	}
	return total
}
