package bisect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// About declares the section of a bisection.
func About() analyzer.About {
	return analyzer.About{
		Name: "bisect", Title: "Bisection", Tables: []analyzer.Table{stepsTable, commitsTable},
		Findings: []analyzer.Finding{
			firstBadCommit, rangeLeft, anotherChange, endsAlike, endsUnclear, gradual, endFailed,
		},
	}
}

var (
	changeColumns = []report.Column{
		column.Share("change_percent"), column.Share("low_percent"), column.Share("high_percent"),
		column.Count("pairs"),
	}
	stepsTable = analyzer.Table{
		Name: "confirmed_steps", Title: "Confirmed against the commit before", Whole: true, Detail: true,
		Columns: slices.Concat([]report.Column{
			{Name: "commit", Hash: true}, column.Text("subject"), {Name: "previous_commit", Hash: true},
			column.Text("metric"),
		}, changeColumns),
	}
	commitsTable = analyzer.Table{
		Name: "commits", Title: "Commits, against the oldest", Whole: true,
		Columns: slices.Concat([]report.Column{{Name: "commit", Hash: true}, column.Text("subject")}, changeColumns,
			[]report.Column{column.Prose("skipped")}),
	}

	firstBadCommit = analyzer.Answer("first_bad_commit", stepsTable, "")
	anotherChange  = analyzer.Answer("another_change", stepsTable, "")
	rangeLeft      = analyzer.Answer("range_left", commitsTable, "")
	endsAlike      = analyzer.Answer("ends_alike", commitsTable, "")
	endsUnclear    = analyzer.Answer("ends_unclear", commitsTable, "")
	gradual        = analyzer.Answer("gradual_change", commitsTable, "")
	endFailed      = analyzer.Failure("end_failed")
)

// Section gives the answer of a run's search, and the commits that it measured.
func (s *Search) Section(run *rundir.Run) report.Section {
	goOn := "go on: " + resolved.Quote("perfrig", "bisect", "--resume", run.Dir)
	if s.stage == "" {
		goOn = "quieten the host, or let the workload run longer: perfrig host check"
	}
	steps := stepsTable.Of()
	for _, step := range s.steps {
		row := s.row(step)
		row["previous_commit"], row["metric"] = s.goal.Commits[step.older].ID, s.metric.Name
		steps.Rows = append(steps.Rows, row)
	}
	return About().Section(s.findings(goOn), s.commits(), steps)
}

func (s *Search) findings(goOn string) (found []report.Finding) {
	say := func(kind analyzer.Finding, evidence, format string, args ...any) {
		found = append(found, kind.Of(fmt.Sprintf(format, args...), evidence))
	}
	name, ends := cmp.Or(s.metric.Name, s.goal.Metric, "the leading metric"), s.figures(s.ends)
	culprit, isFound := s.culprit()
	switch end := s.brokenEnd(); {
	case end >= 0:
		say(endFailed, s.evidence.broken[end],
			"The search cannot begin: %s, an end of the range, gives no value.", s.title(end))
	case s.alike:
		say(endsAlike, ends, "The ends of %s do not differ in %s, so no commit is to blame.", s.goal.Range, name)
	case !s.endsDiffer:
		say(endsUnclear.Try(goOn), ends,
			"The ends of %s were not shown to differ in %s, so no commit is blamed.", s.goal.Range, name)
	case isFound && culprit.length() == 1:
		say(firstBadCommit.Try("git show "+s.goal.Commits[culprit.newer].ID), s.figures(culprit),
			"%s is the commit that made %s %s.", s.title(culprit.newer), name, s.verdict(culprit))
	case isFound:
		say(rangeLeft, s.figures(culprit), "%s made %s %s; commits that do not build or run hide which.",
			s.suspects(culprit.span), name, s.verdict(culprit))
	case s.stage == "" && s.likelihood < furtherStep:
		say(gradual, ends,
			"The ends of %s differ in %s, but no single commit makes up much of that.", s.goal.Range, name)
	default:
		say(rangeLeft.Try(goOn), "between the ends: "+ends,
			"The search ended early: what made %s %s is %s.", name, s.verdict(s.ends), s.openSpan())
	}
	for _, step := range s.steps {
		if step.span != culprit.span {
			say(anotherChange, s.figures(step),
				"The range has another change: %s made %s %s.", s.suspects(step.span), name, s.verdict(step))
		}
	}
	if isFound && s.likelihood > 0.5 {
		say(anotherChange.Try(goOn), "between the ends: "+ends,
			"The range seems to have another change, which is %s.", s.openSpan())
	}
	return found
}

// suspects names the commits of a span.
func (s *Search) suspects(among span) string {
	if among.length() == 1 {
		return s.title(among.newer)
	}
	var titles []string
	for position := among.older + 1; position <= among.newer; position++ {
		titles = append(titles, s.title(position))
	}
	return "One of " + units.List(titles, 10)
}

func (s *Search) openSpan() string {
	return fmt.Sprintf("in %s..%s (%s), with a probability of %.0f%%",
		s.name(s.open.older), s.name(s.open.newer), units.Plural(s.open.length(), "commit"), min(99, 100*s.likelihood))
}

// figures puts a change into words.
func (s *Search) figures(c change) string {
	if c.pairs == 0 {
		return "no pair was measured"
	}
	before, after := c.scale.Value(c.level), c.scale.Value(c.level+c.Value)
	text := s.metric.Name + " " + units.Format(before, s.metric.Unit) + " → " + units.Format(after, s.metric.Unit)
	percent, low, high := c.percent()
	if stats.Finite(percent) && stats.Finite(high) {
		text += fmt.Sprintf(", %+.1f%% (%+.1f%% to %+.1f%%)", percent, low, high)
	}
	return text + ", over " + units.Plural(c.pairs, "interleaved pair")
}

func (s *Search) row(c change) report.Row {
	commit := s.goal.Commits[c.newer]
	row := report.Row{"commit": commit.ID, "subject": commit.Subject}
	if c.pairs == 0 {
		return row
	}
	row["pairs"] = c.pairs
	percent, low, high := c.percent()
	if stats.Finite(percent) {
		row["change_percent"] = percent
	}
	if c.pairs > 2 && stats.Finite(high) {
		row["low_percent"], row["high_percent"] = low, high
	}
	return row
}

// commits lists those that were tried, in order.
func (s *Search) commits() report.Table {
	tried := lists.Distinct(lists.Map(s.log.Turns, func(t turn) int { return t.Commit }))
	slices.Sort(tried)
	scale := s.evidence.scale()
	var rows []report.Row
	for _, position := range tried {
		stage := resolved.StageSearch
		if position == s.ends.newer {
			stage = resolved.StageEnds
		}
		row := s.row(s.evidence.change(scale, stage, span{0, position}))
		if cause := s.evidence.broken[position]; cause != "" {
			row["skipped"] = cause
		}
		rows = append(rows, row)
	}
	return commitsTable.Of(rows...)
}
