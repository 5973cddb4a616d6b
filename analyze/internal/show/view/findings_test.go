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
	got := Findings(Distinguish(sections), true)
	if len(got) != 1 || got[0].Where != "rank=0, rank=1 and 3 more" || got[0].Evidence != "rank=0: 1 s" {
		t.Errorf("got %+v", got)
	}
	if all := Findings(Distinguish(sections), false); len(all) != 5 {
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

func TestTheAnswerComesBeforeWhatQualifiesIt(t *testing.T) {
	of := func(code string, level report.Level, prominence report.Prominence) report.Section {
		finding := report.Finding{Code: code, Level: level, Prominence: prominence, Message: code}
		return report.Section{Findings: []report.Finding{finding}}
	}
	sections := []report.Section{
		of("outliers", report.Note, ""), of("steal_time", report.Warning, report.Background),
		of("hot", report.Advice, ""), of("drift", report.Warning, ""),
		of("change_worse", report.Advice, report.Answer), of("limit_exceeded", report.Warning, report.Decisive),
	}
	var got []string
	for _, finding := range Findings(Distinguish(sections), true) {
		got = append(got, finding.Code)
	}
	if want := []string{"limit_exceeded", "change_worse", "hot", "drift", "steal_time", "outliers"}; !slices.Equal(got,
		want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFindingThatNamesItsVariantIsNotTaggedWithIt(t *testing.T) {
	for message, want := range map[string]string{"sleep 2 is worse": "", "between a and sleep 2: noise": "",
		"sleep 25 is worse": "sleep 2"} {
		sections := []report.Section{
			{Variant: "a"}, {Variant: "sleep 2", Findings: []report.Finding{{Message: message}}},
		}
		if got := Findings(Distinguish(sections), true)[0].Where; got != want {
			t.Errorf("%q is tagged %q, want %q", message, got, want)
		}
	}
}

func TestHostNoiseDoesNotCrowdOutASecondVerdict(t *testing.T) {
	var findings []Finding
	for _, code := range []string{"limit_unclear", "limit_unclear", "change_unclear", "change_unclear",
		"busy_neighbours", "steal_time"} {
		level := report.Warning
		if code == "change_unclear" {
			level = report.Advice
		}
		findings = append(findings, Finding{Finding: report.Finding{Code: code, Level: level}})
	}
	findings[4].Prominence, findings[5].Prominence = report.Background, report.Background
	if _, rest := Leading(findings); len(rest) != 1 || rest[0].Code != "steal_time" {
		t.Errorf("left out %v", rest)
	}
}

func TestANoteThatAHeadingGivesDoesNotLead(t *testing.T) {
	chosen, rest := Leading([]Finding{
		{Finding: report.Finding{Code: "user_mode_only", Level: report.Note, Prominence: report.InHeading}},
		{Finding: report.Finding{Code: "outliers", Level: report.Note}},
	})
	if len(chosen) != 1 || chosen[0].Code != "outliers" || tally(rest) != "1 note" {
		t.Errorf("chose %v and left %v", chosen, rest)
	}
}

func TestTwoPassesGiveAFindingOnce(t *testing.T) {
	of := func(variant, pass, hot, lost string) report.Section {
		return report.Section{Variant: variant, Pass: pass, Findings: []report.Finding{
			{Code: "hot", Level: report.Advice, Message: hot}, {Code: "lost", Level: report.Warning, Message: lost},
		}}
	}
	sections := []report.Section{
		of("old", "a", "f has 40%", "Lost 990 ms."), of("old", "b", "f has 42%, and g 10%", "Lost 1.01 s."),
		of("old", "c", "f has 39%", "Lost the end."), of("new", "a", "g has 50%", "Lost 3 ms."),
	}
	want := []string{"f has 40%", "g has 50%", "Lost 990 ms.", "Lost the end.", "Lost 3 ms."}
	for _, brief := range []bool{true, false} {
		var got []string
		for _, finding := range Findings(Distinguish(sections), brief) {
			got = append(got, finding.Message)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
