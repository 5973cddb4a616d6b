package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// urgency orders the answers of all pairs, so that no regression waits behind a "no clear difference".
type urgency int

const (
	leadIsWorse urgency = iota
	leadIsBetter
	otherIsWorse
	oneOfManyGains // these would fill the first screen
	leadIsOpen     // unclear, or the same
	otherChange
)

// statement is a change that gets a finding, and those that the finding also mentions.
type statement struct {
	urgency urgency
	change  *change
	also    []*change
}

// answers puts the verdicts into words, with a section for each finding. The
// first section of a pair also has its caveats and charts.
func answers(pairs []*pair) []report.Section {
	var byUrgency [otherChange + 1][]report.Section
	for _, p := range pairs {
		all := p.statements()
		if len(all) == 0 {
			all = []statement{{urgency: otherChange}}
		}
		for i, s := range all {
			section := p.candidate.section("Baseline and candidate")
			section.Kind = "sides"
			if s.change != nil {
				section.Findings = []report.Finding{p.finding(s)}
			}
			if i == 0 {
				section.Findings = append(section.Findings, p.caveats()...)
				section.Charts = p.charts()
			}
			if s.urgency == leadIsBetter && len(pairs) > fewPairs {
				s.urgency = oneOfManyGains
			}
			byUrgency[s.urgency] = append(byUrgency[s.urgency], section)
		}
	}
	return slices.Concat(byUrgency[:]...)
}

// lead is the main change of the pair: of those with the highest rank, the one with the gravest verdict.
// It is nil if no metric is a headline.
func (p *pair) lead() *change {
	headlines := p.headlines()
	if len(headlines) == 0 {
		return nil
	}
	severity := func(c *change) int { return slices.Index([]string{Worse, Better, unclear, same}, c.verdict) }
	return slices.MinFunc(headlines, func(a, b *change) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(severity(a), severity(b)))
	})
}

// statements picks the lead, and beside it at most one change of each other kind:
// a regression, an improvement, and a change that has no direction.
func (p *pair) statements() []statement {
	var all []statement
	lead := p.lead()
	if lead != nil {
		byVerdict := map[string]urgency{Worse: leadIsWorse, Better: leadIsBetter, unclear: leadIsOpen, same: leadIsOpen}
		all = []statement{{urgency: byVerdict[lead.verdict], change: lead}}
	}
	var mentioned []*change
	for _, c := range slices.Concat(p.headlines(), p.sideEffects()) {
		if c == lead || c.isHeadline() && !c.isClear() && c.whyUnclear != noDirection {
			continue
		}
		isNewKind := !slices.ContainsFunc(all, func(s statement) bool {
			return s.change.verdict == c.verdict && s.change.whyUnclear == c.whyUnclear
		})
		// Beside a clear gain, more system time or more cache misses are its price, and need no finding.
		isPrice := lead != nil && lead.verdict == Better && !c.isHeadline() && !c.takesMoreMemory()
		switch {
		case isNewKind && c.isRegression() && !isPrice:
			all = append(all, statement{urgency: otherIsWorse, change: c})
		case isNewKind && c.isHeadline():
			all = append(all, statement{urgency: otherChange, change: c})
		default:
			mentioned = append(mentioned, c)
		}
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b statement) int { return cmp.Compare(a.urgency, b.urgency) })
	slices.SortStableFunc(mentioned, moreMemoryFirst)
	all[0].also = lists.First(mentioned, listed)
	return all
}

// names are what the baseline and the candidate are called in a sentence.
func (p *pair) names() (baseline, candidate string) {
	if p.withinRun() {
		return p.baseline.Variant, p.candidate.Variant
	}
	return "the baseline", "the candidate"
}

func (p *pair) finding(s statement) report.Finding {
	message, next := p.words(s.change)
	if rest, generic := strings.CutPrefix(message, "the "); generic && !p.withinRun() {
		message = "The " + rest
	}
	evidence := s.change.evidence()
	if len(s.also) > 0 {
		moved := lists.Map(s.also, func(c *change) string { return c.name() + " " + c.amount() })
		evidence += "\nalso moved: " + strings.Join(moved, ", ")
	}
	byVerdict := map[string]analyzer.Finding{
		Better: changeBetter, Worse: changeWorse, same: changeSame, unclear: changeUnclear,
	}
	return byVerdict[s.change.verdict].Try(next).Of(message+".", evidence)
}

