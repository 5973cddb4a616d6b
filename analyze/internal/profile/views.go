package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

// views gives the tables, findings and flame graph of any profile.
func views(profile *stacks.Profile, options analyzer.Options) report.Section {
	weights := profile.ByFrame()
	leaves := slices.DeleteFunc(slices.Clone(weights.Frames), func(f stacks.FrameWeight) bool { return f.Self == 0 })
	callers, common := withoutCommon(weights.Frames)

	bySelf := ranking("self", leaves, weights.All, profile.Unit, func(f stacks.FrameWeight) int64 { return f.Self })
	bySelf.Title = "Hottest functions, by themselves"
	byTotal := ranking("total", callers, weights.All, profile.Unit, func(f stacks.FrameWeight) int64 { return f.Total })
	byTotal.Title = "Hottest functions, with what they call"
	if common > 0 {
		byTotal.Title += fmt.Sprintf(" (without the %d in every complete stack)", common)
	}

	section := report.Section{Tables: []report.Table{bySelf, byTotal}}
	if weights.Truncated > 0 {
		section.Findings = append(section.Findings, report.Finding{
			Code: "stacks_truncated", Level: report.Note,
			Message:  fmt.Sprintf("%s of the stacks are truncated, so the totals of outer functions are too low.", units.Percent(share(weights.Truncated, weights.All))),
			Evidence: fmt.Sprintf("%s of %s", units.Format(float64(weights.Truncated), profile.Unit), units.Format(float64(weights.All), profile.Unit)),
		})
	}
	if options.Charts {
		section.Charts = append(section.Charts, chart.Flame{Caption: chart.Caption{Title: "Flame graph"}, Profile: profile})
	}
	return section
}

// withoutCommon drops the frames that every stack shares, which would head
// the list and say nothing. A profile of one stack has no others, and keeps them.
func withoutCommon(frames []stacks.FrameWeight) (kept []stacks.FrameWeight, dropped int) {
	kept = slices.DeleteFunc(slices.Clone(frames), func(f stacks.FrameWeight) bool { return f.Common })
	if len(kept) == 0 {
		return slices.Clone(frames), 0
	}
	return kept, len(frames) - len(kept)
}

// ranking sorts frames by one of their weights, which is named kind.
func ranking(kind string, frames []stacks.FrameWeight, all int64, unit string, weight func(stacks.FrameWeight) int64) report.Table {
	slices.SortFunc(frames, func(a, b stacks.FrameWeight) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Name, b.Name))
	})
	table := report.Table{
		Name: "functions_by_" + kind, Key: []string{"function"},
		Columns: []report.Column{{Name: "function"}, {Name: kind + "_percent", Unit: report.Percent}, {Name: kind, Unit: unit}},
	}
	for _, frame := range frames {
		table.Rows = append(table.Rows, report.Row{"function": frame.Name, kind + "_percent": share(weight(frame), all), kind: weight(frame)})
	}
	return table
}

func share(part, whole int64) float64 { return 100 * float64(part) / float64(whole) }
