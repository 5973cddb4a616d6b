package timetrace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/ninja"
	"github.com/perfrig/perfrig/internal/lists"
)

// job is a span, followed by those inside it.
type job []observed.Span

// timeline gives ninja's steps and the compilers' phases.
func (e *explanation) timeline() observed.Source {
	source := observed.Source{Name: "Build timeline"}
	var tracks observed.Recorder
	all := slices.Concat(e.units, e.links)
	dated := lists.Filter(all, func(u *unit) bool { return u.began > 0 })
	var compiles []job
	switch s := e.steps; {
	case s != nil:
		source.Note = "The latest ninja run."
		source.Origin = s.Origin
		steps := lists.Map(s.Steps, func(step ninja.Step) job {
			return job{{Name: step.Name(), Start: step.Start, End: step.End}}
		})
		tool := "ninja"
		if s.areProcesses() {
			tool, source.Note = "steps", ""
		}
		addJobs(&tracks, tool, steps)
		for _, u := range dated {
			if s.ranAt(u.began) {
				compiles = append(compiles, u.job(max(u.began-s.Origin, -u.start)))
			}
		}
	case len(dated) < len(all):
		source.Note = "These traces do not say when they began, so they are laid end to end."
		var end int64
		for _, u := range all {
			compiles = append(compiles, u.job(end-u.start))
			end += u.total
		}
	case len(all) > 0:
		source.Origin = slices.MinFunc(all, func(a, b *unit) int { return cmp.Compare(a.began, b.began) }).began
		for _, u := range all {
			compiles = append(compiles, u.job(u.began-source.Origin))
		}
	}
	addJobs(&tracks, "compiler", compiles)
	source.Tracks = tracks.Tracks()
	if source.Origin > 0 {
		source.Base = observed.Wall
	}
	return source
}

// job is the unit with its phases, with the 0 of its trace at the given time.
func (u *unit) job(zero int64) job {
	spans := job{{Name: u.name, Start: zero + u.start, End: zero + u.start + u.total, Detail: u.source}}
	for _, p := range u.phases {
		spans = append(spans, observed.Span{Name: p.Name, Start: zero + p.Start, End: zero + p.End})
	}
	return spans
}

// addJobs puts each job on the first lane that is free, as a build's slots would.
func addJobs(tracks *observed.Recorder, program string, jobs []job) {
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(a[0].Start, b[0].Start) })
	var lanes observed.Lanes
	for _, spans := range jobs {
		slot := observed.Task{Kind: observed.Lane, Process: program, Name: fmt.Sprint("job ", lanes.Apart(spans[0])+1)}
		for _, span := range spans {
			tracks.Add(slot, span)
		}
	}
}
