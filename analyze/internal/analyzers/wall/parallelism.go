package wall

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

const (
	// A window is cut into at most so many slots, none shorter than shortestSlot nanoseconds.
	mostSlots, shortestSlot = 4000, 500e3
	// serialLoad is the most that works at once in a serial phase. Handing over overlaps a little.
	serialLoad = 1.5
	// A serial phase is listed from this share of the window on, in percent.
	leastPhase = 2
)

// concurrency is how much went on at once, in equal slots of a window.
type concurrency struct {
	observed.Window
	width int64
	slots []slot
}

// slot sums the time of all threads.
type slot struct {
	running, runnable int64
	// occupied is the time in which a process with one thread, or the critical path, slept
	// or waited for files or a device. That needs no CPU, but it is a job in progress.
	occupied int64
	// chief did most of the work, if any process did more than half, and lead is by how much.
	chief *observed.Process
	lead  int64
}

// vote finds a majority in one pass, by Boyer and Moore's algorithm with weights.
func (s *slot) vote(p *observed.Process, time int64) {
	switch {
	case s.chief == p:
		s.lead += time
	case s.lead >= time:
		s.lead -= time
	default:
		s.chief, s.lead = p, time-s.lead
	}
}

func (in *input) concurrency(stretch selected) *concurrency {
	window := stretch.Window
	c := &concurrency{Window: window, width: max(window.Duration()/mostSlots+1, shortestSlot)}
	c.slots = make([]slot, (window.Duration()+c.width-1)/c.width)
	isLone := func(p *observed.Process) bool { return len(p.Lives) == 1 && len(p.Children) == 0 }
	for _, life := range in.Lives {
		life.Stretches(window, func(s observed.Stretch) {
			if s.State != observed.Blocked || isLone(life.Process) && isOwnWait(s) {
				c.add(s)
			}
		})
	}
	// Among several threads many sleep idly, and only the path tells which sleep is a job.
	if stretch.last != nil {
		in.wakers.Path(stretch.last, window, func(step observed.Step) {
			if !isLone(step.Life.Process) && isOwnWait(step.Stretch) {
				c.add(step.Stretch)
			}
		})
	}
	return c
}

// isOwnWait is true of a wait that is for no other thread.
func isOwnWait(s observed.Stretch) bool {
	ownWaits := []string{rundir.WaitSleep, rundir.WaitFile, rundir.WaitDevice, rundir.WaitPageFault}
	return s.State == observed.Blocked && slices.Contains(ownWaits, s.Wait().Kind)
}

func (c *concurrency) add(s observed.Stretch) {
	for i := int((s.Start - c.Start) / c.width); i < len(c.slots) && c.span(i, i+1).Start < s.End; i++ {
		time, slot := s.Intersect(c.span(i, i+1)).Duration(), &c.slots[i]
		slot.vote(s.Life.Process, time)
		switch s.State {
		case observed.Running:
			slot.running += time
		case observed.Runnable:
			slot.runnable += time
		case observed.Blocked:
			slot.occupied += time
		}
	}
}

// span is the time of the slots from one index up to another.
func (c *concurrency) span(from, to int) observed.Window {
	return c.Intersect(observed.Window{Start: c.Start + int64(from)*c.width, End: c.Start + int64(to)*c.width})
}

// load is the mean number of threads over some slots.
type load struct {
	observed.Window
	running, runnable, working float64
}

func (c *concurrency) load(from, to int) load {
	l := load{Window: c.span(from, to)}
	length := float64(l.Duration())
	for _, s := range c.slots[from:to] {
		l.running += float64(s.running) / length
		l.runnable += float64(s.runnable) / length
		l.working += float64(s.running+s.runnable+s.occupied) / length
	}
	return l
}

// loads cuts the window into at most so many equal parts.
func (c *concurrency) loads(parts int) []load {
	var loads []load
	for from, step := 0, (len(c.slots)+parts-1)/parts; from < len(c.slots); from += step {
		loads = append(loads, c.load(from, min(from+step, len(c.slots))))
	}
	return loads
}

