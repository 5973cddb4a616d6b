package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
)

const (
	// shownSideEffects is how many metrics are shown beside the headline ones.
	shownSideEffects = 5
	// With more than fewPairs, only headlines and regressions are shown.
	fewPairs = 3
	// Up to wholeVerdicts rows are shown whatever --top says.
	wholeVerdicts = 60
)

// summary is the section with the verdicts of all pairs: every one in the
// table changes, and those worth a reader's time in the table verdicts.
func summary(pairs []*pair) report.Section {
	changes, verdicts := changesTable.Of(), verdictsTable.Of()
	for _, p := range pairs {
		if !p.baseline.measured() || !p.candidate.measured() {
			changes.Rows = append(changes.Rows, p.unmeasuredRow())
			verdicts.Rows = append(verdicts.Rows, p.unmeasuredRow())
		}
		for _, c := range p.changes {
			changes.Rows = append(changes.Rows, p.row(c))
		}
		for _, c := range p.worthShowing(len(pairs) <= fewPairs) {
			row := p.row(c)
			if !c.labelled {
				delete(row, "labels")
			}
			verdicts.Rows = append(verdicts.Rows, row)
		}
	}
	verdicts.Whole = len(verdicts.Rows) <= wholeVerdicts
	if !verdicts.Whole {
		// The table will be cut, and must not lose its regressions.
		slices.SortStableFunc(verdicts.Rows, func(a, b report.Row) int {
			return lists.TrueFirst(a["verdict"] == Worse, b["verdict"] == Worse)
		})
	}
	section := compareAbout.Section(warnOfDrift(pairs), verdicts)
	section.Tables = slices.Insert(section.Tables, 0, changes) // also if it is empty
	return section
}

func (p *pair) row(c *change) report.Row {
	row := p.candidate.rowOf(c.to)
	row["unit"], row["verdict"] = c.to.Unit, c.verdict
	row["baseline"], row["candidate"] = c.Baseline, c.Candidate
	if c.Relative {
		row["change_percent"] = c.Percent
	}
	if c.Relative && c.Bounded {
		row["low_percent"], row["high_percent"] = c.Low, c.High
	}
	if runs := c.runsToSettle(); runs > 0 {
		row["runs_to_settle"] = runs
	}
	return row
}

// runsToSettle is 0 unless noise is all that keeps the verdict unclear.
func (c *change) runsToSettle() int {
	if c.whyUnclear != noise {
		return 0
	}
	return c.RunsToSettle(c.tolerance)
}

// unmeasuredRow keeps a variant that only failed from vanishing from the table.
func (p *pair) unmeasuredRow() report.Row {
	row := p.candidate.row()
	row["pass"], row["metric"] = resolved.CleanPass, analyzer.WallTime
	row["unit"], row["verdict"] = report.Nanoseconds, unclear
	for column, m := range map[string]*Measurement{"baseline": p.baseline, "candidate": p.candidate} {
		for _, f := range m.named(analyzer.WallTime) {
			row["analyzer"], row[column] = f.section.Analyzer, f.Value
		}
	}
	return row
}

// worthShowing is the headlines and the regressions, and if there is room the
// side effects and peak RSS. Where no metric is a headline, the first few take their place.
func (p *pair) worthShowing(room bool) []*change {
	shown := p.headlines()
	hasNoHeadline := len(shown) == 0
	for _, c := range p.sideEffects() {
		if room || hasNoHeadline || c.isRegression() {
			shown = append(shown, c)
		}
	}
	for _, c := range p.changes {
		isSubstitute := hasNoHeadline && !c.to.Detail && !c.arbitrary && len(shown) < shownSideEffects
		if (isSubstitute || room && c.to.Name == analyzer.PeakRSS) && !slices.Contains(shown, c) {
			shown = append(shown, c)
		}
	}
	return shown
}

func (p *pair) headlines() []*change { return lists.Filter(p.changes, (*change).isHeadline) }

// sideEffects are the largest of the other metrics that changed beyond doubt. Where even
// the first metric rests on single executions, they are those that differ by more than drift.
func (p *pair) sideEffects() []*change {
	moved := lists.Filter(p.changes, func(c *change) bool {
		proven := c.isClear() || c.whyUnclear == noDirection
		seen := c.whyUnclear == singleRun && !p.changes[0].Bounded && !c.to.Detail && c.size() >= driftFloor
		return !c.isHeadline() && (proven || seen)
	})
	slices.SortStableFunc(moved, func(a, b *change) int {
		return cmp.Or(
			moreMemoryFirst(a, b), lists.TrueFirst(!a.to.Detail, !b.to.Detail), cmp.Compare(b.size(), a.size()))
	})
	return lists.First(moved, shownSideEffects)
}

// takesMoreMemory is true of a clear rise in the most memory that a workload held.
func (c *change) takesMoreMemory() bool {
	return c.verdict == Worse && c.declared.Peak && c.declared.Steady && c.to.Unit == report.Bytes
}

func moreMemoryFirst(a, b *change) int {
	return lists.TrueFirst(a.takesMoreMemory(), b.takesMoreMemory())
}

// isRegression is true of a clear change for the worse that a reader must not miss:
// in a headline, in memory, or a large one in any other metric of the short report.
func (c *change) isRegression() bool {
	large := !c.to.Detail && c.size() >= regressionLimit
	return c.verdict == Worse && (c.isHeadline() || c.takesMoreMemory() || large)
}

// warnOfDrift is due when the baseline and candidate of a headline were measured at different times.
func warnOfDrift(pairs []*pair) []report.Finding {
	for _, p := range pairs {
		unpaired := slices.ContainsFunc(p.headlines(), func(c *change) bool { return !c.paired })
		if !unpaired || p.candidate.Run == nil {
			continue
		}
		finding := driftWarning.Of(
			"The two sides were measured at different times, and drift of the host is not in the intervals.",
			fmt.Sprintf("so a change under %g%% in a time-dependent metric (or under its limit) is at most unclear",
				driftFloor))
		if p.withinRun() {
			finding.Next = "order: interleaved lets the variants take turns"
		}
		return []report.Finding{finding}
	}
	return nil
}
