package timetrace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
)

func (e *explanation) addCharts(ctx context.Context) error {
	frames := e.templateSets.byID()
	note := "Each frame is a template set. --template shows whole names."
	if e.filter.template != nil {
		frames, note = e.templates.byID(), "The matching instantiations, and what they instantiate."
		var shown []*entry
		for node := stacks.Root + 1; int(node) < e.instantiations.Len(); node++ {
			shown = append(shown, frames[e.instantiations.Frame(node)])
		}
		if err := e.fetchNames(ctx, shown); err != nil {
			return err
		}
	}
	// Instantiations also happen inside headers, so one graph of both would count them twice.
	if e.filter.template == nil || e.filter.header != nil {
		e.addFlame("Include chains", "Time inside each header, by the chain that includes it.", "header time", e.includes, e.inclusions.headers, e.filter.header != nil)
	}
	if e.filter.header == nil || e.filter.template != nil {
		e.addFlame("Instantiation chains", note, "template time", e.instantiations, frames, false)
	}
	if timeline := e.timeline(); len(timeline.Tracks) > 0 {
		e.Charts = append(e.Charts, timeline)
	}
	return nil
}

// addFlame gives the chains their names. It adds them in order of name, since
// the order in which the workers met them differs from one analysis to the next.
func (e *explanation) addFlame(title, note, kind string, tree *chains, frames []*entry, onlyWanted bool) {
	children := make([][]stacks.Node, tree.Len())
	for node := stacks.Root + 1; int(node) < tree.Len(); node++ {
		children[tree.Parent(node)] = append(children[tree.Parent(node)], node)
	}
	entryOf := func(node stacks.Node) *entry { return frames[tree.Frame(node)] }
	leadsToWanted := make([]bool, tree.Len())
	for node := stacks.Node(tree.Len() - 1); node > stacks.Root; node-- {
		if leadsToWanted[node] || entryOf(node).wanted {
			leadsToWanted[node], leadsToWanted[tree.Parent(node)] = true, true
		}
	}
	profile := stacks.New(kind, report.Nanoseconds)
	var copyBelow func(from, to stacks.Node, inside bool)
	copyBelow = func(from, to stacks.Node, inside bool) {
		slices.SortFunc(children[from], func(a, b stacks.Node) int { return cmp.Compare(entryOf(a).name, entryOf(b).name) })
		for _, child := range children[from] {
			if !inside && !leadsToWanted[child] {
				continue
			}
			node, counts := profile.Child(to, profile.Intern(entryOf(child).name)), inside || entryOf(child).wanted
			if counts {
				profile.AddAt(node, tree.Self(child))
			}
			copyBelow(child, node, counts)
		}
	}
	copyBelow(stacks.Root, stacks.Root, !onlyWanted)
	if profile.Len() > 1 {
		e.Charts = append(e.Charts, chart.Flame{Caption: chart.Caption{Title: title, Note: note}, Profile: profile})
	}
}

// job is a slice with those inside it.
type job []chart.Slice

func (e *explanation) timeline() chart.Timeline {
	timeline := chart.Timeline{Caption: chart.Caption{Title: "Build timeline"}}
	all := slices.Concat(e.units, e.links)
	dated := keep(all, func(u unit) bool { return u.began > 0 })
	var origin int64
	switch s := e.steps; {
	case s != nil:
		var jobs []job
		for _, step := range s.Steps {
			jobs = append(jobs, job{{Name: step.Outputs[0], Start: step.Start, Duration: step.Duration()}})
		}
		timeline.Tracks, timeline.Note = lanes("ninja", jobs), "The latest ninja run."
		origin = s.Origin
		all = keep(dated, func(u unit) bool {
			return origin > 0 && u.began > origin-clockSlack && u.began < origin+s.Steps[0].End+s.Elapsed
		})
	case len(dated) < len(all):
		timeline.Note = "These traces do not say when they began, so they are laid end to end."
		for i := range all {
			all[i].began, origin = origin-all[i].start, origin+all[i].total
		}
		origin = 0
	case len(all) > 0:
		origin = slices.MinFunc(all, func(a, b unit) int { return cmp.Compare(a.began, b.began) }).began
	}
	var jobs []job
	for _, u := range all {
		zero := max(u.began-origin, -u.start)
		parts := job{{Name: u.name, Start: zero + u.start, Duration: u.total, Detail: u.source}}
		for _, p := range u.phases {
			parts = append(parts, chart.Slice{Name: p.name, Start: zero + p.start, Duration: p.end - p.start})
		}
		jobs = append(jobs, parts)
	}
	timeline.Tracks = append(timeline.Tracks, lanes("compiler", jobs)...)
	return timeline
}

// lanes puts each job on the first lane that is free, as a build's slots would.
func lanes(group string, jobs []job) []chart.Track {
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(a[0].Start, b[0].Start) })
	var tracks []chart.Track
	var busyUntil []int64
	for _, j := range jobs {
		lane := slices.IndexFunc(busyUntil, func(end int64) bool { return end <= j[0].Start })
		if lane < 0 {
			lane, busyUntil = len(tracks), append(busyUntil, 0)
			tracks = append(tracks, chart.Track{Group: group, Name: fmt.Sprintf("job %d", lane+1)})
		}
		tracks[lane].Slices, busyUntil[lane] = append(tracks[lane].Slices, j...), j[0].Start+j[0].Duration
	}
	return tracks
}
