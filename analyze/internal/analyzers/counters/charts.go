package counters

import (
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/counts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// draw gives a plot for each quantity, as their scales have nothing in common, and all series for the timeline.
func (c course) draw(result *analyzer.Result) {
	source := observed.Source{Name: "Counters"}
	if first := c.moments[0]; first.Monotonic != 0 {
		source.Base = observed.Monotonic
		source.Origin = int64(first.Monotonic - first.Time)
	}
	c.quantities(func(title, unit string, spark bool, all ...observed.Series) {
		plot := chart.Plot{
			Caption: chart.Caption{Title: title}, Spark: spark,
			X: chart.Axis{Label: "time", Unit: report.Nanoseconds}, Y: chart.Axis{Label: title, Unit: unit},
		}
		for _, series := range all {
			if len(series.Readings) == 0 {
				continue
			}
			plot.Series = append(plot.Series, lineOf(series))
			name := title
			if len(all) > 1 {
				name += ": " + series.Name
			}
			series.Name, series.Unit = name, unit
			source.Counters = append(source.Counters, series)
		}
		if len(plot.Series) > 0 {
			result.Draw(plot)
		}
	})
	result.Observed = []observed.Source{source}
}

func lineOf(series observed.Series) chart.Series {
	line := chart.Series{Name: series.Name}
	for _, reading := range series.Readings {
		line.X = append(line.X, float64(reading.End))
		line.Y = append(line.Y, reading.Value)
	}
	return line
}

// quantities calls add for each set of series that share a scale.
func (c course) quantities(add func(title, unit string, spark bool, series ...observed.Series)) {
	add("CPUs used", "CPUs", true, c.cpus())
	add("Memory", report.Bytes, true, c.level("memory", func(t *rundir.Tree) float64 { return float64(t.RSS) }))
	add("Tasks", report.Count, true,
		c.level("threads", func(t *rundir.Tree) float64 { return float64(t.Threads) }),
		c.level("processes", func(t *rundir.Tree) float64 { return float64(t.Processes) }))
	add("I/O per second", report.Bytes, true,
		c.transfer("read", func(io *rundir.IO) int64 { return io.Read }),
		c.transfer("written", func(io *rundir.IO) int64 { return io.Written }))
	add("Storage I/O per second", report.Bytes, true,
		c.transfer("from storage", func(io *rundir.IO) int64 { return io.StorageRead }),
		c.transfer("to storage", func(io *rundir.IO) int64 { return io.StorageWritten }))

	steps := c.steps()
	totals := counts.Of(c.moments[len(c.moments)-1].Counters)
	rates, _ := totals.Rates()
	for _, rate := range rates {
		add(rate.Name, rate.Unit, !rate.Detail, seriesOf(rate.Name, steps, func(s step) (float64, bool) {
			rates, _ := s.counts.Rates()
			metric, found := lists.Find(rates, func(m report.Metric) bool { return m.Name == rate.Name })
			return metric.Value, found
		}))
	}
	const mostSparklines = 4
	shown := 0
	for _, total := range totals.Events() {
		if m := total.Metric; m.Unit != report.Nanoseconds && m.Value > 0 {
			shown++
			add(m.Name+" per second", m.Unit, shown <= mostSparklines, seriesOf(m.Name, steps, perSecond(total)))
		}
	}
}

// step is what was counted between two moments.
type step struct {
	end, length time.Duration
	counts      counts.Set
}

// steps leaves out a last one that is much shorter than the rest: a rate over
// the exit alone would dwarf the chart.
func (c course) steps() []step {
	var steps []step
	var before rundir.Moment
	for _, now := range c.moments {
		counters := slices.Clone(now.Counters)
		if before.Time > 0 && len(before.Counters) != len(counters) {
			counters = nil
		}
		for i, earlier := range lists.First(before.Counters, len(counters)) {
			counters[i].Count -= min(earlier.Count, counters[i].Count)
			counters[i].Enabled -= earlier.Enabled
			counters[i].Running -= earlier.Running
		}
		if c.longEnough(now.Time - before.Time) {
			steps = append(steps, step{now.Time, now.Time - before.Time, counts.Of(counters)})
			before = now
		}
	}
	return steps
}

func (c course) longEnough(length time.Duration) bool {
	return length > c.moments[len(c.moments)-1].Time/time.Duration(4*len(c.moments)) && length > 0
}

func seriesOf(name string, steps []step, value func(step) (float64, bool)) observed.Series {
	series := observed.Series{Name: name}
	for _, s := range steps {
		if y, known := value(s); known {
			series.Readings = append(series.Readings, reading(s.end-s.length, s.end, y))
		}
	}
	return series
}

func perSecond(event counts.Event) func(step) (float64, bool) {
	return func(s step) (float64, bool) {
		count, found := s.counts.Count(event)
		return count / s.length.Seconds(), found
	}
}

// cpus prefers task-clock, as /proc knows CPU time only to 10 ms.
func (c course) cpus() observed.Series {
	if _, counted := counts.Of(c.moments[0].Counters).CPUTime(); !counted {
		return c.growth("CPUs used", func(t *rundir.Tree) (float64, bool) { return t.CPU.Seconds(), true })
	}
	return seriesOf("CPUs used", c.steps(), func(s step) (float64, bool) {
		clock, found := s.counts.CPUTime()
		return clock / float64(s.length), found
	})
}

// level gives no points when they would all be 0.
func (c course) level(name string, value func(*rundir.Tree) float64) observed.Series {
	series := observed.Series{Name: name}
	var since time.Duration
	for _, moment := range c.moments {
		if moment.Tree != nil {
			series.Readings = append(series.Readings, reading(since, moment.Time, value(moment.Tree)))
		}
		since = moment.Time
	}
	return unlessZero(series)
}

func (c course) transfer(name string, total func(*rundir.IO) int64) observed.Series {
	return unlessZero(c.growth(name, func(t *rundir.Tree) (float64, bool) {
		if t.IO == nil {
			return 0, false
		}
		return float64(total(t.IO)), true
	}))
}

// growth is the increase of a total in a second. A total dips for a moment
// while a process is handed to its parent, which is no negative rate.
func (c course) growth(name string, total func(*rundir.Tree) (float64, bool)) observed.Series {
	series := observed.Series{Name: name}
	var since time.Duration
	reached := 0.0
	for _, moment := range c.moments {
		if moment.Tree == nil || !c.longEnough(moment.Time-since) {
			continue
		}
		if now, known := total(moment.Tree); known {
			rate := max(0, now-reached) / (moment.Time - since).Seconds()
			series.Readings = append(series.Readings, reading(since, moment.Time, rate))
			since, reached = moment.Time, max(reached, now)
		}
	}
	return series
}

func reading(from, to time.Duration, value float64) observed.Reading {
	return observed.Reading{Start: int64(from), End: int64(to), Value: value}
}

func unlessZero(series observed.Series) observed.Series {
	if slices.ContainsFunc(series.Readings, func(r observed.Reading) bool { return r.Value != 0 }) {
		return series
	}
	return observed.Series{}
}
