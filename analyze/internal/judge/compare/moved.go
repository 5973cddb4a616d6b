package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// shownMoves is how many of a pair's tables the short report has.
const shownMoves = 3

// move is a row of a keyed table that differs between the baseline and the candidate.
type move struct {
	cells               []any // of the key columns
	baseline, candidate float64
	presence            string // isNew, vanished, or empty if both have the row
}

const isNew, vanished = "new", "vanished"

func (m move) difference() float64 { return m.candidate - m.baseline }

func (m move) size() float64 { return math.Abs(m.difference()) }

// whatMoved gives a section for each of the analyzers' that has keyed tables or stacks.
func (p *pair) whatMoved() []report.Section {
	var sections []report.Section
	var tables []movedRows
	for _, both := range p.sections {
		section := p.candidate.section("What moved: " + cmp.Or(both.candidate.Title, both.candidate.Analyzer))
		section.Kind = both.candidate.Analyzer + " " + both.candidate.Kind
		section.Pass, section.Labels = both.candidate.Pass, both.candidate.Labels
		for _, after := range both.candidate.Tallies {
			isPartner := func(t Tally) bool { return t.table.Name == after.table.Name }
			before, found := lists.Find(both.baseline.Tallies, isPartner)
			if !found {
				continue
			}
			if after.hasChecksums() {
				section.Findings = append(section.Findings, compareChecksums(before, after))
			}
			if all := moves(before, after); len(all) > 0 {
				table := tabulateMoves(after, all)
				section.Tables = append(section.Tables, table)
				tables = append(tables, movedRows{len(sections), table, after.figure.Unit, all})
			}
		}
		if p.settings.Charts {
			section.Charts = differentialFlames(both.baseline.Flames, both.candidate.Flames)
		}
		if len(section.Tables)+len(section.Charts)+len(section.Findings) > 0 {
			sections = append(sections, section)
		}
	}
	p.nameWhatGrew(sections, tables)
	room := shownMoves
	if lead := p.lead(); lead != nil && lead.verdict == same && p.candidate.Run != nil {
		room = 0
	}
	keepInView(sections, room)
	return sections
}

// keepInView leaves so many tables in the short report. The sections take turns, so that
// the functions of a profile do not crowd out the wait that grew.
func keepInView(sections []report.Section, room int) {
	var byTurn [][]*report.Table
	for _, section := range sections {
		turn := 0
		for i, table := range section.Tables {
			if table.Detail {
				continue
			}
			if turn == len(byTurn) {
				byTurn = append(byTurn, nil)
			}
			byTurn[turn] = append(byTurn[turn], &section.Tables[i])
			turn++
		}
	}
	for place, table := range slices.Concat(byTurn...) {
		table.Detail = place >= room
	}
}

// moves lists the rows that changed, the largest change first. A row that
// a tally lacks proves nothing if that tally was cut.
func moves(baseline, candidate Tally) []move {
	figure := candidate.figure
	if figure.Name == "" || baseline.figure.Name != figure.Name || baseline.figure.Unit != figure.Unit {
		return nil
	}
	// The callers of one function have not vanished because the other side lists those of another.
	if was, is := baseline.subject(), candidate.subject(); was != nil && is != nil && was != is {
		return nil
	}
	var all []move
	for _, after := range candidate.entries {
		before := baseline.byKey[after.key]
		switch {
		case before == nil && after.listed && !baseline.cut:
			all = append(all, move{after.cells, 0, after.mean, isNew})
		case before != nil && (before.listed || after.listed) && before.mean != after.mean:
			all = append(all, move{after.cells, before.mean, after.mean, ""})
		}
	}
	for _, before := range baseline.entries {
		if before.listed && candidate.byKey[before.key] == nil && !candidate.cut {
			all = append(all, move{before.cells, before.mean, 0, vanished})
		}
	}
	slices.SortStableFunc(all, func(a, b move) int { return cmp.Compare(b.size(), a.size()) })
	return all
}

func tabulateMoves(candidate Tally, all []move) report.Table {
	source := candidate.table
	table := movedTable.In(candidate.figure.Unit).Of()
	table.Name, table.Key, table.Detail = "moved_"+source.Name, source.Key, source.Detail
	table.Title = cmp.Or(source.Title, source.Name) + ": largest changes in " + candidate.figure.Name
	table.Columns = slices.Concat(lists.Map(source.Key, column.Text), table.Columns)
	return analyzer.Fill(table, all, 0, func(m move) report.Row {
		row := report.Row{"difference": m.difference()}
		if m.presence != isNew {
			row["baseline"] = m.baseline
		}
		if m.presence != vanished {
			row["candidate"] = m.candidate
		}
		if m.presence != "" {
			row["presence"] = m.presence
		} else if m.baseline != 0 {
			row["change_percent"] = stats.Share(m.difference(), math.Abs(m.baseline))
		}
		for i, name := range source.Key {
			row[name] = m.cells[i]
		}
		return row
	})
}

// subject is the first cell of a key of several, if all rows share it, and otherwise nil.
func (t Tally) subject() any {
	if len(t.table.Key) < 2 || len(t.entries) == 0 {
		return nil
	}
	first := t.entries[0].cells[0]
	if slices.ContainsFunc(t.entries, func(e *entry) bool { return e.cells[0] != first }) {
		return nil
	}
	return first
}
