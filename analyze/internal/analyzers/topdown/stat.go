package topdown

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/counts"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/read/perfstat"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
)

// total is an event over all intervals and CPUs. Its Running is the mean of theirs.
type total struct {
	perfstat.Row
	counted int
}

// totalsOf keeps apart the occurrences of one name, which belong to different groups.
// perf's own summary, which is not rounded at each interval, replaces the intervals.
func totalsOf(rows []perfstat.Row) []total {
	type identity struct {
		event      string
		occurrence int
	}
	summarized := slices.ContainsFunc(rows, func(row perfstat.Row) bool { return row.Time == perfstat.Summary })
	var totals []total
	places, seen, now := map[identity]int{}, map[[2]string]int{}, ""
	for _, row := range rows {
		if summarized && row.Time != perfstat.Summary {
			continue
		}
		if row.Time != now {
			now = row.Time
			clear(seen)
		}
		place := [2]string{row.CPU, row.Event}
		seen[place]++
		id := identity{row.Event, seen[place]}
		if _, known := places[id]; !known {
			places[id] = len(totals)
			totals = append(totals, total{
				Row: perfstat.Row{Event: row.Event, Unit: row.Unit, State: row.State},
			})
		}
		if t := &totals[places[id]]; row.State == "" {
			t.counted++
			t.State = ""
			t.Value += row.Value
			t.Running += (row.Running - t.Running) / float64(t.counted)
		}
	}
	return totals
}

// elapsed is in seconds, or 0.
func elapsed(stat *perfstat.Report) float64 {
	last := 0.0
	for _, row := range stat.Rows {
		end, _ := strconv.ParseFloat(row.Time, 64)
		last = max(last, end)
	}
	return cmp.Or(stat.Seconds["elapsed"], last)
}

// measure gives a row's value in the report's units.
func measure(row perfstat.Row) (value float64, unit string) {
	if row.Unit == "msec" {
		return math.Round(row.Value * 1e6), report.Nanoseconds
	}
	return row.Value, cmp.Or(row.Unit, report.Count)
}

// recordOf gives perf's counts the form of perfrig's own, so that both give the same metrics and rates.
// It also gives the running share of the event that ran least.
func recordOf(stat *perfstat.Report, totals []total) (*rundir.Execution, float64) {
	record := &rundir.Execution{Times: &rundir.Times{Wall: time.Duration(elapsed(stat) * 1e9)}}
	least, allUser, userOnly := 100.0, allInUserMode(totals), false
	lacking := map[string]bool{}
	for i, t := range totals {
		name := perfevent.ParseName(t.Event)
		alwaysZero := name.Modifiers == "u" && (name.Body == "context-switches" || name.Body == "cpu-migrations")
		if allUser && name.PMU == "" {
			name.Modifiers, userOnly = "", true
		}
		event := name.String()
		lack := func(state report.State, reason string) {
			if !lacking[event] {
				lacking[event] = true
				missing := rundir.Unavailable{Name: event, State: string(state), Reason: reason}
				record.Unavailable = append(record.Unavailable, missing)
			}
		}
		switch value, unit := measure(t.Row); {
		case t.State == perfstat.NotSupported:
			lack(report.Unsupported, "perf says that it is not supported")
		case t.State != "":
			lack(report.NotCounted, "perf says that it was not counted")
		case alwaysZero:
			lack(report.Denied, "in user mode it always reads 0")
		default:
			// The value may have a fraction, so it goes into the scale.
			counter := rundir.Counter{
				Event: event, Count: 1, Scale: value, Unit: unit, Group: i + 1,
				UserOnly: userOnly && unit != report.Nanoseconds,
			}
			if value == 0 {
				counter.Count = 0
			}
			record.Counters = append(record.Counters, counter)
			least = min(least, t.Running)
		}
	}
	return record, least
}

