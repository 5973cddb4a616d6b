// Package counts turns raw counters into metrics and rates, whoever counted them.
//
// A multiplexed count is an estimate, and two estimates from different
// stretches of a run make a ratio of nothing. So a rate comes only from events
// that ran in one group or all the time, and is otherwise withheld.
package counts

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
)

// About declares what Describe can give.
func About() analyzer.About {
	return analyzer.About{
		Metrics: slices.Concat(rateMetrics(), eventMetrics()), Tables: []analyzer.Table{scheduleTable},
		Findings: []analyzer.Finding{multiplexed, oneKindOfCore, userModeOnly, wholeSystem},
	}
}

// Describe gives the counts of one execution with their rates, whoever counted them.
func Describe(record *rundir.Execution) (result analyzer.Result) {
	s := Of(record.Counters)
	usage := s.usage()
	if used, known := s.cpusUsed(record); known {
		usage.CPUs = facts.Known(used)
		usage.Wall = facts.Known(float64(cmp.Or(record.CountedFor, record.Times.Wall)))
		result.Measure(cpusUsedMetric, used)
	}
	rates, withheld := s.Rates()
	result.Metrics = slices.Concat(result.Metrics, rates, lists.Map(s.best(), count.metric))
	for _, missing := range record.Unavailable {
		switch {
		case slices.ContainsFunc(result.Metrics, func(m report.Metric) bool { return m.Name == missing.Name }):
		case perfevent.ParseName(missing.Name) == perfevent.Name{Body: "context-switches"} && record.Resources != nil:
			// The event needs rights in the kernel, but anyone may have the same figure from wait4.
			switches := record.Resources.VoluntarySwitches + record.Resources.InvoluntarySwitches
			result.Measure(eventMetric(missing.Name), float64(switches))
		default:
			result.Unavailable = append(result.Unavailable, analyzer.Unavailable(missing)...)
		}
	}
	result.Unavailable = append(result.Unavailable, withheld...)
	result.Findings = s.caveats()
	if slices.ContainsFunc(s, func(c count) bool { return c.share() < 1 || len(c.parts) > 1 }) {
		result.Show(s.schedule())
	}
	// The label keeps such counts from being compared with those that have the kernel's part.
	if usage.UserOnly {
		result.Label("mode", "user")
	}
	result.Facts.Usage = usage
	return result
}

func (s Set) usage() *facts.Usage {
	total := func(event string) facts.Figure {
		if c, found := s.plain(event); found {
			return facts.Known(c.value())
		}
		return facts.Figure{}
	}
	rateOf := func(r rate) facts.Figure {
		value, _ := r.of(s, perfevent.Name{Body: r.over}, perfevent.Name{Body: r.under})
		return facts.Known(value)
	}
	return &facts.Usage{
		MajorFaults: total("major-faults"), Cycles: total("cycles"),
		BranchMisses: total(branchMissRate.over), BranchMissRate: rateOf(branchMissRate),
		CacheMisses: total(llcMissRate.over), CacheMissRate: rateOf(llcMissRate),
		UserOnly: slices.ContainsFunc(s, count.userOnly),
	}
}