// words give a verdict as a sentence without its full stop, and what would settle it if it is unclear.
func (p *pair) words(c *change) (message, next string) {
	baseline, candidate := p.names()
	name, amount := c.name(), c.amount()
	changed := fmt.Sprintf("%s changed by %s in %s", name, amount, candidate)
	switch c.whyUnclear {
	case singleRun:
		message = changed + ", but one execution cannot tell a change from noise"
		if c.Baseline == c.Candidate {
			message = name + " is equal on both sides, but one execution cannot show that it stays so"
		}
		if p.candidate.Run == nil {
			return message, "for a verdict, let a recipe with two variants make these files several times"
		}
		return message, "--runs 10 gives an interval and a verdict"
	case noise:
		message = fmt.Sprintf("No clear difference between %s and %s: the %s in %s may be noise",
			baseline, candidate, amount, name)
		if runs := c.runsToSettle(); runs > 0 && p.candidate.Run != nil {
			next = fmt.Sprintf("about %s runs a side would settle it: --runs %d", units.Count(runs), runs)
		}
		return message, next
	case drift:
		return changed + ", which drift between the two times could explain",
			"more runs cannot settle it; measure both as interleaved variants of one run"
	case largestProcessOnly:
		return changed + ", but that is only the largest of several processes", "go by " + analyzer.TreePeakMemory
	case noDirection:
		return changed + ", and nothing says which way is better", "give the metric better: lower or better: higher"
	}
	if c.verdict == same {
		return fmt.Sprintf("%s and %s have the same %s: %s is within the tolerance of %g%%",
			baseline, candidate, name, amount, c.tolerance), ""
	}
	// Wall time speaks for the whole candidate only where the workload has no figures of its own.
	if c == p.lead() && c.rank == elapsedTime && c.Candidate > 0 && c.Baseline > 0 {
		return fmt.Sprintf("%s is %s: %s %s", candidate, c.verdict, c.speed(), baseline), ""
	}
	return fmt.Sprintf("%s is %s in %s than in %s: %s", name, c.verdict, candidate, baseline, amount), ""
}

// caveats say what the verdicts leave out.
func (p *pair) caveats() []report.Finding {
	baseline, candidate := p.names()
	if !p.baseline.measured() || !p.candidate.measured() {
		empty := candidate
		if p.candidate.measured() {
			empty = baseline
		}
		return []report.Finding{notCompared.Sayf("No verdict, since no execution of %s succeeded.", empty)}
	}
	var findings []report.Finding
	if p.baseline.Failed+p.candidate.Failed > 0 {
		findings = append(findings, failuresLeftOut.Of("The verdicts are only of the executions that succeeded.",
			fmt.Sprintf("%d of %s and %d of %s failed", p.baseline.Failed, baseline, p.candidate.Failed, candidate)))
	}
	if len(p.changes) > 0 {
		c := p.changes[0]
		from, to := len(c.from.Samples), len(c.to.Samples)
		if c.paired && c.Bounded && c.Runs < max(from, to) {
			findings = append(findings, unpairedRounds.Of(
				"Rounds that only one variant has are left out of the comparison.",
				fmt.Sprintf("%d pairs, from %d rounds of %s and %d of %s", c.Runs, from, baseline, to, candidate)))
		}
	}
	if slices.ContainsFunc(p.changes, func(c *change) bool { return c.onlyTime }) {
		const next = "if it does, give --limit wall_time:worse_by=10%; if not, name a figure under metrics:"
		findings = append(findings, notCompared.Try(next).Of(
			"wall_time has no verdict and no gate, since it need not show the speed.",
			"perfrig or the program chose when the workload ended"))
	}
	leftOut := func(why string, figures []figure) {
		if len(figures) > 0 {
			findings = append(findings, metricNotCompared.Sayf("Not compared: %s %s.", why, listNames(figures)))
		}
	}
	leftOut("only "+baseline+" has", p.lost)
	leftOut("only "+candidate+" has", p.gained)
	leftOut("the unit differs for", p.otherUnit)
	return findings
}
