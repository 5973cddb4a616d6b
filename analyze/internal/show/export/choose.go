// Package export writes one chart of a report for another program to open.
//
// Unlike the page, an export is whole. Only the SVG, which is a picture and
// not data, leaves out frames too narrow to see, and says so.
package export

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// Formats lists those that need no code of an analyzer's own.
func Formats() []string { return []string{"folded", "pprof", "flamegraph", "perfetto", "dot"} }

// Candidate is a chart that can be written in the format that was asked for.
type Candidate struct {
	Name  string
	Write func(io.Writer) error
	// Note is what the user must know, and the format has no place for.
	Note string
	// Part says that an earlier candidate holds this one.
	Part bool
}

// Candidates lists them in the report's order.
func Candidates(r *report.Report, format string) []Candidate {
	if format == "perfetto" {
		return traces(r)
	}
	var found []Candidate
	for _, section := range view.Distinguish(r.Sections) {
		for _, c := range section.Charts {
			if write := writer(c, format); write != nil {
				name := view.Heading(c.Heading(), section.Analyzer) + inBrackets(section.Identity)
				found = append(found, Candidate{Name: name, Write: write})
			}
		}
	}
	return found
}

// traces lists a trace for each variant with all its timelines, and then, where
// that has several, a trace for each of them.
func traces(r *report.Report) []Candidate {
	var timelines []sectionTimeline
	for _, section := range view.Distinguish(r.Sections) {
		for _, c := range section.Charts {
			if timeline, is := chart.As[chart.Timeline](c); is {
				timelines = append(timelines, sectionTimeline{timeline, section})
			}
		}
	}
	trace := func(of ...sectionTimeline) Candidate {
		name := of[0].Title + inBrackets(of[0].section.Identity)
		return Candidate{Name: name, Write: func(w io.Writer) error { return perfetto(w, of) }}
	}
	var wholes, parts []Candidate
	for _, own := range lists.GroupBy(timelines, sectionTimeline.variant) {
		whole := trace(own...)
		if len(own) > 1 {
			whole.Name = "All timelines" + own[0].variant()
			whole.Note = fmt.Sprintf("the trace has %d clocks that are not known to be aligned: "+
				"each starts at 0, so compare times only within one", len(own))
			for _, timeline := range own {
				part := trace(timeline)
				part.Part = true
				parts = append(parts, part)
			}
		}
		wholes = append(wholes, whole)
	}
	return append(wholes, parts...)
}

// variant names those fields of the section's identity that all sections of its variant have.
func (t sectionTimeline) variant() string {
	s := t.section
	shared := view.IdentityOf(&report.Section{Workload: s.Workload, Params: s.Params, Variant: s.Variant, Host: s.Host})
	return inBrackets(lists.Filter(shared, func(field view.Field) bool { return slices.Contains(s.Identity, field) }))
}

func inBrackets(identity view.Identity) string {
	if len(identity) == 0 {
		return ""
	}
	return " [" + identity.String() + "]"
}

// writer is nil when the chart has no form in that format.
func writer(c report.Chart, format string) func(io.Writer) error {
	if file, is := chart.As[chart.File](c); is && file.Format == format {
		return file.Write
	}
	if graph, is := chart.As[chart.Graph](c); is && format == "dot" {
		return func(w io.Writer) error { return dot(w, graph) }
	}
	flame, is := chart.As[chart.Flame](c)
	switch {
	case !is || flame.Profile == nil:
	case format == "folded":
		return func(w io.Writer) error { return folded(w, flame.Profile) }
	case format == "pprof":
		return func(w io.Writer) error { return writePprof(w, flame.Profile) }
	case format == "flamegraph":
		return func(w io.Writer) error { return flameGraph(w, flame) }
	}
	return nil
}

// Choose finds the candidate with a number, counted from 1, or with the words
// in its name. Words that fit a whole and its parts take the whole. No choice is the first.
func Choose(candidates []Candidate, choice string) (int, error) {
	if choice == "" {
		return 0, nil
	}
	if number, err := strconv.Atoi(choice); err == nil && number >= 1 && number <= len(candidates) {
		return number - 1, nil
	}
	if at := slices.IndexFunc(candidates, func(c Candidate) bool { return c.Name == choice }); at >= 0 {
		return at, nil
	}
	var all, matches []int
	for i, candidate := range candidates {
		all = append(all, i)
		if strings.Contains(strings.ToLower(candidate.Name), strings.ToLower(choice)) {
			matches = append(matches, i)
		}
	}
	wholes := lists.Filter(matches, func(i int) bool { return !candidates[i].Part })
	if len(wholes) == 1 {
		return wholes[0], nil
	}
	switch len(matches) {
	case 0:
		return 0, fmt.Errorf("no chart matches %q; the choices are %s", choice, Menu(candidates, all))
	case 1:
		return matches[0], nil
	}
	return 0, fmt.Errorf("%q matches several charts; give a number: %s", choice, Menu(candidates, matches))
}

// Menu names some of the candidates with their numbers.
func Menu(candidates []Candidate, indices []int) string {
	entry := func(i int) string { return fmt.Sprintf("%d (%s)", i+1, candidates[i].Name) }
	return units.List(lists.Map(indices, entry), 8)
}
