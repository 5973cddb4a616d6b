package view

import (
	"slices"
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
)

func TestABriefReportGivesEachReasonOnce(t *testing.T) {
	type gaps = []report.Unavailable
	gap := func(name string, state report.State, reason string) report.Unavailable {
		return report.Unavailable{Name: name, State: state, Reason: reason}
	}
	var many gaps
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		many = append(many, gap(name, report.Absent, "no "+name))
	}
	for _, test := range []struct {
		name     string
		sections []report.Section
		want     []string
	}{
		{"across analyzers", []report.Section{
			{
				Analyzer:    "counters",
				Unavailable: gaps{gap("cycles", report.Unsupported, "no PMU"), gap("faults", report.Denied, "no PMU")},
			},
			{Analyzer: "energy", Unavailable: gaps{gap("joules", report.Unsupported, "no PMU")}},
		}, []string{"unsupported: cycles, joules — no PMU", "denied: faults — no PMU"}},
		{"with its owner where another has the figure", []report.Section{
			{Analyzer: "any", Variant: "good", Metrics: []report.Metric{{Name: "b"}}},
			{Analyzer: "any", Variant: "bad", Unavailable: many[:2]},
		}, []string{"absent: a — no a", "absent: b [bad] — no b"}},
		{"and with the owner of each figure, among several kinds", []report.Section{
			{Analyzer: "any", Variant: "x", Kind: "1", Metrics: []report.Metric{{Name: "b"}},
				Unavailable: gaps{gap("a", report.Absent, "no")}},
			{Analyzer: "any", Variant: "y", Kind: "2", Metrics: []report.Metric{{Name: "a"}},
				Unavailable: gaps{gap("b", report.Absent, "no")}},
		}, []string{"absent: a [x] — no", "absent: b [y] — no"}},
		{"but not for a section of details", []report.Section{
			{
				Analyzer: "any", Variant: "hidden", Metrics: []report.Metric{{Name: "time", Detail: true}},
				Unavailable: many[:1],
			},
			{Analyzer: "any", Variant: "shown", Unavailable: many[1:2]},
		}, []string{"absent: b — no b"}},
		{"and of many only the state", []report.Section{{Analyzer: "any", Unavailable: many}}, []string{
			"absent: a — no a", "absent: b — no b", "absent: c — no c", "absent: d — no d", "absent: e — no e",
			"absent: f, g — see --top 0",
		}},
	} {
		blocks := Compose(&report.Report{Sections: test.sections}, true).Blocks
		if got := blocks[len(blocks)-1].Gaps; !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
