package page

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/internal/stacks"
)

// callTree has the paths of a flame graph and of its baseline, by their names alone.
type callTree struct {
	*stacks.Profile
	merged []stacks.Node // for each node of the graph's own profile
	// These are by node. The last two are the baseline's weights.
	totals, before, selfBefore []int64
}

func mergeByName(flame *chart.Flame) *callTree {
	t := &callTree{Profile: stacks.New("", "")}
	t.merged = t.Graft(flame.Profile)
	for node, merged := range t.merged {
		t.AddAt(merged, flame.Profile.Self(stacks.Node(node)))
	}
	var ofBaseline []stacks.Node
	if flame.Baseline != nil {
		ofBaseline = t.Graft(flame.Baseline)
	}
	t.selfBefore = make([]int64, t.Len())
	for node, merged := range ofBaseline {
		t.selfBefore[merged] += flame.Baseline.Self(stacks.Node(node))
	}
	t.totals, t.before = t.Totals(), slices.Clone(t.selfBefore)
	for node := stacks.Node(t.Len() - 1); node > stacks.Root; node-- {
		t.before[t.Parent(node)] += t.before[node]
	}
	return t
}

// vanished is the baseline's weight in stacks that the profile does not have.
func (t *callTree) vanished() (weight int64) {
	for node, before := range t.selfBefore {
		if t.totals[node] == 0 {
			weight += before
		}
	}
	return weight
}
