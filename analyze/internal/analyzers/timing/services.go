package timing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
)

var (
	timeToReady = analyzer.Metric{
		Name: analyzer.TimeToReady, Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "Time from the start of a service until it passed its test of readiness.",
	}
	serviceCPUTime = analyzer.Metric{
		Name: analyzer.ServiceCPUTime, Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "CPU time of a service's process tree while the command ran.", Formula: "user_time + system_time",
	}
)

// measureService gives the metrics that a service has in place of wall time, which is the command's.
func measureService(result *analyzer.Result, subject *analyzer.Subject) {
	ready := func(e *analyzer.Execution) (float64, bool) { return float64(e.TimeToReady), e.TimeToReady > 0 }
	if !result.Average(timeToReady, subject.Clean(), ready) {
		// A service that starts once for a variant may have done so in a warm-up.
		started := func(e *analyzer.Execution) bool { return e.IsClean() && e.TimeToReady > 0 }
		result.Average(timeToReady, lists.First(lists.Filter(subject.Others, started), 1), ready)
	}
	result.Average(serviceCPUTime, subject.Clean(), cpuTime)
}

// saturated is the share of the time from which a thread, or a set of CPUs, has nothing left to give.
const saturated = 0.8

var (
	loadTable = analyzer.Listing("load", "Who was busy", column.Text("process"),
		report.Column{Name: "cpus_used", Unit: "CPUs"}, column.Share("busiest_thread"), column.Share("queued")).Uncut()
	serviceIsLimit = analyzer.Advice("service_is_limit", loadTable, "")
	commandIsLimit = analyzer.Warning("load_generator_is_limit",
		"give the command more threads, CPUs or pipelining, or compare the service's CPU time for the same work",
	).In(loadTable)
	bothAtLimit = analyzer.Warning("both_at_limit",
		"keep them apart with the service's cpus and the knob cpus, and give the command more threads").In(loadTable)
	neitherAtLimit = analyzer.Advice("neither_at_limit", loadTable,
		"unless the rate is fixed on purpose, add connections; or see what the service waits for")
	companionNotProfiled = analyzer.Warning("companion_not_profiled",
		"to measure a server, move it from companion: to services:")
)

// load says whether a service or the command that drives it was the limit.
type load struct{}

func (load) About() analyzer.About {
	return analyzer.About{
		Name: "load", Title: "Load", Tables: []analyzer.Table{loadTable},
		Findings: []analyzer.Finding{serviceIsLimit, commandIsLimit, bothAtLimit, neitherAtLimit, companionNotProfiled},
	}
}

func (load) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	var result analyzer.Result
	for _, pass := range subject.Passes() {
		if series := pass[0].Series; isSampled(series) && series.Companion != nil && len(series.Services) == 0 {
			const message = "The profile is of the command alone: the companion is not measured."
			result.Findings = []report.Finding{companionNotProfiled.Of(message, "")}
		}
	}
	if all := activityOf(subject.Clean()); len(all) > 1 {
		result.Show(loadTable.Of(lists.Map(all, activity.row)...))
		result.Say(limit(all[0], all[1:]))
	}
	if len(result.Findings) == 0 {
		return nil, nil
	}
	result.Pass = resolved.CleanPass
	return []analyzer.Result{result}, nil
}

// activity is how busy the command or a service was, as means over the executions.
type activity struct {
	name                  string
	cpus, running, queued float64
	pinnedTo              int // how many CPUs; 0 if it is not pinned
}

// activityOf starts with the command. It is empty if the executions were too short to tell.
func activityOf(clean []*analyzer.Execution) []activity {
	tooShort := func(e *analyzer.Execution) bool {
		_, known := cpuTime(e)
		return !known || e.Record.Busiest == nil || e.Record.Times.Wall <= 0
	}
	seen := lists.Filter(clean, func(e *analyzer.Execution) bool {
		hasAll := len(e.Services) > 0 && len(e.Services) == len(e.Series.Services)
		return hasAll && !tooShort(e) && !slices.ContainsFunc(e.Services, tooShort)
	})
	if len(seen) == 0 {
		return nil
	}
	all := []activity{{name: "the command"}}
	for _, service := range seen[0].Series.Services {
		all = append(all, activity{name: "the service " + service.Name, pinnedTo: len(service.CPUs)})
	}
	weight := 1 / float64(len(seen))
	for _, execution := range seen {
		for i, e := range append([]*analyzer.Execution{execution}, execution.Services...) {
			spent, _ := cpuTime(e)
			all[i].cpus += weight * spent / float64(e.Record.Times.Wall)
			all[i].running += weight * e.Record.Busiest.Running
			all[i].queued += weight * e.Record.Busiest.Queued
		}
	}
	return all
}

// busy is the share of the time in which it could not have done more.
func (a activity) busy() float64 {
	if a.pinnedTo > 0 {
		return max(a.running+a.queued, a.cpus/float64(a.pinnedTo))
	}
	return a.running + a.queued
}

func (a activity) row() report.Row {
	return report.Row{
		"process": a.name, "cpus_used": a.cpus, "busiest_thread": 100 * a.running, "queued": 100 * a.queued,
	}
}

func limit(command activity, services []activity) report.Finding {
	service := slices.MaxFunc(services, func(a, b activity) int { return cmp.Compare(a.busy(), b.busy()) })
	evidence := fmt.Sprintf("%s was busy %.0f%% of the time, and the command %.0f%%",
		service.name, 100*min(1, service.busy()), 100*command.busy())
	serviceFull, commandFull := service.busy() >= saturated, command.busy() >= saturated
	// Where they take turns on a CPU, each is queued while the other runs. The limit is then the one
	// that runs for far longer.
	if serviceFull && commandFull {
		serviceFull, commandFull = 2*service.cpus > command.running, 2*command.cpus > service.running
	}
	switch {
	case serviceFull && commandFull:
		const message = "Both %s and the load generator were at their limit, so the service may be able to do more."
		return bothAtLimit.Of(fmt.Sprintf(message, service.name), evidence)
	case serviceFull:
		return serviceIsLimit.Of("The limit was "+service.name+", and not the load generator.", evidence)
	case commandFull:
		const message = "The limit was the load generator, so the figures do not show what the service can do."
		return commandIsLimit.Of(message, evidence)
	}
	const message = "Neither the service nor the load generator was limited by its CPU: both spent time waiting."
	return neitherAtLimit.Of(message, evidence)
}
