package examine

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// axis is sources whose times can be compared.
type axis struct {
	clock   *observed.Clock // of the execution with which they are aligned; nil for a source by itself
	sources []placed
}

// placed is a source with the section that gave it.
type placed struct {
	own, aligned observed.Source
	section      *compare.Section
}

// addTimelines turns what the sections observed into charts. The sources that
// are aligned with one execution share a timeline, and any other has its own.
// It goes to the first of their sections that has spans. Counters alone are
// only exported, since their analyzer has better plots of them.
func addTimelines(sections []compare.Section, exporting bool) {
	for _, a := range axes(sections) {
		home := slices.IndexFunc(a.sources, func(p placed) bool { return len(p.own.Tracks) > 0 })
		if home >= 0 || exporting {
			section := a.sources[max(home, 0)].section
			timeline := a.timeline()
			timeline.Narrows = a.courses()
			section.Charts = append(section.Charts, timeline)
		}
	}
}

func axes(sections []compare.Section) []*axis {
	var all []*axis
	for i := range sections {
		section := &sections[i]
		for _, source := range section.Observed {
			if _, found := observed.Extent(source); !found {
				continue
			}
			moved, aligned := section.Clock.Align(source)
			at := slices.IndexFunc(all, func(a *axis) bool {
				return aligned && a.clock != nil && *a.clock == *section.Clock
			})
			if at < 0 {
				at = len(all)
				all = append(all, &axis{})
			}
			if aligned {
				all[at].clock = section.Clock
			}
			all[at].sources = append(all[at].sources, placed{source, moved, section})
		}
	}
	return all
}

// timeline leaves a single source its own times, which are those of its section's tables.
func (a *axis) timeline() chart.Timeline {
	if len(a.sources) == 1 {
		source := a.sources[0].own
		caption := chart.Caption{Title: source.Name, Note: source.Note}
		return chart.Timeline{Caption: caption, Sources: []observed.Source{source}}
	}
	var sources []observed.Source
	var names, notes []string
	for _, p := range a.sources {
		sources = append(sources, p.aligned)
		names = append(names, p.own.Name)
		if p.own.Note != "" {
			notes = append(notes, p.own.Note)
		}
	}
	const mostNames = 6
	notes = slices.Insert(lists.Distinct(notes), 0,
		"On the execution's clock: "+units.List(lists.Distinct(names), mostNames)+".")
	return chart.Timeline{Caption: chart.Caption{Title: "Timeline", Note: strings.Join(notes, " ")}, Sources: sources}
}

// courses gives those of the flame graphs whose sections have a source on the axis.
func (a *axis) courses() []chart.Narrowed {
	var all []chart.Narrowed
	for _, p := range a.sources {
		var shift int64
		if len(a.sources) > 1 {
			shift = p.own.Origin - p.aligned.Origin
		}
		for _, c := range p.section.Charts {
			if flame, is := chart.As[chart.Flame](c); is && flame.Course != nil {
				all = append(all, chart.Narrowed{Course: flame.Course, Shift: shift})
			}
		}
	}
	return all
}
