package bisect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// Search is the state of a bisection.
type Search struct {
	goal *resolved.Bisect
	log  *Log
	// metric is the one that it follows.
	metric   metric
	evidence *evidence
	outcome
}

// NewSearch judges a log. Of several metrics it follows the one in which the ends differ most clearly, and
// rather one that got worse. While none differs, one that is undecided keeps the ends going.
func NewSearch(goal *resolved.Bisect, log *Log, tolerance float64) *Search {
	metrics := log.Metrics
	if len(metrics) == 0 {
		metrics = []metric{{}}
	}
	var all []*Search
	for _, m := range metrics {
		s := &Search{goal: goal, log: log, metric: m, evidence: log.evidence(m.Name, len(goal.Commits))}
		s.evidence.tolerance = tolerance
		s.outcome = s.evidence.judgeEnds()
		all = append(all, s)
	}
	best := slices.MaxFunc(all, func(a, b *Search) int {
		return cmp.Or(cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.ends.Evidence(), b.ends.Evidence()))
	})
	if best.brokenEnd() < 0 {
		best.outcome = best.evidence.judge()
	} else {
		best.stage = ""
	}
	return best
}

// priority says how much the metric deserves to be followed.
func (s *Search) priority() int {
	switch {
	case s.endsDiffer && s.verdict(s.ends) == compare.Worse:
		return 4
	case s.endsDiffer:
		return 3
	case s.brokenEnd() >= 0:
		return 0
	case s.alike:
		return 1
	}
	return 2
}

// brokenEnd is the position of an end that gives no value, or -1.
func (s *Search) brokenEnd() int {
	for _, end := range []int{len(s.goal.Commits) - 1, 0} {
		if s.evidence.broken[end] != "" {
			return end
		}
	}
	return -1
}

func (s *Search) verdict(c change) string {
	switch {
	case s.metric.Better == "" && c.Value > 0:
		return "higher"
	case s.metric.Better == "":
		return "lower"
	}
	return compare.Verdict(s.metric.Better, c.Value > 0)
}

// culprit is the first step that goes the way of the ends, passing over any that is small beside another.
func (s *Search) culprit() (change, bool) {
	const small = 4 // times less
	alongEnds := func(c change) float64 { return c.Value * math.Copysign(1, s.ends.Value) }
	largest := 0.0
	for _, step := range s.steps {
		largest = max(largest, alongEnds(step))
	}
	return lists.Find(s.steps, func(step change) bool { return alongEnds(step) >= largest/small })
}

// Next says what to measure. A culprit is profiled as soon as it is confirmed, so that no budget can cut that off.
func (s *Search) Next() resolved.BisectStep {
	const pairsToProfile = 20
	step := resolved.BisectStep{
		Stage: s.stage, Older: s.next.older, Newer: s.next.newer, Round: s.log.Round,
		Pairs: pairsAtOnce(len(s.evidence.pairs)), Failed: s.brokenEnd() >= 0,
	}
	if culprit, found := s.culprit(); found && !s.isProfiled(culprit.span) {
		step.Stage, step.Pairs = resolved.StageProfile, pairsToProfile
		step.Older, step.Newer = culprit.older, culprit.newer
	}
	older, newer := s.name(step.Older), s.name(step.Newer)
	switch {
	case step.Stage == resolved.StageEnds:
		step.Status = fmt.Sprintf("comparing the ends, %s and %s, %s apart",
			older, newer, units.Plural(step.Newer, "commit"))
	case step.Stage == resolved.StageConfirm:
		step.Status = fmt.Sprintf("confirming %s against %s", s.title(step.Newer), older)
	case step.Stage == resolved.StageProfile:
		step.Status = fmt.Sprintf("profiling %s and %s", older, newer)
	case len(s.steps) > 0:
		step.Status = "looking for a further change"
	case step.Stage != "":
		// The bound is a power of two, so that the status changes only a few times.
		bound := 1 << int(math.Ceil(math.Log2(float64(max(1, s.open.length())))))
		step.Status = fmt.Sprintf("searching for the change in %s, probably among %s or fewer",
			s.metric.Name, units.Plural(min(bound, len(s.goal.Commits)-1), "commit"))
	}
	return step
}

func (s *Search) isProfiled(both span) bool {
	has := func(commit int) bool {
		isOwn := func(t turn) bool { return t.Stage == resolved.StageProfile && t.Commit == commit }
		return slices.ContainsFunc(s.log.Turns, isOwn)
	}
	isUnbuilt := func(t turn) bool { return t.Stage == resolved.StageProfile && t.Unbuilt }
	return has(both.older) && has(both.newer) || slices.ContainsFunc(s.log.Turns, isUnbuilt)
}

// Shown picks the executions that show the answer: the culprit's against its parent's, or else
// those of the ends. It also names the variant that is their baseline.
func (s *Search) Shown() (baseline string, shows func(*rundir.Execution) bool) {
	both, stage := s.ends.span, resolved.StageEnds
	if culprit, found := s.culprit(); found {
		both, stage = culprit.span, resolved.StageConfirm
	}
	names := []string{s.name(both.older), s.name(both.newer)}
	halves := map[int]int{}
	for _, t := range s.log.Turns {
		isOfStage := t.Stage == stage || t.Stage == resolved.StageProfile
		if isOfStage && (t.Commit == both.older || t.Commit == both.newer) {
			halves[t.Round]++
		}
	}
	least := 2
	if s.brokenEnd() >= 0 {
		least = 1 // its failure is what there is to see
	}
	return names[0], func(e *rundir.Execution) bool {
		return !e.Warmup && halves[e.Round] >= least && slices.Contains(names, e.Variant)
	}
}

func (s *Search) name(position int) string { return s.goal.Commits[position].Name() }

// title is a commit with its subject.
func (s *Search) title(position int) string {
	return s.name(position) + " (" + s.goal.Commits[position].Subject + ")"
}
