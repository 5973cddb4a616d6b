package bisect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
)

// model is a hidden Markov model along the commits. Its state is the metric's level, relative to the first
// commit's, on a grid. Each commit keeps its parent's level or, seldom, jumps to any other. So a second
// regression or a revert is no special case.
type model struct {
	commits int
	working []int // the commits that are not known to be broken
	// The grid has so many levels, a spacing apart. The first commit is at the level with the index zero.
	spacing float64
	zero    int
	// least is the smallest jump that is worth a search.
	least float64
	// atCommit holds the likelihood of each level, for the commits that were set against the first.
	// atGap holds that of each jump from the most negative one on, for those that were set against their parents.
	atCommit     map[int][]float64
	atGap        map[span][]float64
	isConfirming map[span]bool
}

const (
	levels = 96
	// jumpsInRange is how many jumps are expected before anything is measured.
	jumpsInRange = 0.6
)

// gap lies between two commits that work, with the probability of a step in it.
type gap struct {
	span
	step float64
}

func newModel(e *evidence, scale stats.Scale, total float64) *model {
	differences := map[span][]float64{}
	m := &model{
		commits: e.commits, atCommit: map[int][]float64{}, atGap: map[span][]float64{}, isConfirming: map[span]bool{},
	}
	for _, p := range e.pairs {
		differences[p.span] = append(differences[p.span], scale.Of(p.after)-scale.Of(p.before))
		if p.stage == resolved.StageConfirm {
			m.isConfirming[p.span] = true
		}
	}
	for commit := range e.commits {
		if e.broken[commit] == "" {
			m.working = append(m.working, commit)
		}
	}
	size, sigma := math.Abs(total), noise(differences)
	margin := max(size, sigma, 1e-12)
	m.spacing = (size + 2*margin) / levels
	m.zero = int(math.Round((margin - min(0, total)) / m.spacing))
	m.least = max(min(e.least(), size/2), min(size/4, 0.04), 2*m.spacing)
	sigma = max(sigma, m.spacing)
	for s, seen := range differences {
		if s.older == 0 {
			m.atCommit[s.newer] = m.likelihoods(seen, sigma, m.zero, levels)
		} else {
			m.atGap[s] = m.likelihoods(seen, sigma, levels-1, 2*levels-1)
		}
	}
	return m
}

// noise is the sigma of a pair's difference, from the distances between successive ones of the same commits.
func noise(differences map[span][]float64) float64 {
	var distances []float64
	for _, seen := range differences {
		for i := 1; i < len(seen); i++ {
			distances = append(distances, math.Abs(seen[i]-seen[i-1]))
		}
	}
	return stats.SigmaOfDistances(distances)
}

// likelihoods weighs the points of a grid by Student's t, whose tails let a spike be a spike.
// What lies far beyond the grid counts for its end.
func (m *model) likelihoods(seen []float64, sigma float64, zero, count int) []float64 {
	const freedom = 5
	weights := slices.Repeat([]float64{1}, count)
	lowest, highest := -float64(zero)*m.spacing, float64(count-1-zero)*m.spacing
	for _, value := range seen {
		value = min(max(value, lowest-4*sigma), highest+4*sigma)
		for i := range weights {
			distance := (value - float64(i-zero)*m.spacing) / sigma
			spread := 1 + distance*distance/freedom
			weights[i] /= spread * spread * spread // to the power of (freedom + 1) / 2
		}
		normalize(weights)
	}
	for i := range weights {
		weights[i] += 1e-100 // so that no product of them is 0 at every level
	}
	return weights
}

func normalize(weights []float64) { floats.Scale(1/floats.Sum(weights), weights) }

// jump is the prior probability of a jump to one level, across a gap.
func (m *model) jump(s span) float64 {
	return jumpsInRange * float64(s.length()) / float64(m.commits-1) / levels
}

// weight is that of going up by so many levels across a gap, with the likelihoods of its pairs, which may be nil.
func weight(jump float64, measured []float64, up int) float64 {
	w := jump
	if up == 0 {
		w += 1 - jump*levels
	}
	if measured != nil {
		w *= measured[up+levels-1]
	}
	return w
}

// across carries the weights of the levels over a gap, forwards with 1 and backwards with -1.
func (m *model) across(s span, from []float64, direction int) []float64 {
	jump, measured := m.jump(s), m.atGap[s]
	to := make([]float64, levels)
	if measured == nil {
		floats.AddConst(jump*floats.Sum(from), to)
		floats.AddScaled(to, 1-jump*levels, from)
		return to
	}
	for i := range to {
		for j := range from {
			to[i] += from[j] * weight(jump, measured, direction*(i-j))
		}
	}
	return to
}

// observed adds to weights what was measured at a commit.
func (m *model) observed(commit int, weights []float64) []float64 {
	weights = slices.Clone(weights)
	if seen := m.atCommit[commit]; seen != nil {
		floats.Mul(weights, seen)
	}
	normalize(weights)
	return weights
}

// posterior gives the gaps, and for each commit the variance of its level. It is the forward-backward algorithm.
func (m *model) posterior() (gaps []gap, variances []float64) {
	forward := make([][]float64, len(m.working))
	forward[0] = make([]float64, levels)
	forward[0][m.zero] = 1
	for i := 1; i < len(m.working); i++ {
		s := span{m.working[i-1], m.working[i]}
		gaps = append(gaps, gap{span: s})
		forward[i] = m.observed(s.newer, m.across(s, forward[i-1], 1))
	}
	variances = make([]float64, m.commits)
	backward := slices.Repeat([]float64{1}, levels)
	for i, g := range slices.Backward(gaps) {
		variances[g.newer] = variance(floats.MulTo(make([]float64, levels), forward[i+1], backward))
		after := m.observed(g.newer, backward)
		backward = m.across(g.span, after, -1)
		gaps[i].step = max(0, 1-m.ofSmallJumps(g.span, forward[i], after)/floats.Dot(forward[i], backward))
	}
	return gaps, variances
}

// ofSmallJumps is the weight of all ways across a gap that change the level by less than is worth a search.
func (m *model) ofSmallJumps(s span, before, after []float64) (sum float64) {
	jump, measured := m.jump(s), m.atGap[s]
	reach := min(int(m.least/m.spacing), levels-1)
	for up := -reach; up <= reach; up++ {
		from, to := max(0, -up), min(levels, levels-up)
		sum += weight(jump, measured, up) * floats.Dot(before[from:to], after[from+up:to+up])
	}
	return sum
}

func variance(weights []float64) float64 {
	normalize(weights)
	var mean, square float64
	for level, w := range weights {
		mean += w * float64(level)
		square += w * float64(level*level)
	}
	return square - mean*mean
}
