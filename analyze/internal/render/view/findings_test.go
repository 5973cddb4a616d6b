package view

import (
	"fmt"
	"slices"
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
)

func TestOneFindingNamesItsSectionsAndWhoseEvidenceItGives(t *testing.T) {
	var sections []report.Section
	for rank := range 5 {
		sections = append(sections, report.Section{
			Analyzer: "any", Pass: "clean", Labels: map[string]string{"case": "same", "rank": fmt.Sprint(rank)},
			Findings: []report.Finding{{Level: report.Advice, Message: "slow", Evidence: fmt.Sprint(rank+1, " s")}},
		})
	}
	got := Findings(sections, Distinguish(sections), true)
	if len(got) != 1 || got[0].Where != "rank=0, rank=1 and 3 more" || got[0].Evidence != "rank=0: 1 s" {
		t.Errorf("got %+v", got)
	}
	if all := Findings(sections, Distinguish(sections), false); len(all) != 5 {
		t.Errorf("in full, got %+v", all)
	}
}

func TestWarningsDoNotCrowdOutTheAnswer(t *testing.T) {
	var findings []Finding
	for _, code := range []string{"w1", "w1", "w2", "w3", "w4", "w5", "a1", "a2", "n1"} {
		level := map[byte]report.Level{'w': report.Warning, 'a': report.Advice, 'n': report.Note}[code[0]]
		findings = append(findings, Finding{Finding: report.Finding{Code: code, Level: level}})
	}
	chosen, rest := Leading(findings)
	var got []string
	for _, finding := range chosen {
		got = append(got, finding.Code)
	}
	if want := []string{"w1", "w2", "w3", "a1", "a2"}; !slices.Equal(got, want) || tally(rest) != "3 warnings, 1 note" {
		t.Errorf("got %v and %s, want %v", got, tally(rest), want)
	}
}
