package view

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// Gap is the figures that are missing for one reason.
type Gap struct {
	names []string
	cause
}

type cause struct {
	report.Unavailable        // without its name
	where              string // whose the figures are, unless everyone's
}

func causeOf(missing report.Unavailable) cause {
	missing.Name = ""
	return cause{Unavailable: missing}
}

// Gaps groups what is unavailable by its reason.
func Gaps(sections ...Section) []Gap {
	var gaps []Gap
	for _, section := range sections {
		for _, missing := range section.Unavailable {
			gaps = append(gaps, Gap{[]string{Clean(missing.Name)}, causeOf(missing)})
		}
	}
	return byCause(gaps)
}

// byCause makes one gap of those that have the same cause.
func byCause(gaps []Gap) []Gap {
	return lists.Map(lists.GroupBy(gaps, func(g Gap) cause { return g.cause }), func(same []Gap) Gap {
		names := lists.Map(same, func(g Gap) []string { return g.names })
		return Gap{lists.Distinct(slices.Concat(names...)), same[0].cause}
	})
}

// Sentence names up to limit figures (0 for all), their state, the reason and the remedy.
func (g Gap) Sentence(limit int) string {
	sentence := strings.ReplaceAll(string(g.State), "_", " ") + ": " + units.List(g.names, limit)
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

func sentences(gaps []Gap, names int) []string {
	return lists.Map(gaps, func(g Gap) string { return g.Sentence(names) })
}

// ownedGaps gives what the sections of one analyzer lack. A gap names its sections if
// another has the figure, since it would else seem to deny what is shown.
func ownedGaps(sections []Section) []Gap {
	const mostOwners = 2
	_, sections = split(sections)
	// Where every figure of a section is a detail, so is what it lacks.
	gaps := Gaps(lists.Filter(sections, func(s Section) bool { return len(s.Metrics) == 0 || s.showsFigures() })...)
	var owned []Gap
	for _, gap := range gaps {
		for _, name := range gap.names {
			lacks := func(missing report.Unavailable) bool {
				return causeOf(missing) == gap.cause && Clean(missing.Name) == name
			}
			var owners []string
			for _, section := range sections {
				if len(section.Identity) > 0 && slices.ContainsFunc(section.Unavailable, lacks) {
					owners = append(owners, section.Identity.String())
				}
			}
			one := Gap{[]string{name}, gap.cause}
			if len(owners) < len(sections) && slices.ContainsFunc(sections, one.isIn) {
				one.where = units.List(owners, mostOwners)
			}
			owned = append(owned, one)
		}
	}
	return byCause(owned)
}

// isIn reports whether a section has one of the gap's figures.
func (g Gap) isIn(s Section) bool {
	return slices.ContainsFunc(s.Metrics, func(m report.Metric) bool { return slices.Contains(g.names, m.Name) }) ||
		slices.ContainsFunc(s.Tables, func(t report.Table) bool { return slices.Contains(g.names, t.Name) })
}

// summarized gives each reason once. Past the first few, it gives only the states.
func summarized(gaps []Gap) []string {
	const mostReasons, mostNames = 6, 6
	gaps = byCause(gaps)
	for i := mostReasons - 1; len(gaps) > mostReasons && i < len(gaps); i++ {
		gaps[i].cause = causeOf(report.Unavailable{State: gaps[i].State, Reason: "see --top 0"})
	}
	return sentences(byCause(gaps), mostNames)
}
