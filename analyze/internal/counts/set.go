package counts

import (
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// Event is one event of one group.
type Event struct {
	// Metric is its count, scaled to the whole time.
	Metric report.Metric
	group  int
}

// Events gives each event once, from the group that ran longest.
func (s Set) Events() []Event {
	return lists.Map(s.best(), func(c count) Event { return Event{c.metric(), c.group} })
}

// Count gives this set's count of an event, which may be of another set.
func (s Set) Count(event Event) (float64, bool) {
	for _, c := range s {
		if c.event == event.Metric.Name && c.group == event.group {
			return c.value(), true
		}
	}
	return 0, false
}

// CPUTime is the workload's task-clock, in nanoseconds.
func (s Set) CPUTime() (float64, bool) {
	clock, found := s.plain("task-clock")
	return clock.raw(), found
}
