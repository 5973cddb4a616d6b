package timetrace

import (
	"context"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
)

// addFlames draws the whole build, or what a drill-down asks for. The whole
// build holds both kinds of chain, so each has its own graph only for export.
func (e *explanation) addFlames(ctx context.Context, exporting bool) error {
	if e.filter.template != nil {
		shown := lists.Map(slices.Collect(e.instantiations.entered), e.instantiations.entryOf)
		if err := e.fetchNames(ctx, shown); err != nil {
			return err
		}
	}
	headers, templates := sortChains(e.includes), sortChains(e.instantiations)
	var includers *chart.Origins
	if !exporting {
		includers = e.includers()
	}
	draw := func(title, note string, profile *stacks.Profile) {
		if profile.Totals()[stacks.Root] > 0 {
			e.Draw(chart.Flame{Caption: chart.Caption{Title: title, Note: note}, Profile: profile, Origins: includers})
		}
	}
	overview := !e.filter.drills()
	if overview && len(e.units) > 0 {
		draw("Whole build",
			"All compile time. Templates are shown by set, "+
				"under the header that instantiates them or else under Templates.",
			e.wholeBuild(headers, templates))
	}
	if e.filter.header != nil || overview && exporting {
		profile := stacks.New("header time", report.Nanoseconds)
		headers.copyBelow(stacks.Root, profile, stacks.Root, false)
		draw("Include chains", "Time inside each header, by the chain that includes it.", profile)
	}
	if e.filter.template != nil || overview && exporting {
		profile := stacks.New("template time", report.Nanoseconds)
		for included := range stacks.Node(e.includes.Len()) {
			templates.copyBelow(templates.baseFor(included), profile, stacks.Root, true)
		}
		draw("Instantiation chains", "Time inside each instantiation, by the chain that asks for it.", profile)
	}
	return nil
}

// wholeBuild adds up to the compile time, and gives each header the inclusive time that the tables give it.
func (e *explanation) wholeBuild(headers, templates sortedChains) *stacks.Profile {
	profile := stacks.New("compile time", report.Nanoseconds)
	child := func(parent stacks.Node, name string) stacks.Node { return profile.Child(parent, profile.Intern(name)) }
	frontend := child(stacks.Root, "Frontend")
	backend := child(stacks.Root, "Backend")
	other := child(stacks.Root, "Other")

	headers.copied = func(included, to stacks.Node) {
		instantiating := templates.copyBelow(templates.baseFor(included), profile, to, true)
		profile.AddAt(to, -min(instantiating, headers.Self(included)))
	}
	headers.copyBelow(stacks.Root, profile, child(frontend, "Headers"), true)
	templates.copyBelow(templates.baseFor(stacks.Root), profile, child(frontend, "Templates"), true)
	for _, set := range slices.SortedFunc(slices.Values(e.functionSets.usage().wanted), byName) {
		profile.AddAt(child(backend, set.name), set.inclusive)
	}

	totals := profile.Totals()
	profile.AddAt(frontend, max(e.all.frontend-totals[frontend], 0))
	profile.AddAt(backend, max(e.all.backend-totals[backend], 0))
	profile.AddAt(other, max(e.all.total-profile.Totals()[stacks.Root], 0))
	return profile
}

// sortedChains has the children of each node in order of name, since the order in
// which the workers met the chains differs from one analysis to the next.
type sortedChains struct {
	*chains
	children map[stacks.Node][]stacks.Node
	// copied is told of each node that has been copied. It may be nil.
	copied func(from, to stacks.Node)
}

func sortChains(c *chains) sortedChains {
	children := map[stacks.Node][]stacks.Node{}
	byEntry := func(a, b stacks.Node) int { return byName(c.entryOf(a), c.entryOf(b)) }
	for _, node := range slices.SortedFunc(c.entered, byEntry) {
		children[c.Parent(node)] = append(children[c.Parent(node)], node)
	}
	return sortedChains{chains: c, children: children}
}

// copyBelow adds what lies below a node to a profile, and returns its time. Unless
// all is asked for, only wanted entries and those below them bring their time.
func (c sortedChains) copyBelow(from stacks.Node, profile *stacks.Profile, to stacks.Node, all bool) (time int64) {
	for _, node := range c.children[from] {
		e := c.entryOf(node)
		copied := profile.Child(to, profile.Intern(e.name))
		if all || e.wanted {
			profile.AddAt(copied, c.Self(node))
		}
		if c.copied != nil {
			c.copied(node, copied)
		}
		time += c.Self(node) + c.copyBelow(node, profile, copied, all || e.wanted)
	}
	return time
}
