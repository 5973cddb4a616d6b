package compare

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// notInBoth stands for the change in a figure that the baseline or the candidate lacks.
const notInBoth = "not measured in both"

// apply checks the rules of a limit that the user named.
func (g *gate) apply(m *Measurement, l limit, isCandidate bool) {
	figures := m.figuresUnder(l)
	if len(figures) == 0 || !m.measured() {
		g.failAbsent(m, l.Metric)
		return
	}
	allowed, err := l.resolve(figures[0].Unit, figures[0].Better, m.recipeMetric(l.Metric))
	if err != nil {
		g.fail(LimitInvalid, fmt.Sprintf("limit on %s: %v", l.Metric, err), "")
		return
	}
	declared := g.settings.declaration(m, l.Metric)
	for _, f := range figures {
		if allowed.least != nil {
			g.checkMean(m, f, "min "+l.Min, func(value float64) bool { return value >= *allowed.least })
		}
		switch {
		case allowed.most == nil:
		case declared.Peak:
			g.checkPeak(m, f, "max "+l.Max, *allowed.most)
		default:
			g.checkMean(m, f, "max "+l.Max, func(value float64) bool { return value <= *allowed.most })
		}
	}
	if l.WorseBy != nil && isCandidate {
		g.checkChanges(m, figures, l)
	}
}

// failAbsent tells a metric that failures kept from being measured from one that the workload does not have.
func (g *gate) failAbsent(m *Measurement, metric string) {
	message := fmt.Sprintf("the limit on %s cannot be checked: %s has no ", metric, m.label())
	lacksPass := slices.ContainsFunc(m.Series, func(series *resolved.Series) bool {
		first, _ := m.idRange(series.Pass)
		return first == 0
	})
	if !m.measured() || lacksPass {
		g.fail(LimitUnmeasured, message+"successful execution that gives it", "")
		return
	}
	message += "such metric"
	for _, section := range m.Sections {
		for _, missing := range section.Unavailable {
			if missing.Name == metric {
				g.fail(LimitInvalid.Try(missing.Remedy), message, missing.Reason)
				return
			}
		}
	}
	choices := lists.Map(m.figures(), func(f figure) string { return f.Name })
	g.fail(LimitInvalid, message+suggest.Hint(metric, choices), "")
}

// checkMean decides a min or max when the interval of the mean, or else every sample, lies on one side of it.
func (g *gate) checkMean(m *Measurement, f figure, rule string, allows func(float64) bool) {
	values, unit := f.samples(), f.Unit
	least, most := slices.Min(values), slices.Max(values)
	mean, low, high, bounded := stats.MeanIntervalAt(values, m.alpha(f.section.Pass, true))
	measured := units.Format(mean, unit)
	if bounded && low != high {
		least, most = max(least, low), min(most, high)
		measured += fmt.Sprintf(" (%s to %s)", units.Format(low, unit), units.Format(high, unit))
	}
	verdict := unclear
	switch {
	case allows(least) && allows(most):
		verdict = met
	case !allows(least) && !allows(most):
		verdict = exceeded
	}
	g.checks = append(g.checks, check{m, f, rule, measured, verdict, nil})
}

// checkPeak goes by the highest execution: memory that runs out once has run out, whatever the mean.
func (g *gate) checkPeak(m *Measurement, f figure, rule string, most float64) {
	values := f.samples()
	highest := slices.Max(values)
	if len(f.Rounds) > 0 {
		highest = max(highest, f.Highest)
	}
	measured, verdict := units.Format(highest, f.Unit), met
	if highest != slices.Min(values) {
		measured += " at most"
	}
	if highest > most {
		verdict = exceeded
	} else {
		g.warnOfTree(m, f, most)
	}
	g.checks = append(g.checks, check{m, f, rule, measured, verdict, nil})
}

// pairOf finds what a relative gate compares. If that is missing, it records why and gives nil.
func (g *gate) pairOf(m *Measurement, gateName string) *pair {
	p := g.pairs[m]
	switch {
	case p == nil:
		g.fail(LimitInvalid.Try(needsBaseline), gateName+" has no baseline for "+m.label(), "")
	case !p.baseline.measured():
		g.fail(LimitUnmeasured, gateName+" cannot be checked: no execution of the baseline succeeded", "")
	case !m.measured():
		g.fail(LimitUnmeasured, gateName+" cannot be checked: no execution of "+m.label()+" succeeded", "")
	default:
		return p
	}
	return nil
}

