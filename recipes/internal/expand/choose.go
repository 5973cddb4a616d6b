package expand

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

func (p *planner) chosenWorkloads(top stack) []workload {
	all := []workload{{p.Name, top}}
	if listed := p.Root.Get("workloads"); !listed.Empty() {
		all = nil
		for _, node := range listed.Items {
			all = append(all, workload{node.Get("name").Text, append(slices.Clip(top), layer{node, grammar.Workload})})
		}
	}
	if len(p.choices.workloads) == 0 {
		return all
	}
	var names []string
	for _, w := range all {
		names = append(names, w.name)
	}
	chosen := map[string]bool{}
	for _, pattern := range p.choices.workloads {
		matches := matching(pattern, names)
		if len(matches) == 0 {
			p.problems.Addf(flag("--workload"), "the recipe has no workload %q%s",
				pattern, suggest.Hint(pattern, names))
		}
		for _, name := range matches {
			chosen[name] = true
		}
	}
	return slices.DeleteFunc(all, func(w workload) bool { return !chosen[w.name] })
}

// matching prefers a name as it stands to its meaning as a glob.
func matching(pattern string, names []string) []string {
	if slices.Contains(names, pattern) {
		return []string{pattern}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !grammar.Matches(pattern, name) })
}

// checkPassNames looks at the newest command line only: an older one may name
// the pass of a workload that is no longer chosen.
func (p *planner) checkPassNames(workloads []workload) {
	if len(p.Flags) == 0 || len(p.Flags[len(p.Flags)-1].Passes) == 0 || p.problems.Any() {
		return
	}
	known := map[string]bool{resolved.CleanPass: true}
	for _, w := range workloads {
		for _, variant := range p.variants(w) {
			for _, entry := range p.with(variant.layers).last("passes").Pairs() {
				known[entry.Name] = true
			}
		}
	}
	for _, typed := range p.Flags[len(p.Flags)-1].Passes {
		if name := strings.TrimPrefix(typed, "-"); !known[name] {
			p.problems.Addf(flag("--pass"), "no chosen workload has a pass %q%s",
				name, suggest.Hint(name, slices.Sorted(maps.Keys(known))))
		} else if typed == "-"+resolved.CleanPass {
			p.problems.Addf(flag("--pass"), "the clean pass gives the times, and always runs; shorten it with --runs 1")
		}
	}
}
