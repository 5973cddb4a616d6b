package view

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/internal/stacks"
)

// Callees picks the widest nodes of a profile, at most limit and none without width. It sorts them by
// name under their parents, so that the order in which the profile was read does not show.
func Callees(
	profile *stacks.Profile, width func(stacks.Node) int64, limit int,
) (children map[stacks.Node][]stacks.Node, omitted int) {
	var nodes []stacks.Node
	for node := stacks.Root + 1; int(node) < profile.Len(); node++ {
		if width(node) > 0 {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) > limit {
		// A caller is as wide as any callee and has a lower number, so it is never lost before one.
		slices.SortFunc(nodes, func(a, b stacks.Node) int {
			return cmp.Or(cmp.Compare(width(b), width(a)), cmp.Compare(a, b))
		})
		nodes, omitted = nodes[:limit], len(nodes)-limit
	}
	children = map[stacks.Node][]stacks.Node{}
	for _, node := range nodes {
		children[profile.Parent(node)] = append(children[profile.Parent(node)], node)
	}
	for _, siblings := range children {
		slices.SortFunc(siblings, func(a, b stacks.Node) int {
			return cmp.Compare(profile.Name(profile.Frame(a)), profile.Name(profile.Frame(b)))
		})
	}
	return children, omitted
}
