package timing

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
	"github.com/perfrig/perfrig/internal/units"
)

var (
	missingTable = analyzer.Listing("missing", "Missing parts",
		column.Text("workload"), column.Text("on"), column.Prose("cause"))
	missingPart    = analyzer.Warning("missing_part", "").In(missingTable)
	incompleteRun  = analyzer.Warning("incomplete_run", "")
	recordDamaged  = analyzer.Warning("record_damaged", "")
	ignoredFailure = analyzer.Warning("ignored_failure",
		"make sure that they did the whole work: a program that gives up early looks fast")
)

// StateAbout declares the section of State. That also has the notes that the run stored.
func StateAbout() analyzer.About {
	return analyzer.About{
		Name: "run", Title: "Run", Tables: []analyzer.Table{missingTable, failuresTable},
		Findings: []analyzer.Finding{
			missingPart, incompleteRun, executionFailed, samplesLeftOut, recordDamaged, ignoredFailure,
		},
	}
}

// state is the section of State while it is made.
type state struct {
	analyzer.Result
	run *rundir.Run
}

// State says how far a run got and what went wrong in it. A run in which all
// went well has no such section.
func State(run *rundir.Run) []report.Section {
	s := state{run: run}
	if run.Spread != nil {
		s.addMissingParts()
	}
	s.Say(progress(run)...)
	s.addFailures()
	s.addUnreadSamples()
	if len(run.Damaged) > 0 {
		s.Say(recordDamaged.Skipped(len(run.Damaged), "execution", "", units.List(run.Damaged, listed)))
	}
	s.addNotes()
	s.addIgnoredFailures()
	if len(s.Findings) == 0 {
		return nil
	}
	return []report.Section{StateAbout().Section(s.Findings, s.Tables...)}
}

// addMissingParts names the workloads that other hosts did not finish.
func (s *state) addMissingParts() {
	missing := lists.Filter(s.run.Spread.Parts, func(part rundir.Part) bool { return !part.Done })
	causeOf := func(part rundir.Part) string { return cmp.Or(part.Cause, "it has not reported") }
	losses := lists.GroupBy(missing, func(part rundir.Part) string { return part.On + "\n" + causeOf(part) })
	for _, parts := range lists.First(losses, maxFailureFindings) {
		workloads := lists.Map(parts, func(part rundir.Part) string { return part.Workload })
		message := fmt.Sprintf("Missing from %s: %s.", parts[0].On, units.List(workloads, listed))
		s.Say(missingPart.Try(howToResume(s.run)).Of(message, causeOf(parts[0])))
	}
	table := analyzer.Fill(missingTable.Of(), missing, 0, func(part rundir.Part) report.Row {
		return report.Row{"workload": part.Workload, "on": part.On, "cause": causeOf(part)}
	})
	table.Detail = len(losses) <= maxFailureFindings // the findings then say it all
	s.Show(table)
}

func progress(run *rundir.Run) []report.Finding {
	isFinished := func(e *rundir.Execution) bool { return e.Outcome != rundir.Cancelled }
	finished := len(lists.Filter(run.Executions, isFinished))
	message := whyIncomplete(run, finished)
	if message == "" {
		return nil
	}
	count := fmt.Sprintf("%s of %s planned executions", units.Count(finished), units.Count(run.Planned))
	if finished > run.Planned || run.Planned == 0 {
		count = units.Plural(finished, "execution")
	}
	finding := incompleteRun.Of(message, count+" finished, and the report is of those")
	wentToItsEnd := run.Status == rundir.Complete || run.Status == rundir.Incomplete
	switch {
	case finished == 0 && run.Status == rundir.Interrupted && samplesWithoutEnd(run):
		finding.Next = "to profile a program that does not end by itself, give --duration"
	case finished > 0 && !wentToItsEnd && run.Spread == nil: // for other hosts, each missing part says it
		finding.Next = howToResume(run)
	}
	return []report.Finding{finding}
}

// whyIncomplete is empty for a run that holds all that was planned.
func whyIncomplete(run *rundir.Run, finished int) string {
	switch {
	case run.Status == rundir.Interrupted:
		return "The run was interrupted."
	case run.Status == rundir.Aborted:
		return "The run was aborted: " + cmp.Or(run.Error, "no reason was recorded")
	case run.Status == rundir.Running:
		return "The run is unfinished: it is still going on, or perfrig was killed."
	case run.Error != "":
		return run.Error
	case run.Status == rundir.Complete && finished+len(run.Damaged) < run.Planned:
		return "Executions are missing from " + rundir.ExecutionsFile + "."
	case finished == 0:
		return "The run holds no execution."
	}
	return ""
}

// samplesWithoutEnd reports whether the run profiles a command that nothing stops.
func samplesWithoutEnd(run *rundir.Run) bool {
	return slices.ContainsFunc(run.Recipe.Series, func(s resolved.Series) bool {
		return isSampled(&s) && s.Stop == nil
	})
}

// howToResume is empty for a pack, which cannot be resumed.
func howToResume(run *rundir.Run) string {
	if run.Unpacked != "" {
		return ""
	}
	return "run only what is missing: " + resolved.Quote("perfrig", "run", run.Dir, "--resume")
}

// addNotes gives each note of the run once, and each of its executions once for all that have it.
func (s *state) addNotes() {
	s.Say(lists.Distinct(lists.Map(s.run.Notes, analyzer.Noted))...)
	var first []rundir.Note
	noted := map[string]group{}
	keyOf := func(note rundir.Note) string { return note.Code + " " + withoutDigits(note.Message) }
	for _, execution := range s.run.Executions {
		for _, note := range execution.Notes {
			key := keyOf(note)
			if noted[key] == nil {
				first = append(first, note)
			}
			noted[key] = append(noted[key], execution)
		}
	}
	for _, note := range first {
		finding := analyzer.Noted(note)
		if len(s.run.Executions) > 1 {
			finding.Evidence = "in " + slices.Compact(noted[keyOf(note)]).String()
		}
		s.Say(finding)
	}
}
