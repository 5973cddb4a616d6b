package counts

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	multiplexed = analyzer.Warning("multiplexed",
		"for exact counts name fewer events, or spread them over passes").In(scheduleTable)
	oneKindOfCore = analyzer.Note("one_kind_of_core", "pin the workload to one kind of core").In(scheduleTable)
	userModeOnly  = analyzer.Finding{
		Code: "user_mode_only", Level: report.Note, Prominence: report.InHeading,
		Next: "to include the kernel: sudo sysctl kernel.perf_event_paranoid=1",
	}
	wholeSystem = analyzer.Note("whole_system", "")
)

// caveats say in which ways the counts are not simply those of the workload.
func (s Set) caveats() (findings []report.Finding) {
	best := s.best()
	list := func(keep func(count) bool, show func(count) string) string {
		const most = 6
		return units.List(lists.Map(lists.Filter(best, keep), show), most)
	}
	withShare := func(c count) string { return c.event + " " + units.Percent(100*c.share()) }
	if events := list(count.estimated, withShare); events != "" {
		findings = append(findings, multiplexed.Of(
			"Some counts are estimates: the events took turns on the PMU, and were scaled up to the whole time.",
			"running share: "+events))
	}
	if events := list(func(c count) bool { return c.oneKindOfCore() && c.share() < 1 }, withShare); events != "" {
		findings = append(findings, oneKindOfCore.Of(
			"Some events count on one kind of core only, so they cover a part of the execution and are not scaled.",
			"running share: "+events))
	}
	if events := list(count.userOnly, eventOf); events != "" {
		const message = "Counted in user mode only, without what the kernel did for the workload: %s."
		findings = append(findings, userModeOnly.Sayf(message, events))
	}
	if events := list(count.system, eventOf); events != "" {
		const message = "Counted for all that ran on the host, not for one workload: %s."
		findings = append(findings, wholeSystem.Sayf(message, events))
	}
	return findings
}
