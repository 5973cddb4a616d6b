package device

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// limiter is something that may bound a device, with the time that it accounts for.
type limiter struct {
	finding  analyzer.Finding
	by, what string
	time     int64
}

// bound is the limiter with the most time. The short gaps between queued kernels count for none of them.
func (u *usage) bound() limiter {
	host := limiter{hostBound, "the host", "the device waits for launches", u.idle[hostWait] + u.idle[unknownWait]}
	if u.idle[unknownWait] > u.idle[hostWait] {
		host.what = "the device has nothing to run"
	}
	limiters := []limiter{
		{deviceBound, "the device", "kernels compute", u.time(devicework.Compute)},
		host,
		{communicationBound, "communication", "collectives run with no compute beside them", u.exposedCommunication()},
		{copyBound, "copies", "the device does nothing but copy", u.exposedCopy()},
		{waitBound, "waits on the device", "work is queued but does not start", u.idle[otherWait]},
	}
	return slices.MaxFunc(limiters, func(a, b limiter) int { return cmp.Compare(a.time, b.time) })
}

// verdict says what bounds the device. Its sentence ends in whose, such as ", on rank 1".
func (u *usage) verdict(whose string) report.Finding {
	s, whole := u.bound(), u.elapsed()
	message := fmt.Sprintf("Bound by %s: %s for %s of %s (%s)%s.",
		s.by, s.what, units.Duration(s.time), units.Duration(whole), percent(s.time, whole), whose)
	evidence := fmt.Sprintf("compute %s, exposed communication %s, exposed copies %s, idle %s",
		percent(u.time(devicework.Compute), whole), percent(u.exposedCommunication(), whole),
		percent(u.exposedCopy(), whole), percent(u.idleTime(), whole))
	return s.finding.Of(message, evidence)
}

// meanUsage has the times that a verdict needs.
func meanUsage(all []*described) *usage {
	mean := func(of func(*described) int64) int64 {
		var sum int64
		for _, d := range all {
			sum += of(d)
		}
		return sum / int64(len(all))
	}
	var u usage
	u.window.End = mean((*described).elapsed)
	u.busy.Total = mean(func(d *described) int64 { return d.busy.Total })
	u.kernels.Total = mean(func(d *described) int64 { return d.kernels.Total })
	u.byKind[devicework.Compute].Total = mean(func(d *described) int64 { return d.time(devicework.Compute) })
	for c := range causes {
		u.idle[c] = mean(func(d *described) int64 { return d.idle[c] })
	}
	return &u
}

func overview(all []*described, source string) report.Section {
	var rows []report.Row
	for _, d := range all {
		row := report.Row{
			"bound_by": d.bound().by, "busy": d.busy.Total, "idle": d.idleTime(), "compute": d.time(devicework.Compute),
			"communication": d.time(devicework.Communication), "exposed_communication": d.exposedCommunication(),
			"copy": d.time(devicework.Copy), "file": d.Source,
		}
		for name, value := range d.Labels {
			row[name] = value
		}
		if d.stepTime > 0 {
			row["step_time"] = d.stepTime
		}
		rows = append(rows, row)
	}
	noun := "device"
	if slices.ContainsFunc(all, func(d *described) bool { return d.trace != "" }) {
		noun = "trace"
	}
	// A file of copies alone looks idle, whatever the device did.
	judged := lists.Filter(all, func(d *described) bool { return !d.lacksKernels })
	if len(judged) == 0 {
		judged = all
	}
	whose := ", in the mean of " + units.Plural(len(judged), noun)
	if len(judged) == 1 {
		whose = ", on " + judged[0].name()
	}
	verdict := meanUsage(judged).verdict(whose)
	verdict.Table = devicesTable.Name
	return report.Section{
		Kind: "overview", Title: "Devices", Source: source, Tables: []report.Table{devicesTable.Of(rows...)},
		Findings: append([]report.Finding{verdict}, stragglerOf(all)...),
	}
}

// stragglerOf names the device that the others wait for. A collective ends for all
// at once, so the one that comes last spends the least time in it.
func stragglerOf(all []*described) []report.Finding {
	const worthANote, worthAdvice = 1, 5 // percent of the elapsed time
	all = lists.Filter(all, func(d *described) bool { return d.counts[devicework.Communication] > 0 })
	if len(all) < 2 || !areOneJob(all) {
		return nil
	}
	slices.SortStableFunc(all, func(a, b *described) int {
		return cmp.Compare(a.time(devicework.Communication), b.time(devicework.Communication))
	})
	last := all[0]
	median := func(kind devicework.Kind) int64 {
		times := lists.Map(all[1:], func(d *described) float64 { return float64(d.time(kind)) })
		return int64(stats.Median(times))
	}
	waited := median(devicework.Communication) - last.time(devicework.Communication)
	share := stats.Share(waited, last.elapsed())
	if share < worthANote {
		return nil
	}
	finding := straggler.Of(
		fmt.Sprintf("The straggler is %s: the others wait %s for it in collectives.",
			last.name(), units.Duration(waited)),
		fmt.Sprintf("it communicates for %s and computes for %s; the others' medians are %s and %s",
			units.Duration(last.time(devicework.Communication)), units.Duration(last.time(devicework.Compute)),
			units.Duration(median(devicework.Communication)), units.Duration(median(devicework.Compute))))
	if share < worthAdvice {
		finding.Level = report.Note
	}
	return []report.Finding{finding}
}

// areOneJob wants about as many collectives of each, and either a rank for each or a time that they all share.
func areOneJob(all []*described) bool {
	first := all[0]
	areRanks, overlap := true, true
	for _, d := range all {
		own, firsts := d.counts[devicework.Communication], first.counts[devicework.Communication]
		if 10*max(own-firsts, firsts-own) > firsts {
			return false
		}
		areRanks = areRanks && d.rank != "" && d.trace == ""
		overlap = overlap && d.origin+d.window.Start < first.origin+first.window.End &&
			first.origin+first.window.Start < d.origin+d.window.End
	}
	return areRanks || overlap
}
