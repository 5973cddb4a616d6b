package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

// narrowFrames stands for the callees that have no room on the page. Left in their caller, they would pass for its
// self weight.
const narrowFrames = "[narrow frames]"

// flame sends the call tree itself. The script lays out what is in view, in either direction.
func (p *page) flame(flame *chart.Flame) *figure {
	f := p.newFigure(chart.FlameKind, flame.Caption)
	tree := mergeByName(flame)
	width := func(node stacks.Node) int64 { return max(tree.totals[node], tree.before[node]) }
	children, omitted := view.Callees(tree.Profile, width, p.limits.frames)
	f.omit(omitted, "frame",
		"Not drawn: the narrowest %s, whose weight stays in "+narrowFrames+". perfrig export --to folded has all.")
	if vanished := tree.vanished(); vanished > 0 {
		f.LeftOut += fmt.Sprintf(" Stacks that only the baseline has have no width here: %s of it.",
			units.Percent(100*float64(vanished)/float64(tree.before[stacks.Root])))
	}

	names := p.newDictionary()
	var depths, frames, selves, befores []int64
	add := func(name string, depth, self, before int64) {
		frames = append(frames, names.add(name))
		depths = append(depths, depth)
		selves = append(selves, self)
		befores = append(befores, before)
	}
	// places has each node's index in those lists. One that is left out has that of the narrow frames above it.
	places, rests := make([]int, tree.Len()), make([]int, tree.Len())
	var walk func(node stacks.Node, name string, depth int64)
	walk = func(node stacks.Node, name string, depth int64) {
		places[node] = len(frames)
		add(name, depth, tree.Self(node), tree.selfBefore[node])
		rest, restBefore := tree.totals[node]-tree.Self(node), tree.before[node]-tree.selfBefore[node]
		for _, child := range children[node] {
			walk(child, tree.Name(tree.Frame(child)), depth+1)
			rest, restBefore = rest-tree.totals[child], restBefore-tree.before[child]
		}
		if rest+restBefore > 0 {
			rests[node] = len(frames)
			add(narrowFrames, depth+1, rest, restBefore)
		}
	}
	walk(stacks.Root, "all", 0)
	for node := stacks.Root + 1; int(node) < tree.Len(); node++ {
		if places[node] == 0 {
			rests[node] = rests[tree.Parent(node)]
			places[node] = rests[node]
		}
	}

	data := object{
		"type": p.text(flame.Profile.Type), "unit": p.text(flame.Profile.Unit), "thinned": omitted > 0,
		"names": frames, "depths": depths, "self": selves, "measure": flame.Measure, "other": p.otherMeasure(flame),
	}
	if flame.Baseline != nil {
		data["before"] = befores
	}
	if flame.Course != nil {
		data["course"] = p.course(flame.Course, func(node stacks.Node) int { return places[tree.merged[node]] })
	}
	if flame.Origins != nil && len(flame.Origins.ByName) > 0 {
		data["origins"] = p.origins(flame.Origins, names)
	}
	data["inlined"], data["interpreted"] = selfHolders(flame.Profile, names)
	data["texts"] = names.texts
	f.Data = data
	return f
}

// selfHolders gives the names by which the tables place self weight: an inlined function leaves its own to its
// caller, and an interpreter's function takes that of the native code below it.
func selfHolders(profile *stacks.Profile, names *dictionary) (inlined, interpreted []int64) {
	inlined, interpreted = []int64{}, []int64{}
	seen := map[stacks.FrameID]bool{}
	for node := stacks.Root + 1; int(node) < profile.Len(); node++ {
		id := profile.Frame(node)
		if seen[id] {
			continue
		}
		seen[id] = true
		name, isDrawn := names.index[profile.Name(id)]
		switch kind := profile.Lookup(id).Kind; {
		case isDrawn && kind == stacks.Inlined:
			inlined = append(inlined, name)
		case isDrawn && kind.OfInterpreter():
			interpreted = append(interpreted, name)
		}
	}
	return inlined, interpreted
}

// otherMeasure finds the graph of the same subject that measures the other kind of time. It may be nil.
func (p *page) otherMeasure(flame *chart.Flame) object {
	isOwn := func(x exhibit) bool { return x.flame != nil && x.flame.Profile == flame.Profile }
	own, found := lists.Find(p.charts, isOwn)
	if !found || flame.Measure == "" {
		return nil
	}
	for _, other := range p.charts {
		if other.flame == nil || other.flame.Measure == "" || other.flame.Measure == flame.Measure {
			continue
		}
		// A service's graph has a label that the graph of its load generator lacks.
		alike := slices.Equal(labelNames(own.section), labelNames(other.section))
		if alike && (other.flame.Baseline == nil) == (flame.Baseline == nil) && sameSubject(own.section, other.section) {
			return object{"id": other.id}
		}
	}
	return nil
}

func labelNames(s view.Section) []string {
	return lists.Filter(slices.Sorted(maps.Keys(s.Labels)), func(name string) bool { return name != "event" })
}

// course gives each start as the time since the one before, which takes fewer digits.
func (p *page) course(course *chart.Course, place func(stacks.Node) int) object {
	course = course.Within(p.limits.slices)
	slices.SortStableFunc(course.Pieces, func(a, b chart.Piece) int { return cmp.Compare(a.Start, b.Start) })
	pieces := make([][4]int64, len(course.Pieces))
	var last int64
	for i, piece := range course.Pieces {
		pieces[i] = [4]int64{piece.Start - last, piece.End - piece.Start, int64(place(piece.Node)), piece.Weight}
		last = piece.Start
	}
	return object{"grid": course.Grid, "pieces": pieces}
}

// origins shares the room evenly, so that each name keeps its heaviest parts.
func (p *page) origins(origins *chart.Origins, names *dictionary) object {
	most := max(4*p.limits.frames/max(len(origins.ByName), 1), 1)
	byName := []object{}
	for _, name := range slices.Sorted(maps.Keys(origins.ByName)) {
		if _, isDrawn := names.index[name]; !isDrawn {
			continue
		}
		heaviest := slices.SortedFunc(slices.Values(origins.ByName[name]), func(a, b chart.Part) int {
			return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Label, b.Label))
		})
		parts := lists.Map(lists.First(heaviest, most), func(part chart.Part) [3]int64 {
			return [3]int64{names.add(part.Label), names.add(part.Text), part.Weight}
		})
		byName = append(byName, object{"name": names.add(name), "parts": parts, "omitted": len(heaviest) - len(parts)})
	}
	return object{"title": p.text(origins.Title), "asCallers": origins.AsCallers, "lists": byName}
}
