package perfevent

import (
	"errors"
	"slices"
	"time"

	perf "github.com/hodgesds/perf-utils"
	"golang.org/x/sys/unix"
)

// Counter is one event that is being counted, on all its threads or CPUs.
type Counter struct {
	Event
	// Group is the number of its group. Where a group was too large for the
	// PMU, the rest of it has a number of its own, and Overflowed is true.
	Group      int
	Overflowed bool
	// UserOnly is true when the kernel was asked for and had to be left out.
	UserOnly bool
	// System is true when it counts all that runs, not the target's processes.
	System bool

	asked     int // the number of the group in the plan
	leads     bool
	profilers []perf.Profiler
}

// Reading is a count so far. Running is less than Enabled when the event had
// to share a counter, or the task was on another kind of core.
type Reading struct {
	Count            uint64
	Enabled, Running time.Duration
}

// Read may be called at any time, also after the process has ended.
func (c *Counter) Read() (Reading, error) {
	var sum Reading
	for _, profiler := range c.profilers {
		var value perf.ProfileValue
		if err := profiler.Profile(&value); err != nil {
			return Reading{}, err
		}
		sum.Count += value.Value
		sum.Enabled += time.Duration(value.TimeEnabled)
		sum.Running += time.Duration(value.TimeRunning)
	}
	return sum, nil
}

// Counting is an opened plan.
type Counting struct {
	Counters []*Counter
	Refused  []*Refusal
}

// Count opens a plan on a target. Counters of a held process start at its
// exec, and all others before Count returns.
func (h *Host) Count(plan Plan, target Target) *Counting {
	counting := &Counting{Refused: slices.Clone(plan.Refused)}
	var failures []failure
	threads, numbers := h.Threads(target), 0
	for _, group := range plan.Groups {
		numbers = max(numbers, group.Number)
	}
	for _, group := range plan.Groups {
		opener := groupOpener{target: target}
		if group.Events[0].Shared {
			opener.target = Target{}
		}
		opener.places = h.places(group.Events[0], opener.target, threads)
		for _, event := range group.Events {
			counter, err := opener.add(event)
			if err != nil {
				failures = append(failures, failure{event, group.Number, h.Explain(event, opener.target, err)})
				continue
			}
			counter.asked = group.Number
			counter.Group, counter.Overflowed = group.Number+opener.overflows*numbers, opener.overflows > 0
			counting.Counters = append(counting.Counters, counter)
		}
	}
	counting.refuse(failures)
	for _, counter := range counting.Counters {
		if counter.leads && (counter.System || target.Running) {
			counter.each(perf.Profiler.Start)
		}
	}
	return counting
}

type failure struct {
	event   Event
	group   int
	refusal *Refusal
}

// refuse keeps a part from passing for the whole. When just some kinds of core
// count an event, each kind gets a name of its own, such as cpu_core/LLC-loads/.
func (c *Counting) refuse(failures []failure) {
	for _, failed := range failures {
		c.Refused = append(c.Refused, failed.refusal)
		name := ParseName(failed.event.Name)
		on := func(core string) string { return Name{core, name.Body, name.Modifiers}.String() }
		for _, counter := range c.Counters {
			if failed.event.Core != "" && name.PMU == "" && counter.Name == failed.event.Name && counter.asked == failed.group {
				counter.Name, failed.refusal.Event = on(counter.Core), on(failed.event.Core)
			}
		}
	}
}

// Stop freezes the counts.
func (c *Counting) Stop() {
	for _, counter := range c.Counters {
		if counter.leads {
			counter.each(perf.Profiler.Stop)
		}
	}
}

// Close releases the counters.
func (c *Counting) Close() {
	for _, counter := range c.Counters {
		counter.close()
	}
}

// each drops errors: a counter that did not start reads as never enabled.
func (c *Counter) each(step func(perf.Profiler) error) {
	for _, profiler := range c.profilers {
		_ = step(profiler)
	}
}

func (c *Counter) close() {
	c.each(perf.Profiler.Close)
	c.profilers = nil
}

// place is where one descriptor counts.
type place struct{ thread, cpu int }

func (h *Host) places(event Event, target Target, threads []int) []place {
	var places []place
	if target.PID != 0 {
		for _, thread := range threads {
			places = append(places, place{thread, Any})
		}
		return places
	}
	for _, cpu := range h.CPUsOf(event) {
		places = append(places, place{Any, cpu})
	}
	return places
}

// CPUsOf lists the online CPUs on which the event can run.
func (h *Host) CPUsOf(event Event) []int {
	return slices.DeleteFunc(h.OnlineCPUs(), func(cpu int) bool {
		return event.CPUs != nil && !slices.Contains(event.CPUs, cpu)
	})
}

// groupOpener opens the events of one group, each in every place.
type groupOpener struct {
	target    Target
	places    []place
	leaders   map[place]Descriptor // nil until an event has opened
	overflows int
}

// add lets an event that does not fit beside the others lead a further group.
func (g *groupOpener) add(event Event) (*Counter, error) {
	counter, opened, err := g.open(event, g.leaders)
	if g.leaders != nil && (errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSPC)) {
		if counter, opened, err = g.open(event, nil); err == nil {
			g.overflows++
		}
	}
	if err == nil && counter.leads {
		g.leaders = opened
	}
	return counter, err
}

func (g *groupOpener) open(event Event, leaders map[place]Descriptor) (*Counter, map[place]Descriptor, error) {
	counter := &Counter{Event: event, System: g.target.PID == 0, leads: leaders == nil}
	attr := event.Attr()
	attr.Read_format = readFormat
	attr.Bits |= g.target.StartBits()
	if !counter.leads {
		attr.Bits &^= unix.PerfBitDisabled | unix.PerfBitEnableOnExec
	}
	opened := map[place]Descriptor{}
	for _, at := range g.places {
		leader, led := leaders[at]
		if counter.leads {
			leader = NoLeader
		} else if !led {
			continue
		}
		descriptor, err := event.Open(&attr, at.thread, at.cpu, leader)
		if errors.Is(err, unix.ESRCH) { // the thread has just ended
			continue
		} else if err != nil {
			counter.close()
			return nil, nil, err
		}
		opened[at], counter.profilers = descriptor, append(counter.profilers, descriptor)
	}
	if len(opened) == 0 {
		return nil, nil, unix.ESRCH
	}
	// The clocks run through kernel mode whatever the attr says.
	counter.UserOnly = event.Narrowed(&attr) && !event.IsClock() && event.Type != unix.PERF_TYPE_TRACEPOINT
	return counter, opened, nil
}
