package perfstat

import (
	"slices"
	"strconv"
)

// restarts reports whether a row at that time comes from a further perf stat.
// CSV, JSON and intervals have no heading that would say so.
func (r *Report) restarts(time string) bool {
	if len(r.Rows) == 0 {
		return false
	}
	last := r.Rows[len(r.Rows)-1].Time
	if time == last || time == Summary {
		return false
	}
	now, _ := strconv.ParseFloat(time, 64)
	before, err := strconv.ParseFloat(last, 64)
	return err != nil || now < before
}

// parted splits a report without heading or times whose whole list of events
// comes several times, as from a loop that appends to one file.
func (r *Report) parted() []*Report {
	if r.Command != "" || r.Damaged > 0 || r.hasIntervals() {
		return []*Report{r}
	}
	same := func(a, b Row) bool { return a.Event == b.Event && a.CPU == b.CPU }
	for length := 1; length <= len(r.Rows)/2; length++ {
		count := len(r.Rows) / length
		divides := len(r.Rows)%length == 0 && len(r.Shares)%count == 0
		if !divides || !slices.EqualFunc(r.Rows[length:], r.Rows[:len(r.Rows)-length], same) {
			continue
		}
		var parts []*Report
		shares := len(r.Shares) / count
		for i := range count {
			parts = append(parts, &Report{Rows: r.Rows[i*length:][:length], Shares: r.Shares[i*shares:][:shares]})
		}
		parts[count-1].Seconds = r.Seconds
		return parts
	}
	return []*Report{r}
}
