package view

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
)

// Gap is the figures that are missing for one reason.
type Gap struct {
	Names []string
	report.Unavailable
	where string // whose they are, unless everyone's
}

// Gaps groups what is unavailable by its reason.
func Gaps(sections ...*report.Section) []Gap {
	var gaps []Gap
	for _, section := range sections {
		for _, missing := range section.Unavailable {
			name := Clean(missing.Name)
			missing.Name = ""
			at := slices.IndexFunc(gaps, func(g Gap) bool { return g.Unavailable == missing })
			if at < 0 {
				at, gaps = len(gaps), append(gaps, Gap{Unavailable: missing})
			}
			gaps[at].Names = appendNew(gaps[at].Names, name)
		}
	}
	return gaps
}

// Sentence names up to limit figures (0 for all), their state, the reason and the remedy.
func (g Gap) Sentence(limit int) string {
	sentence := strings.ReplaceAll(string(g.State), "_", " ") + ": " + List(g.Names, limit)
	if g.where != "" {
		sentence += " [" + g.where + "]"
	}
	if g.Reason != "" {
		sentence += " — " + strings.TrimSuffix(g.Reason, ".")
	}
	if g.Remedy != "" {
		sentence += "; " + g.Remedy
	}
	return Clean(sentence)
}

// gapSentences says what the sections of a block lack. A brief block gives the
// first reasons, and of the rest only the states.
func gapSentences(sections []*report.Section, identities []Identity, brief bool) []string {
	const mostReasons, mostNames = 3, 4
	gaps, names := Gaps(sections...), 0
	for i := range gaps {
		gaps[i].where = gaps[i].owners(sections, identities)
	}
	if brief {
		if names = mostNames; len(gaps) > mostReasons {
			gaps = append(gaps[:mostReasons-1], byState(gaps[mostReasons-1:])...)
		}
	}
	var sentences []string
	for _, gap := range gaps {
		sentences = append(sentences, gap.Sentence(names))
	}
	return sentences
}

// owners names the sections that have the gap, or nothing if all do.
func (g Gap) owners(sections []*report.Section, identities []Identity) string {
	const mostOwners = 2
	var owners []string
	for i, section := range sections {
		if slices.ContainsFunc(Gaps(section), func(own Gap) bool { return own.Unavailable == g.Unavailable }) {
			owners = append(owners, identities[i].String())
		}
	}
	if len(owners) == len(sections) {
		return ""
	}
	return List(slices.DeleteFunc(owners, func(owner string) bool { return owner == "" }), mostOwners)
}

// byState joins gaps, without their reasons.
func byState(gaps []Gap) []Gap {
	var joined []Gap
	for _, gap := range gaps {
		at := slices.IndexFunc(joined, func(g Gap) bool { return g.State == gap.State })
		if at < 0 {
			at, joined = len(joined), append(joined, Gap{Unavailable: report.Unavailable{State: gap.State, Reason: "see --top 0"}})
		}
		for _, name := range gap.Names {
			joined[at].Names = appendNew(joined[at].Names, name)
		}
	}
	return joined
}
