package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/symbols"
	"github.com/perfrig/perfrig/internal/units"
)

// answer names the hottest function.
func (s *summary) answer(code *listing) []report.Finding {
	if countsSwitches(s.event.Name) { // the hottest function is always the scheduler
		return []report.Finding{waitsNotTimed.Of("These shares tell how often it left the CPU, not for how long: "+
			"one long wait counts as little as a brief one.", "")}
	}
	top, mostlyUnread := s.top, s.interpreted.weightOf(stacks.Unread) > s.weight/2
	if s.isRough() || mostlyUnread || top == nil || top.Function == "" {
		return nil
	}
	var evidence []string
	if top.Kind.OfInterpreter() {
		evidence = s.interpretedEvidence(top)
	} else if code != nil && code.function == top && len(code.hottest) > 0 {
		line := code.hottest[0]
		evidence = append(evidence, s.percent(code.self[line])+" at "+shortLine(line))
	}
	if f := s.focus; f.function == top && f.chiefCaller != nil {
		share := units.Percent(stats.Share(f.selfByCaller[f.chiefCaller], top.self))
		evidence = append(evidence, share+" of it is called from "+f.chiefCaller.Name())
	}
	start := "The"
	if s.during != nil {
		start = "During " + s.during.Name + ", the"
	}
	const format = "%s hottest function is %s, with %s of %s."
	message := fmt.Sprintf(format, start, top.Name(), s.percent(top.self), s.whole())
	return []report.Finding{hotFunction.Of(message, strings.Join(evidence, "; "))}
}

func countsSwitches(event string) bool {
	return perfevent.ParseName(event).Body == "context-switches" || strings.HasPrefix(event, "sched:sched_switch")
}

// whole says in words what the shares are of.
func (s *summary) whole() string {
	isClock := s.event.OfTime && s.event.Unit == report.Nanoseconds
	switch {
	case isClock && s.event.UserOnly:
		return "the CPU time in user mode"
	case isClock:
		return "the CPU time"
	case s.event.Name == "samples":
		return "the samples"
	}
	return s.event.Name
}

// caveats say where the profile may mislead.
func (s *summary) caveats() []report.Finding {
	var findings []report.Finding
	if broken := s.graph.truncated(); s.share(broken) >= worthTelling {
		const message = "Broken stacks hold %s of the profile, so the inclusive figures of outer functions are too low."
		evidence := fmt.Sprintf("%s of %s (%s) are under %s",
			units.Format(s.amount(broken), s.event.Unit), units.Format(s.amount(s.weight), s.event.Unit),
			s.event.Name, stacks.Frame{Kind: stacks.Truncated}.Name())
		findings = append(findings, stacksTruncated.Of(fmt.Sprintf(message, s.percent(broken)), evidence))
	}
	if s.isRough() {
		points := 98 / math.Sqrt(float64(s.taken)) // 1.96 standard errors of a share of a half
		evidence := fmt.Sprintf("with %s, a share may be off by %.0f points (95%% interval)",
			units.Plural(s.taken, "sample"), points)
		findings = append(findings, fewSamplesTaken.Of("There are few samples, so the shares are rough.", evidence))
	}
	return append(findings, s.missingNames()...)
}

// missingNames tells of code without names, if there is much of it.
func (s *summary) missingNames() []report.Finding {
	const mostNamed, noticeable, grave = 3, 5, 25
	var all, generated int64
	weights, modules := map[string]int64{}, map[string]*stacks.Module{}
	for _, b := range s.bodies {
		if !b.function.LacksName() {
			continue
		}
		all += b.weight
		if b.function.Kind == stacks.JIT {
			generated += b.weight
		}
		weights[b.module.String()] += b.weight
		modules[b.module.String()] = b.module
	}
	if s.share(all) < noticeable {
		return nil
	}

	var reasons, packages []string
	for i, name := range lists.First(heaviest(weights, strings.Compare), mostNamed) {
		if weight, module := weights[name], modules[name]; i == 0 || s.share(weight) >= worthTelling {
			reasons = append(reasons, fmt.Sprintf("%s (%s): %s", name, s.percent(weight), s.whyUnnamed(module)))
			if debug := symbols.DebugPackage(module); debug != "" && !slices.Contains(packages, debug) {
				packages = append(packages, debug)
			}
		}
	}
	message := s.percent(all) + " of the profile is in code without names, shown as module+0xADDRESS or [module]."
	finding := unresolvedSymbols.Of(message, strings.Join(reasons, "; "))
	if s.format.modules {
		finding.Table = moduleTable.Name
	}
	if generated > all/2 {
		finding.Next = "have the runtime write a perf map or a jitdump: " +
			"perfrig profile -- COMMAND does so for Node, and for a JVM from 16 on that is not killed"
	} else if s.format.code {
		finding.Next = "point --symbols to the very binaries or their debug files, or set DEBUGINFOD_URLS"
	}
	if len(packages) > 0 && generated <= all/2 {
		finding.Next = "install " + strings.Join(packages, " and ") + "; or " + finding.Next
	}
	if s.share(all) >= grave {
		finding.Level = report.Warning
	}
	return []report.Finding{finding}
}

func (s *summary) whyUnnamed(module *stacks.Module) string {
	switch {
	case !s.format.code:
		return "the file has no name for it"
	case module == nil:
		return "no mapping holds the address"
	case module.BuildID != "":
		return module.Problem + ", build id " + module.BuildID
	}
	return module.Problem
}
