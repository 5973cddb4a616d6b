package compare

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// Precise reports whether all that a precision covers in a pass is known to so many percent each
// way: the workload's own figures, its wall time, and every limited metric. With variants, what counts is
// each change from the first. Variants that have only failed do not hold the others up.
func Precise(measurements []*Measurement, pass string, percent float64, settings Settings) bool {
	matches, _ := matchVariants(measurements)
	compared := map[*Measurement]bool{}
	for _, p := range comparePairs(matches, settings) {
		for _, c := range p.changes {
			compared[p.baseline], compared[p.candidate] = true, true
			if c.to.section.Pass == pass && c.needsPrecision() && !c.isPrecise(percent) {
				return false
			}
		}
	}
	for _, m := range measurements {
		if !compared[m] && !m.isPrecise(pass, percent, settings) {
			return false
		}
	}
	return slices.ContainsFunc(measurements, (*Measurement).measured)
}

func (r role) needsPrecision() bool { return r.rank <= elapsedTime || r.limited || r.onlyTime }

// isPrecise is true of what no further round could narrow: a change from 0 has no
// percentage, and a figure without rounds gets no more samples.
func (c *change) isPrecise(percent float64) bool {
	if len(c.to.Rounds) == 0 {
		return true
	}
	return c.Runs >= stats.MinRoundsToStop && (!c.Relative || (c.High-c.Low)/2 <= percent)
}

func (m *Measurement) isPrecise(pass string, percent float64, settings Settings) bool {
	ranks := newRanker(m, settings)
	for _, f := range m.figures() {
		if f.section.Pass != pass || len(f.Rounds) == 0 || !ranks.roleOf(f).needsPrecision() {
			continue
		}
		mean, _, high, _ := stats.MeanIntervalAt(f.Samples, stats.AlphaFor(true))
		if len(f.Rounds) < stats.MinRoundsToStop || 100*(high-mean) > percent*math.Abs(mean) {
			return false
		}
	}
	return true
}

// Decided reports whether more rounds of a pass would do nothing for the gate: a limit is
// exceeded, or none that is still unclear could be decided by them. Without baselines,
// variants are compared with the first.
func Decided(baselines, candidates []*Measurement, pass string, settings Settings) bool {
	matches, exempt := matchVariants(candidates)
	if len(baselines) > 0 {
		matches, _ = matchRuns(baselines, candidates)
		exempt = nil
	}
	g := applyLimits(candidates, comparePairs(matches, settings), exempt, settings)
	return g.isExceeded() || !slices.ContainsFunc(g.checks, func(c check) bool {
		isOpen := c.verdict == unclear && c.section.Pass == pass && c.measured != notInBoth && len(c.Rounds) > 0
		return isOpen && (c.change == nil || g.pairs[c.measurement].moreRoundsHelp(c.change))
	})
}

// moreRoundsHelp is false when the noise of a stored baseline would leave a
// worse_by unclear even if the candidate's mean were known exactly.
func (p *pair) moreRoundsHelp(c *change) bool {
	if p.withinRun() {
		return true
	}
	if len(c.to.samples()) == 1 {
		return len(c.from.samples()) > 1
	}
	exact := *c
	exact.to.Metric = &report.Metric{
		Unit: c.to.Unit, Better: c.to.Better, Repetitions: []float64{c.Candidate, c.Candidate},
	}
	exact.measure(c.alpha)
	exact.judge()
	return exact.against(*c.worseBy) != unclear
}