func statResult(stat *perfstat.Report, totals []total) analyzer.Result {
	record, least := recordOf(stat, totals)
	result := counts.Describe(record)
	result.Facts.Usage.Imported, result.Facts.Asked = true, true
	result.Metrics = append(takeTimes(stat, result.Facts.Usage), result.Metrics...)
	if stat.Command != "" {
		result.Title = "perf stat of " + stat.Command
	}
	if stat.Runs > 1 {
		result.Title += fmt.Sprintf(", mean of %d runs", stat.Runs)
	}
	result.Kind = fmt.Sprint(stat.Command, " ", max(stat.Runs, 1))
	if len(totals)+len(stat.Shares) == 0 {
		result.Unavailable = []report.Unavailable{{
			Name: "counts", State: report.Absent,
			Reason: "perf printed none, as with --null or --metric-only, of whose tables perfrig reads only those " +
				"of --topdown",
			Remedy: "run perf stat without that option",
		}}
	}
	if stat.Damaged > 0 {
		result.Say(countsDamaged.Skipped(stat.Damaged, "row", "perf's counts", "their totals are too low or missing"))
	}
	result.Say(multiplexed(least, "for exact counts give perf fewer events")...)
	if len(totals) > 0 {
		result.Show(countTable.Of(lists.Map(stat.Rows, printedCount)...))
		result.Charts = intervalPlots(stat.Rows)
	}
	return result
}

// takeTimes gives the times of perf's last lines as metrics, and puts them into the usage.
func takeTimes(stat *perfstat.Report, usage *facts.Usage) []report.Metric {
	var all []report.Metric
	take := func(metric analyzer.Metric, seconds float64) facts.Figure {
		nanoseconds := math.Round(seconds * 1e9)
		all = append(all, metric.Of(nanoseconds))
		return facts.Known(nanoseconds)
	}
	if seconds := elapsed(stat); seconds > 0 {
		usage.Wall = take(elapsedTime, seconds)
	}
	user, hasUser := stat.Seconds["user"]
	system, hasSystem := stat.Seconds["sys"]
	if user+system == 0 { // with intervals perf prints 0 for both, which it has not read
		return all
	}
	if hasUser {
		usage.User = take(userTime, user)
	}
	if hasSystem {
		usage.System = take(systemTime, system)
	}
	return all
}

func printedCount(row perfstat.Row) report.Row {
	value, unit := measure(row)
	cells := report.Row{"event": row.Event, "unit": unit, "time": row.Time, "cpu": row.CPU, "state": row.State}
	if row.State == "" {
		cells["value"], cells["running_share"] = value, row.Running
	}
	if row.Deviation > 0 {
		cells["deviation"] = row.Deviation
	}
	return analyzer.Sparse(cells)
}

// intervalPlots draws the first few events over time.
func intervalPlots(rows []perfstat.Row) []report.Chart {
	const most, mostSparks, leastPoints = 12, 4, 3
	var plots []chart.Plot
	var events []string // of each plot
	for len(rows) > 0 {
		length := slices.IndexFunc(rows, func(row perfstat.Row) bool { return row.Time != rows[0].Time })
		if length < 0 {
			length = len(rows)
		}
		end, err := strconv.ParseFloat(rows[0].Time, 64)
		for _, t := range totalsOf(rows[:length]) {
			value, unit := measure(t.Row)
			at := slices.Index(events, t.Event)
			if err != nil || t.State != "" || at < 0 && len(plots) == most {
				continue
			}
			if at < 0 {
				at = len(plots)
				events = append(events, t.Event)
				plots = append(plots, chart.Plot{
					Caption: chart.Caption{Title: t.Event + " in each interval"},
					Series:  []chart.Series{{Name: t.Event}}, Spark: at < mostSparks,
					X: chart.Axis{Label: "time", Unit: report.Nanoseconds}, Y: chart.Axis{Label: t.Event, Unit: unit},
				})
			}
			if series := &plots[at].Series[0]; len(series.X) == 0 || series.X[len(series.X)-1] < end*1e9 {
				series.X = append(series.X, end*1e9)
				series.Y = append(series.Y, value)
			}
		}
		rows = rows[length:]
	}
	var charts []report.Chart
	for _, plot := range plots {
		if len(plot.Series[0].X) >= leastPoints {
			charts = append(charts, plot)
		}
	}
	return charts
}
