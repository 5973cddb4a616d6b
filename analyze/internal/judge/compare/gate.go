package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// What a limit comes to, beside unclear.
const (
	met      = "met"
	exceeded = "exceeded"
)

// gate checks measurements against their limits.
type gate struct {
	settings Settings
	pairs    map[*Measurement]*pair // by candidate
	checks   []check
	findings []report.Finding // of the limits that could not be checked, or may mislead
}

// check is what one rule came to for one figure.
type check struct {
	measurement *Measurement
	figure
	rule, measured, verdict string
	// change is nil for a min or max, and where there was nothing to compare.
	change *change
}

// applyLimits checks them all. The exempt measurements need no baseline: they are one, or were found not comparable.
func applyLimits(measurements []*Measurement, pairs []*pair, exempt []*Measurement, settings Settings) *gate {
	g := &gate{settings: settings, pairs: map[*Measurement]*pair{}}
	for _, p := range pairs {
		g.pairs[p.candidate] = p
	}
	for _, m := range measurements {
		isCandidate := !slices.Contains(exempt, m)
		for _, l := range settings.limitsOf(m) {
			g.apply(m, l, isCandidate)
		}
		if settings.FailOnRegression && isCandidate {
			g.checkRegressions(m)
		}
	}
	if settings.FailOnRegression {
		g.requireRecipeMetrics(pairs)
	}
	return g
}

func (g *gate) isExceeded() bool {
	return slices.ContainsFunc(g.checks, func(c check) bool { return c.verdict == exceeded })
}

// fail records a finding about a limit. The message starts with a plain word, or a flag.
func (g *gate) fail(kind analyzer.Finding, message, evidence string) {
	sentence := strings.ToUpper(message[:1]) + message[1:]
	if !strings.HasSuffix(sentence, "?") {
		sentence += "."
	}
	g.findings = append(g.findings, kind.Of(sentence, evidence))
}

func (g *gate) sections() []report.Section {
	if len(g.checks)+len(g.findings) == 0 {
		return nil
	}
	// Once the gate has failed on evidence, the limits that are still open matter to nobody.
	failsAnyway := g.isExceeded()
	sortByOrder(g.checks, []string{exceeded, unclear, met}, func(c check) string { return c.verdict })
	for _, c := range g.checks {
		if c.verdict == exceeded || c.verdict == unclear && !failsAnyway {
			kind, message := g.explain(c)
			g.fail(kind, fmt.Sprintf("%s: %s of %s is %s, against %s",
				message, c.name(), c.measurement.label(), c.measured, c.rule), "")
		}
	}
	codes := lists.Map(limitsAbout.Findings, func(kind analyzer.Finding) string { return kind.Code })
	sortByOrder(g.findings, codes, func(f report.Finding) string { return f.Code })
	return []report.Section{limitsAbout.Section(g.findings, limitsTable.Of(lists.Map(g.checks, check.row)...))}
}

// sortByOrder sorts items by where their keys stand in a list.
func sortByOrder[Item any](items []Item, order []string, keyOf func(Item) string) {
	slices.SortStableFunc(items, func(a, b Item) int {
		return slices.Index(order, keyOf(a)) - slices.Index(order, keyOf(b))
	})
}

func (c check) row() report.Row {
	row := c.measurement.rowOf(c.figure)
	row["limit"], row["measured"], row["verdict"] = c.rule, c.measured, c.verdict
	return row
}

// explain gives the finding for a check that is not met, and how its message starts.
func (g *gate) explain(c check) (kind analyzer.Finding, message string) {
	p := g.pairs[c.measurement]
	next := "more runs narrow the interval; "
	switch {
	case c.verdict == exceeded:
		return LimitExceeded, "limit exceeded"
	case c.change != nil && !c.change.Bounded:
		return p.explainSingleValue(c.section.Pass)
	case c.change != nil && !p.moreRoundsHelp(c.change):
		next = "the baseline needs more runs; "
	case c.measured == notInBoth:
		next = ""
	case c.measurement.series(c.section.Pass).UntilDecided:
		next = "raise --budget, or quieten the host; "
	}
	return LimitUnclear.Try(next + "--fail-on-unclear makes this a failure"), "limit undecided"
}

// explainSingleValue is for a change that rests on one value. It could never exceed a limit, so the gate is invalid.
func (p *pair) explainSingleValue(pass string) (kind analyzer.Finding, message string) {
	next := "measure both with --runs 10"
	switch {
	case p.candidate.Run == nil:
		next = "give files with repetitions, or let a recipe with two variants make them several times"
	case p.baseline.Failed+p.candidate.Failed > 0:
		return LimitUnmeasured, "too few executions succeeded to decide a limit"
	case !isClean(pass):
		next = "give the pass " + pass + " runs: 10"
	}
	return LimitInvalid.Try(next), "one value a side cannot decide a limit"
}
