package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// movedRows is a table of moves, the largest first.
type movedRows struct {
	section int // its position among those of the pair
	table   report.Table
	unit    string
	moves   []move
}

// growth is the row of such a table that changed the most in the direction of the lead.
type growth struct {
	movedRows
	move
}

// nameWhatGrew adds a finding that says where the lead's change lies: in what grew if the lead got worse, and in what
// shrank if it got better. Where the lead may be noise, so may the rows, and nothing is said.
func (p *pair) nameWhatGrew(sections []report.Section, tables []movedRows) {
	lead := p.lead()
	if lead == nil && len(p.changes) > 0 {
		lead = p.changes[0] // collapsed stacks, for one, have no headline
	}
	if lead == nil || !lead.hasMoved() {
		return
	}
	sign, verb := 1.0, "grew"
	if Verdict(lead.to.Better, lead.Candidate > lead.Baseline) == Better {
		sign, verb = -1, "shrank"
	}
	var largest []growth
	for _, rows := range tables {
		g, found := rows.largest(sign)
		// A function by itself says more than one with what it calls, whose table comes later.
		repeats := func(other growth) bool { return other.table.Key[0] == g.table.Key[0] || other.name() == g.name() }
		if found && p.isExplainedBy(g) && !slices.ContainsFunc(largest, repeats) {
			largest = append(largest, g)
		}
	}
	told := lists.First(lists.Filter(largest, func(g growth) bool {
		dwarfs := func(other growth) bool { return other.unit == g.unit && other.size() > 4*g.size() }
		return !slices.ContainsFunc(largest, dwarfs)
	}), listed)
	if len(told) == 0 {
		return
	}
	amounts := lists.Map(told, func(g growth) string { return g.name() + " by " + units.Format(g.size(), g.unit) })
	finding := largestChange.Of("What "+verb+" the most: "+strings.Join(amounts, "; ")+".",
		strings.Join(lists.Map(told, growth.evidence), "\n"))
	finding.Table = told[0].table.Name
	section := &sections[told[0].section]
	section.Findings = append(section.Findings, finding)
}

// hasMoved is true of a change that is clear, or that rests on single executions and is not 0.
func (c *change) hasMoved() bool {
	return c.Candidate != c.Baseline && (c.isClear() || c.whyUnclear == singleRun)
}

// isExplainedBy reports whether a row has a fair part in the change of some metric in its unit.
func (p *pair) isExplainedBy(g growth) bool {
	const leastPart = 0.05
	return slices.ContainsFunc(p.changes, func(c *change) bool {
		return c.hasMoved() && c.to.Unit == g.unit && g.size() >= leastPart*math.Abs(c.Candidate-c.Baseline)
	})
}

// largest passes over a table whose rows mostly moved the other way, since they do not explain the lead.
func (rows movedRows) largest(sign float64) (g growth, found bool) {
	m, found := lists.Find(rows.moves, func(m move) bool { return sign*m.difference() > 0 })
	isTelling := m.size() >= rows.moves[0].size()/2 && !rows.table.Detail && rows.unit != report.Percent
	return growth{rows, m}, found && isTelling
}

func (m move) name() string {
	var words []string
	for _, cell := range m.cells {
		if cell != nil && cell != "" {
			words = append(words, fmt.Sprint(cell))
		}
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1 // the most specific
	return words[last] + " (" + strings.Join(words[:last], ", ") + ")"
}

func (g growth) evidence() string {
	name := g.name()
	if len(g.table.Key) == 1 {
		name = g.table.Key[0] + " " + name
	}
	return fmt.Sprintf("%s: %s → %s", name, units.Format(g.baseline, g.unit), units.Format(g.candidate, g.unit))
}