func (g *gate) checkChanges(m *Measurement, figures []figure, l limit) {
	gateName := "the worse_by limit on " + l.Metric
	p := g.pairOf(m, gateName)
	if p == nil {
		return
	}
	var uncompared []figure
	for _, f := range figures {
		if c, found := lists.Find(p.changes, func(c *change) bool { return c.to == f }); found {
			g.checkChange(m, c, *l.WorseBy)
		} else {
			uncompared = append(uncompared, f)
		}
	}
	if len(uncompared) == len(figures) {
		g.fail(LimitInvalid, gateName+" cannot be checked: the baseline of "+m.label()+" has no such metric", "")
		return
	}
	g.addUncompared(m, uncompared, *l.WorseBy)
}

// checkRegressions applies --fail-on-regression. A figure that the candidate no longer
// reports cannot get worse, so it must not pass in silence.
func (g *gate) checkRegressions(m *Measurement) {
	const gateName = "--fail-on-regression"
	p := g.pairOf(m, gateName)
	if p == nil {
		return
	}
	for _, c := range p.changes {
		if c.implied && !p.paysForGain(c) {
			g.checkChange(m, c, *c.worseBy)
		}
	}
	ranks := newRanker(p.baseline, g.settings, m)
	vanished := lists.Filter(slices.Concat(p.lost, p.otherUnit), func(f figure) bool {
		r := ranks.roleOf(f)
		return r.rank == ownFigure && r.implied
	})
	comparesOwn := slices.ContainsFunc(p.changes, func(c *change) bool { return c.rank == ownFigure })
	limitsAny := slices.ContainsFunc(p.changes, func(c *change) bool { return c.worseBy != nil })
	switch {
	case len(vanished) > 0 && !comparesOwn:
		g.fail(LimitInvalid.Try("give them the same names on both sides"),
			gateName+" cannot be checked: "+m.label()+" has none of the baseline's own figures", listNames(vanished))
	case !limitsAny:
		g.fail(LimitInvalid.Try("name one with --limit"), gateName+" finds no figure to limit in "+m.label(), "")
	default:
		g.addUncompared(m, vanished, regressionLimit)
	}
}

// paysForGain is true of a service's CPU time where one of the workload's own figures has gained about as much.
// Under load for a fixed time, a server that answers more requests is busy for longer.
func (p *pair) paysForGain(c *change) bool {
	tookMore := c.to.Name == analyzer.ServiceCPUTime && c.Percent > 0
	return tookMore && slices.ContainsFunc(p.changes, func(own *change) bool {
		loss, _ := own.loss()
		return own.rank == ownFigure && own.to.Better == report.Higher && -loss >= c.Percent/2
	})
}

// requireRecipeMetrics keeps --fail-on-regression from passing over a metric of the recipe that nothing printed.
// One that only some workloads print is no fault.
func (g *gate) requireRecipeMetrics(pairs []*pair) {
	seen := map[string]bool{}
	for _, p := range pairs {
		for _, f := range slices.Concat(p.baseline.figures(), p.candidate.figures()) {
			seen[f.Name] = true
		}
	}
	for _, p := range pairs {
		for _, defined := range p.candidate.cleanSeries().Metrics {
			if defined.Better != "" && !seen[defined.Name] && p.candidate.measured() {
				seen[defined.Name] = true
				g.failAbsent(p.candidate, defined.Name)
			}
		}
	}
}

func worseByRule(percent float64) string { return fmt.Sprintf("worse_by %g%%", percent) }

func (g *gate) checkChange(m *Measurement, c *change, worseBy float64) {
	g.checks = append(g.checks, check{m, c.to, worseByRule(worseBy), c.interval(), c.against(worseBy), c})
}

// addUncompared records the figures under a worse_by that have nothing to be compared with.
func (g *gate) addUncompared(m *Measurement, figures []figure, worseBy float64) {
	for _, f := range figures {
		g.checks = append(g.checks, check{m, f, worseByRule(worseBy), notInBoth, unclear, nil})
	}
}

// against decides a worse_by: it is met only when the whole interval keeps to it.
func (c *change) against(worseBy float64) string {
	loss, worstLoss := c.loss()
	switch {
	case c.verdict == Worse && (!c.Relative || loss > worseBy):
		return exceeded
	case c.verdict == Better, c.Bounded && c.Relative && worstLoss <= worseBy:
		return met
	}
	return unclear
}
