package examine

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/judge/advice"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// diagnose comes last, since it takes the facts of all analyzers.
func (e *Found) diagnose(subject *analyzer.Subject) {
	all := []facts.Facts{cleanUsage(subject)}
	for _, section := range e.Sections {
		known := section.Facts
		if section.Pass != resolved.CleanPass {
			known.Costs = slices.DeleteFunc(slices.Clone(known.Costs), e.isInCleanPass)
		}
		all = append(all, known)
	}
	diagnosis := advice.Diagnose(all)
	at := slices.IndexFunc(e.Sections, func(s compare.Section) bool { return s.Facts.WantsVerdict })
	if diagnosis.Verdict != nil {
		e.Sections[at].Findings = append(e.Sections[at].Findings, *diagnosis.Verdict)
	} else if at >= 0 && len(e.Sections[at].Findings) == 0 { // it was there only for the verdict
		e.Sections = slices.Delete(e.Sections, at, at+1)
	}
	if diagnosis.Advice != nil {
		e.Sections = append(e.Sections, compare.Section{Section: *diagnosis.Advice})
	}
}

// isInCleanPass reports whether that pass shows the same cause, and there with no tool's cost in it.
func (e *Found) isInCleanPass(cost facts.Cost) bool {
	isSame := func(other facts.Cost) bool { return other.Code == cost.Code }
	return slices.ContainsFunc(e.Sections, func(s compare.Section) bool {
		return s.Pass == resolved.CleanPass && slices.ContainsFunc(s.Facts.Costs, isSame)
	})
}

// cleanUsage is the mean of what the kernel told of the clean pass, which no tool has slowed.
// It tells nothing of a process that perfrig did not start; the counters then do.
func cleanUsage(subject *analyzer.Subject) facts.Facts {
	var mean facts.Mean
	for _, execution := range subject.Clean() {
		if _, known := execution.Record.Times.CPU(); known {
			mean.Add(facts.Facts{Usage: usageOf(execution.Record)})
		}
	}
	all := mean.Of(facts.Facts{})
	if u := all.Usage; u != nil {
		u.CPUs = facts.Known((u.User.Value + u.System.Value) / u.Wall.Value)
	}
	return all
}

func usageOf(record *rundir.Execution) *facts.Usage {
	times := record.Times
	usage := &facts.Usage{Wall: known(times.Wall), User: known(*times.User), System: known(*times.System)}
	if r := record.Resources; r != nil {
		usage.MinorFaults, usage.MajorFaults = known(r.MinorFaults), known(r.MajorFaults)
		usage.Waits, usage.Preemptions = known(r.VoluntarySwitches), known(r.InvoluntarySwitches)
	}
	return usage
}

func known[N ~int64](value N) facts.Figure { return facts.Known(float64(value)) }
