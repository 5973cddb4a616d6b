package view

import (
	"slices"
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
)

func TestGapsKeepTheirOwnersAndStates(t *testing.T) {
	gap := func(name string, state report.State) report.Unavailable {
		return report.Unavailable{Name: name, State: state, Reason: "no " + name}
	}
	everywhere := gap("a", report.Unsupported)
	r := &report.Report{Sections: []report.Section{
		{Analyzer: "any", Variant: "good", Unavailable: []report.Unavailable{everywhere}},
		{Analyzer: "any", Variant: "bad", Unavailable: []report.Unavailable{
			everywhere, gap("b", report.Absent), gap("c", report.Denied), gap("d", report.Unsupported), gap("e", report.Denied),
		}},
	}}
	want := []string{
		"unsupported: a — no a", "absent: b [bad] — no b", "denied: c, e — see --top 0", "unsupported: d — see --top 0",
	}
	if got := Compose(r, true).Blocks[0].Gaps; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
