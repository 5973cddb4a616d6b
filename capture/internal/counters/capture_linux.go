package counters

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/perfrig/perfrig/capture/internal/monitor"
	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
)

type capture struct {
	options
	folder   string
	target   probe.Target
	counting *perfevent.Counting
	monitor  *monitor.Monitor

	started, halted time.Time
}

func newCapture(o options) (probe.Capture, error) {
	host := perfevent.Local()
	for _, name := range slices.Concat(o.groups...) {
		if err := host.CheckName(name); err != nil {
			return nil, err
		}
	}
	return &capture{options: o}, nil
}

func (c *capture) Check(*probe.Execution) error {
	_, err := perfevent.Local().Plan(c.groups)
	return err
}

func (c *capture) Prepare(_ context.Context, e *probe.Execution) error {
	c.folder = e.Folder
	return nil
}

func (c *capture) Attach(target probe.Target) error {
	groups := c.groups
	if groups == nil {
		groups = defaultGroups(target.PID == 0)
	}
	host := perfevent.Local()
	plan, err := host.Plan(groups)
	if err != nil {
		return err
	}
	c.target, c.counting = target, host.Count(plan, perfevent.Target(target))
	c.started = time.Now()
	if c.interval > 0 {
		c.monitor, err = monitor.Start(c.folder, target, c.interval, func() []rundir.Counter {
			counters, _ := read(c.counting) // Collect reports what cannot be read
			return counters
		})
	}
	return err
}

func (c *capture) Halt() {
	if c.counting != nil {
		c.counting.Stop()
		c.halted = time.Now()
	}
	if c.monitor != nil {
		c.monitor.Stop()
	}
}

func (c *capture) Collect(_ context.Context, captured *rundir.Captured) error {
	if c.counting == nil {
		return nil
	}
	counters, unreadable := read(c.counting)
	counters, idle := settle(counters, c.target)
	captured.Counters = append(captured.Counters, counters...)
	if c.target.Running {
		captured.CountedFor = c.halted.Sub(c.started)
	}
	captured.Unavailable = perfevent.AddRefusals(captured.Unavailable,
		slices.Concat(c.counting.Refused, unreadable, idle)...)
	if at := slices.IndexFunc(c.counting.Counters, func(c *perfevent.Counter) bool { return c.Overflowed }); at >= 0 {
		captured.Notes = append(captured.Notes, rundir.Note{
			Code: "group_split", Warning: true,
			Message: fmt.Sprintf("A group of events does not fit the PMU, so it was split before %s.",
				c.counting.Counters[at].Name),
			Next: "make smaller groups, each with the events that you want to relate",
		})
	}
	if c.monitor != nil {
		return c.monitor.Wait()
	}
	return nil
}

func (c *capture) Close() {
	if c.monitor != nil {
		_ = c.monitor.Wait() // Collect has reported it
	}
	if c.counting != nil {
		c.counting.Close()
	}
}

func read(counting *perfevent.Counting) (counters []rundir.Counter, unreadable []*perfevent.Refusal) {
	for _, counter := range counting.Counters {
		reading, err := counter.Read()
		if err != nil {
			unreadable = append(unreadable, &perfevent.Refusal{
				Event: counter.Name, State: perfevent.NotCounted, Reason: err.Error(),
			})
			continue
		}
		counters = append(counters, rundir.Counter{
			Event: counter.Name, Count: reading.Count, Enabled: reading.Enabled, Running: reading.Running,
			Group: counter.Group, Core: counter.Core, Scale: counter.Scale, Unit: counter.Unit,
			UserOnly: counter.UserOnly, System: counter.System,
		})
	}
	return counters, unreadable
}

// settle takes out the events that never ran. One that ran on just some kinds
// of core stays, and so does the true 0 of a running process that only slept.
func settle(counters []rundir.Counter, target probe.Target) (kept []rundir.Counter, idle []*perfevent.Refusal) {
	for _, counter := range counters {
		ran := slices.ContainsFunc(counters, func(other rundir.Counter) bool {
			return other.Event == counter.Event && other.Group == counter.Group && other.Running > 0
		})
		if ran || counter.Enabled == 0 && target.Running && !counter.System {
			kept = append(kept, counter)
			continue
		}
		refusal := &perfevent.Refusal{Event: counter.Event, State: perfevent.NotCounted}
		switch {
		case counter.Enabled == 0:
			refusal.Reason = "it never started: the exec failed, or gave the program more rights than perfrig has"
		case counter.Core != "" && perfevent.ParseName(counter.Event).PMU != "":
			refusal.Reason = "the workload never ran on a core of " + counter.Core + ", or no counter was free there"
			refusal.Remedy = "pin the workload to those cores"
		default:
			refusal.Reason = "its group never got the PMU's counters"
			refusal.Remedy = "name fewer events, make smaller groups, run for longer, or free a counter with: " +
				"sudo sysctl kernel.nmi_watchdog=0"
		}
		idle = append(idle, refusal)
	}
	return kept, idle
}
