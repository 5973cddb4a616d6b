package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// Finding is said once for all the sections that came to it.
type Finding struct {
	report.Finding
	Section int    // the first of them, whose evidence this is
	Where   string // which they are, if the report has others
}

// Findings gathers a report's findings, in the order in which they are read.
// With brief, one message is one finding even where its evidence differs.
func Findings(sections []Section, brief bool) []Finding {
	var all []Finding
	told := passFindings{}
	for _, section := range withoutSoleLabels(sections) {
		for _, finding := range section.Findings {
			if !told.repeats(section.Section, finding) {
				all = append(all, Finding{finding, section.Index, section.Identity.String()})
			}
		}
	}
	groups := lists.GroupBy(all, func(f Finding) report.Finding {
		if brief {
			f.Evidence, f.Next, f.Table, f.Chart = "", "", "", ""
		}
		return f.Finding
	})
	findings := lists.Map(groups, func(same []Finding) Finding {
		finding := same[0]
		places := lists.Map(same, func(f Finding) string { return f.Where })
		places = slices.Compact(lists.Filter(places, func(place string) bool { return place != "" }))
		differs := slices.ContainsFunc(same, func(f Finding) bool { return f.Evidence != finding.Evidence })
		if differs && len(places) > 1 && finding.Evidence != "" {
			finding.Evidence = places[0] + ": " + finding.Evidence
		}
		finding.Where = units.List(places, 2)
		if sections[finding.Section].Variant != "" && mentions(finding.Message, finding.Where) {
			finding.Where = ""
		}
		return finding
	})
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.place(), b.place()) })
	return findings
}

// passFindings has the pass that first came to each finding about a subject.
type passFindings map[[4]string]string

var figure = lazyregexp.New(`\b\d[\d.,]*( ([nµm]?s|[KMGT]i?B|B)\b)?`)

// repeats reports whether another pass has come to the same finding. Its figures differ, as each pass is an
// execution of its own. Warnings of one code may have different causes, so their words must be the same too.
func (p passFindings) repeats(section *report.Section, finding report.Finding) bool {
	subject := slices.DeleteFunc(IdentityOf(section), func(f Field) bool { return f.Name == "pass" })
	key := [4]string{section.Analyzer, subject.String(), finding.Code}
	if finding.Level == report.Warning {
		key[3] = figure().ReplaceAllString(finding.Message, "")
	}
	first, known := p[key]
	if !known {
		p[key] = section.Pass
	}
	return known && first != section.Pass
}

// dropRepeatedSteps leaves each next step only to the first finding that has it.
func dropRepeatedSteps(findings []Finding) {
	given := map[string]bool{}
	for i, finding := range findings {
		if given[finding.Next] {
			findings[i].Next = ""
		}
		given[finding.Next] = true
	}
}

// mentions reports whether a message has a name as whole words.
func mentions(message, name string) bool {
	message = " " + message + " "
	return slices.ContainsFunc([]string{" ", ": ", ", ", ". "}, func(end string) bool {
		return strings.Contains(message, " "+name+end)
	})
}

// Answers reports whether a finding tells the outcome, rather than how to read it.
func (f Finding) Answers() bool { return f.Level == report.Advice || f.Prominence == report.Decisive }

// place puts the answer before what qualifies it. A noisy host is the same
// news in every report made on it, so it is the last of the warnings.
func (f Finding) place() int {
	const (
		decisive = iota
		answer
		advice
		warning
		background
		note
	)
	switch {
	case f.Level == report.Advice && f.Prominence == report.Answer:
		return answer
	case f.Level == report.Advice:
		return advice
	case f.Level != report.Warning:
		return note
	case f.Prominence == report.Decisive:
		return decisive
	case f.Prominence == report.Background:
		return background
	}
	return warning
}

// topic is the code, but the signs of a noisy host are one piece of news.
func (f Finding) topic() string {
	if f.Prominence == report.Background {
		return string(report.Background)
	}
	return f.Code
}

func rank(level report.Level) int {
	switch level {
	case report.Warning:
		return 0
	case report.Advice:
		return 1
	}
	return 2
}

// Leading picks the findings that a report opens with. Warnings
// and advice take turns, so that neither crowds out the other, and a topic's
// second finding waits until every other topic has been heard. Notes only get
// the room that is left.
func Leading(findings []Finding) (chosen, rest []Finding) {
	const most, mostWithNotes = 5, 3
	// A finding's repeat counts the earlier ones of its topic, and its turn those of its level and repeat.
	type claim struct{ at, isNote, repeat, turn int }
	claims := make([]claim, len(findings))
	repeats, turns := map[string]int{}, map[[2]int]int{}
	for i, finding := range findings {
		repeat, level := repeats[finding.topic()], rank(finding.Level)
		claims[i] = claim{i, level / 2, repeat, turns[[2]int{level, repeat}]}
		repeats[finding.topic()]++
		turns[[2]int{level, repeat}]++
	}
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(a.isNote-b.isNote, a.repeat-b.repeat, a.turn-b.turn)
	})
	shown := make([]bool, len(findings))
	for place, c := range claims {
		hasRoom := place < mostWithNotes || place < most && c.isNote == 0 || findings[c.at].Prominence == report.Shown
		shown[c.at] = hasRoom && findings[c.at].Prominence != report.InHeading
	}
	for i, finding := range findings {
		if shown[i] {
			chosen = append(chosen, finding)
		} else {
			rest = append(rest, finding)
		}
	}
	return chosen, rest
}

// tally counts findings by level, in words.
func tally(findings []Finding) string {
	var left [3]int
	for _, finding := range findings {
		left[rank(finding.Level)]++
	}
	var counts []string
	for level, words := range []string{units.Plural(left[0], "warning"), units.Plural(left[1], "piece") + " of advice",
		units.Plural(left[2], "note")} {
		if left[level] > 0 {
			counts = append(counts, words)
		}
	}
	return strings.Join(counts, ", ")
}