// serialPhases gives the first slot and the end of each, the longest first.
func (c *concurrency) serialPhases() (phases [][2]int) {
	// A phase goes on through a burst this short, such as a shell's pipeline between two long steps.
	burst := len(c.slots) / 200
	for i := range c.slots {
		last := len(phases) - 1
		switch {
		case c.load(i, i+1).working > serialLoad:
		case last >= 0 && i-phases[last][1] <= min(burst, (phases[last][1]-phases[last][0])/10):
			phases[last][1] = i + 1
		default:
			phases = append(phases, [2]int{i, i + 1})
		}
	}
	phases = slices.DeleteFunc(phases, func(p [2]int) bool { return 100*(p[1]-p[0]) < leastPhase*len(c.slots) })
	slices.SortStableFunc(phases, func(a, b [2]int) int { return cmp.Compare(b[1]-b[0], a[1]-a[0]) })
	return phases
}

// phaseRow counts times from origin.
func (c *concurrency) phaseRow(from, to int, origin int64) report.Row {
	span := c.span(from, to)
	row := report.Row{
		"start": span.Start - origin, "time": span.Duration(), "share": stats.Share(span.Duration(), c.Duration()),
	}
	slots := map[*observed.Process]int{}
	for _, s := range c.slots[from:to] {
		if s.chief != nil {
			slots[s.chief]++
		}
	}
	if len(slots) > 0 {
		chief := slices.MaxFunc(slices.Collect(maps.Keys(slots)), func(a, b *observed.Process) int {
			return cmp.Or(cmp.Compare(slots[a], slots[b]), cmp.Compare(b.Start, a.Start), b.PID-a.PID)
		})
		row["process"], row["process_share"] = chief.LastProgram().Brief(), stats.Share(slots[chief], to-from)
	}
	return row
}

// describe adds the parallelism over time and the serial phases to a result.
func (c *concurrency) describe(result *analyzer.Result, origin int64) {
	const rows, points = 20, 200
	table := parallelismTable.Of()
	for _, l := range c.loads(rows) {
		table.Rows = append(table.Rows, report.Row{
			"start": l.Start - origin, "time": l.Duration(),
			"running": l.running, "runnable": l.runnable, "working": l.working,
		})
	}
	serial := serialTable.Of()
	var serialSum int64
	for _, phase := range c.serialPhases() {
		serial.Rows = append(serial.Rows, c.phaseRow(phase[0], phase[1], origin))
		serialSum += c.span(phase[0], phase[1]).Duration()
	}
	// A workload that is serial throughout has no phases to tell apart.
	const throughout = 95
	serial.Detail = stats.Share(serialSum, c.Duration()) >= throughout
	result.Show(serial, table)

	working, running := chart.Series{Name: "working"}, chart.Series{Name: "running"}
	for _, l := range c.loads(points) {
		working.X = append(working.X, float64(l.End-origin))
		working.Y = append(working.Y, l.working)
		running.Y = append(running.Y, l.running)
	}
	running.X = working.X
	result.Draw(chart.Plot{
		Caption: chart.Caption{
			Title: "Parallelism",
			Note:  "Working threads run or wait for a CPU, or are a process that sleeps or waits for a file.",
		},
		X: chart.Axis{Label: "time", Unit: report.Nanoseconds}, Y: chart.Axis{Label: "threads", Unit: "x"},
		Series: []chart.Series{working, running}, Spark: !serial.Detail,
	})
	result.Measure(parallelism, c.load(0, len(c.slots)).working)
	result.Measure(serialTime, float64(serialSum))
}

// counters are for the timeline, with times from origin.
func (c *concurrency) counters(origin int64) []observed.Series {
	running := observed.Series{Name: "running threads", Unit: "x"}
	runnable := observed.Series{Name: "runnable threads", Unit: "x"}
	for _, l := range c.loads(mostSlots / 4) {
		reading := observed.Reading{Start: l.Start - origin, End: l.End - origin, Value: l.running}
		running.Readings = append(running.Readings, reading)
		reading.Value = l.runnable
		runnable.Readings = append(runnable.Readings, reading)
	}
	return []observed.Series{running, runnable}
}
