package timetrace

import (
	"fmt"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// listed is how many names a finding gives.
const listed = 5

// addWarnings says what the figures leave out.
func (e *explanation) addWarnings() {
	e.warnOfDamage()
	if !e.hasTraces() && !e.tree.isOnlyNamedLogs() && !e.tree.Captures("time-trace") {
		cause, next := e.whyNoTraces()
		e.Say(noTraces.Try(next).Sayf("There are no compile traces: %s.", cause))
	}
	if len(e.units) > 0 && e.filter.file == nil {
		onDevices := map[string]int64{} // the time of the device sides of each source
		for _, u := range lists.Filter(e.units, isOnDevice) {
			onDevices[u.gpuStem()] += u.total
		}
		e.warnOfMissingDevices(onDevices)
		e.warnOfUntracedObjects()
		e.warnOfUntracedTime(onDevices)
	}
	coarse := lists.Filter(e.units, func(u *unit) bool { return u.isCoarse })
	e.sayOf(namesOf(coarse), "trace", coarseTraces,
		"Header, template and function times are too low: the granularity of %s drops even whole phases.")
	if s := e.steps; s != nil && s.badLines > 0 {
		e.Say(ninjaLogDamaged.Skipped(s.badLines, "line", e.tree.name(s.file), ""))
	}
}

// sayOf gives a finding about some things, if there are any. The message has %s where their number goes.
func (e *explanation) sayOf(names []string, noun string, finding analyzer.Finding, message string) {
	if len(names) > 0 {
		e.Say(finding.Of(fmt.Sprintf(message, units.Plural(len(names), noun)), units.List(names, listed)))
	}
}

func (e *explanation) warnOfDamage() {
	if len(e.damaged) == 0 {
		return
	}
	table := damagedTracesTable.Of()
	var causes []string
	for _, d := range e.damaged {
		name := e.tree.name(d.File)
		causes = append(causes, name+": "+d.err.Error())
		table.Rows = append(table.Rows, report.Row{"file": name, "cause": d.err.Error()})
	}
	e.add(table, false)
	e.Say(traceDamaged.Skipped(len(causes), "trace", "", units.List(causes, listed)))
}

func (e *explanation) warnOfMissingDevices(onDevices map[string]int64) {
	hosts := lists.Filter(e.units, func(u *unit) bool { return u.isGPUHost && onDevices[u.gpuStem()] == 0 })
	e.sayOf(namesOf(hosts), "HIP or CUDA source", deviceTracesMissing,
		"Device compilation is missing from the traces of %s: only the host side is counted.")
}

func (e *explanation) warnOfUntracedObjects() {
	known := map[string]bool{}
	for _, name := range e.names {
		known[input.Unpacked(name)] = true
	}
	untraced := lists.Filter(e.tree.objects, func(object *analyzer.File) bool {
		// An object that no compiler signed was assembled, and never has a trace.
		return !known[buildtree.TraceOf(e.tree.name(object))] && buildtree.Compiler(object.Disk()) != ""
	})
	message := "The figures lack %s with no trace."
	if areByGCC(untraced) {
		message = "The figures lack %s with no trace, compiled by gcc."
	}
	e.sayOf(lists.Map(untraced, e.tree.name), "object", untracedObjects, message)
}

// warnOfUntracedTime finds compile steps that took far longer than their traces,
// as when the driver also compiled for a GPU.
func (e *explanation) warnOfUntracedTime(onDevices map[string]int64) {
	if e.steps == nil || e.steps.areProcesses() {
		return
	}
	traced := map[string]*unit{}
	for _, u := range e.units {
		traced[input.Unpacked(u.name)] = u
	}
	var names []string
	var untraced int64
	for _, step := range e.steps.Steps {
		name, compiles := e.steps.traceOf(step)
		u, found := traced[name]
		if !compiles || !found {
			continue
		}
		if seen := u.total + onDevices[u.gpuStem()]; step.Duration() > seen*3/2+int64(time.Second) {
			names = append(names, step.Name())
			untraced += step.Duration() - seen
		}
	}
	e.sayOf(names, "compile step", untracedTime,
		"Ninja timed %s at "+units.Duration(untraced)+" more than the traces hold.")
}

func (e *explanation) addNotes() {
	if skipped := e.foreign + e.probes; skipped > 0 && len(e.units)+len(e.links) > 0 {
		var kinds []string
		if e.foreign > 0 {
			kinds = append(kinds, units.Count(e.foreign)+" other JSON")
		}
		if e.probes > 0 {
			kinds = append(kinds, units.Plural(e.probes, "compiler probe"))
		}
		e.Say(filesSkipped.Sayf("Skipped %s (%s).", units.Plural(skipped, "file"), strings.Join(kinds, ", ")))
	}
	if len(e.filtered) > 0 {
		e.Say(filteredFinding.Sayf("--%s left out %s.", fileFlag, units.Plural(len(e.filtered), "trace")))
	}
	e.sayOf(namesOf(e.stale), "trace", olderTraces, "Left out %s of an earlier build.")
	isOlder := func(u *unit) bool { return e.steps != nil && u.began > 0 && u.began < e.steps.Origin-clockSlack }
	if older := lists.Filter(e.units, isOlder); len(older) > 0 {
		e.Say(olderTraces.Try("--"+latestFlag+" leaves them out").Sayf(
			"The compile figures include %s from before the latest ninja run, of which the build figures speak.",
			units.Plural(len(older), "trace")))
	}
}
