// Package bisect finds the commit that changed a noisy metric.
//
// A plain bisection trusts each answer, so one wrong answer loses the commit for good. Here nothing is
// ever ruled out: all pairs so far give a probability for each commit, and the next pair goes where the
// doubt is largest. A commit is blamed only on fresh pairs against its parent, which the search has not seen.
package bisect

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
)

// pair is one round: the metric at two commits, which are given by their position in the range.
type pair struct {
	stage         string
	span          span
	before, after float64
}

// span is the commits after older, up to newer.
type span struct{ older, newer int }

func (s span) length() int { return s.newer - s.older }

// evidence is all that is known of one metric.
type evidence struct {
	commits int
	broken  map[int]string // why some give no value
	pairs   []pair
	// tolerance is the largest change that is none, in percent.
	tolerance float64
	// metrics is how many the search could follow. The ends are tested in each, so each needs more evidence.
	metrics int
}

// The thresholds come from the simulations in the tests.
const (
	// The stats.Typical.Evidence that the ends need to differ, and a suspect to be blamed.
	toDiffer, toBlame = 20, 50
	// Ends are alike once their interval is within this, about 3%.
	alike = 0.03
	// A commit is a suspect from this probability on, and the search is over below that of a further step.
	suspect, furtherStep = 0.8, 0.12
	// leastPairs precede any decision. The search ends at mostPairs, or at mostSteps that are confirmed.
	leastPairs, mostPairs, mostSteps = 5, 2500, 3
)

// change is the difference that some pairs show.
type change struct {
	span
	stats.Typical
	scale stats.Scale
	level float64 // at the older commit
	pairs int
}

// outcome is what the evidence shows so far.
type outcome struct {
	ends              change
	endsDiffer, alike bool
	// steps are confirmed, and in order. One spans several commits where the others give no value.
	steps []change
	// open is where a step that is not confirmed lies, with that probability.
	open       span
	likelihood float64
	// stage and next say what to measure. The stage is empty when the search is over.
	stage string
	next  span
}

func (e *evidence) scale() stats.Scale {
	var values []float64
	for _, p := range e.pairs {
		values = append(values, p.before, p.after)
	}
	return stats.ScaleFor(values)
}

// change sums up the pairs of one stage and span.
func (e *evidence) change(scale stats.Scale, stage string, s span) change {
	var levels, differences []float64
	for _, p := range e.pairs {
		if p.stage == stage && p.span == s {
			levels = append(levels, scale.Of(p.before))
			differences = append(differences, scale.Of(p.after)-scale.Of(p.before))
		}
	}
	if len(levels) == 0 {
		return change{span: s}
	}
	return change{s, stats.TypicalOf(differences), scale, stats.TypicalOf(levels).Value, len(levels)}
}

// least is the tolerance on the scale.
func (e *evidence) least() float64 { return math.Log1p(e.tolerance / 100) }

func (c change) exceeds(least, evidence float64) bool {
	return c.pairs >= leastPairs && math.Abs(c.Value) > least && c.Evidence() >= evidence
}

// judgeEnds goes by the pairs of the first stage alone, so its answer stands once the search has begun.
func (e *evidence) judgeEnds() outcome {
	all := span{0, e.commits - 1}
	first := evidence{pairs: lists.Filter(e.pairs, func(p pair) bool { return p.stage == resolved.StageEnds })}
	o := outcome{ends: first.change(first.scale(), resolved.StageEnds, all), open: all}
	o.endsDiffer = o.ends.exceeds(e.least(), toDiffer*float64(max(1, e.metrics)))
	if !o.endsDiffer && o.ends.pairs >= leastPairs {
		low, high := o.ends.Interval(stats.Alpha)
		reach := max(-low, high)
		hintsAtChange := math.Abs(o.ends.Value) > e.least() && o.ends.Evidence() > 1
		o.alike = reach <= max(alike, e.least()) && !hintsAtChange
	}
	if !o.endsDiffer && !o.alike && len(e.pairs) < mostPairs {
		o.stage, o.next = resolved.StageEnds, all
	}
	return o
}

func (e *evidence) judge() outcome {
	o := e.judgeEnds()
	if !o.endsDiffer {
		return o
	}
	scale := e.scale()
	model := newModel(e, scale, e.change(scale, resolved.StageEnds, o.ends.span).Value)
	gaps, variances := model.posterior()
	var unconfirmed []gap
	for _, g := range gaps {
		var confirmed change
		if model.isConfirming[g.span] {
			confirmed = e.change(scale, resolved.StageConfirm, g.span)
		}
		if confirmed.exceeds(max(e.least(), model.least/2), toBlame) {
			o.steps = append(o.steps, confirmed)
		} else {
			unconfirmed = append(unconfirmed, g)
		}
	}
	var expected float64 // steps that are still to be found
	o.open, o.likelihood, expected = likeliestSpan(unconfirmed)
	if expected < furtherStep || len(o.steps) == mostSteps || len(e.pairs) >= mostPairs {
		return o
	}
	o.stage, o.next = resolved.StageSearch, span{0, e.leastKnown(variances)}
	if g, found := lists.Find(unconfirmed, func(g gap) bool { return g.step >= suspect }); found {
		o.stage, o.next = resolved.StageConfirm, g.span
	}
	return o
}

// leastKnown is the commit to measure next. It prefers one that is built already, if that tells nearly as much.
func (e *evidence) leastKnown(variances []float64) int {
	const forBuilt = 1.5
	isBuilt := map[int]bool{}
	for _, p := range e.pairs {
		isBuilt[p.span.older], isBuilt[p.span.newer] = true, true
	}
	for commit := range isBuilt {
		variances[commit] *= forBuilt
	}
	return max(1, slices.Index(variances, slices.Max(variances)))
}

// likeliestSpan gives the shortest span that holds nine tenths of the steps that are expected
// in some gaps, the probability that it holds one, and the number of steps in all gaps.
func likeliestSpan(gaps []gap) (shortest span, likelihood, expected float64) {
	const most = 0.9
	for _, g := range gaps {
		expected += g.step
	}
	from, sum := 0, 0.0
	for _, g := range gaps {
		sum += g.step
		for ; gaps[from].span != g.span && sum-gaps[from].step >= most*expected; from++ {
			sum -= gaps[from].step
		}
		isShorter := g.newer-gaps[from].older < shortest.length() || shortest.newer == 0
		if sum >= most*expected && isShorter {
			shortest, likelihood = span{gaps[from].older, g.newer}, sum/max(1, expected)
		}
	}
	return shortest, likelihood, expected
}

// pairsAtOnce grows with the pairs so far, since each look reads the whole run.
func pairsAtOnce(pairs int) int { return 1 + pairs/40 }

// percent gives the change and its interval. That is computed at 99%, since
// the measuring stopped at a moment that favours the change, and so covers 95%.
func (c change) percent() (percent, low, high float64) {
	low, high = c.Interval(0.01)
	return c.scale.Percent(c.level, c.Value), c.scale.Percent(c.level, low), c.scale.Percent(c.level, high)
}
