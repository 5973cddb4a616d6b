package timing

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	maxFailureFindings = 8
	tailLines          = 8
)

var (
	failuresTable = analyzer.Listing("failures", "Failures",
		column.Text("series"), column.Count("executions"), column.Text("outcome"), column.Text("cause"),
		column.Detail(column.Text("stderr")), column.Detail(column.Text("folder"))).InDetail()
	executionFailed = analyzer.Failure("execution_failed").In(failuresTable)
	samplesLeftOut  = analyzer.Finding{Code: "samples_left_out", Level: report.Advice}
)

// addFailures tells once of all the executions that failed in the same way.
func (s *state) addFailures() {
	failed := lists.Filter(s.run.Executions, func(e *rundir.Execution) bool {
		return !e.Outcome.Succeeded() && e.Outcome != rundir.Cancelled
	})
	ways := lists.GroupBy(failed, func(e *rundir.Execution) [4]string {
		return [4]string{string(e.Outcome), ending(e), withoutDigits(e.Cause), withoutDigits(tail(e))}
	})
	table := failuresTable.Of()
	for i, alike := range ways {
		first := alike[0]
		table.Rows = append(table.Rows, report.Row{
			"series": strings.Join(group(alike).series(), ", "), "executions": len(alike),
			"outcome": string(first.Outcome), "cause": cause(first), "stderr": tail(first), "folder": first.Folder,
		})
		finding := executionFailed.Of(fmt.Sprintf("%s failed: %s", group(alike), cause(first)), tail(first))
		if first.Folder != "" && first.Outcome != rundir.NotStarted {
			finding.Next = "the output is in " + s.folderOf(first)
		}
		if i < maxFailureFindings {
			s.Say(finding)
		}
	}
	if more := len(ways) - maxFailureFindings; more > 0 {
		const next = "--table failures lists them"
		s.Say(executionFailed.Try(next).Sayf("Executions failed in %s.", units.Plural(more, "more way")))
	}
	s.Show(table)
}

func (s *state) folderOf(e *rundir.Execution) string {
	return path.Join(filepath.ToSlash(s.run.Dir), e.Folder)
}

// ending is the exit status or signal, if the execution has one.
func ending(e *rundir.Execution) string {
	switch {
	case e.Signal != "":
		return "signal " + e.Signal
	case e.ExitCode != nil:
		return fmt.Sprintf("exit status %d", *e.ExitCode)
	}
	return ""
}

func cause(e *rundir.Execution) string {
	switch {
	case e.Outcome != rundir.Failed:
		return cmp.Or(e.Cause, strings.ReplaceAll(string(e.Outcome), "_", " "))
	case e.Cause == "":
		return cmp.Or(ending(e), "no cause was recorded")
	case e.Signal != "" && !strings.Contains(e.Cause, e.Signal),
		e.Signal == "" && e.ExitCode != nil && !strings.Contains(e.Cause, fmt.Sprintf("status %d", *e.ExitCode)):
		return fmt.Sprintf("%s (%s)", e.Cause, ending(e))
	}
	return e.Cause
}

// tail is the last lines of stderr, without colours.
func tail(e *rundir.Execution) string {
	text := string(input.Plain([]byte(e.StderrTail)))
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// addUnreadSamples leads to the profile of a workload that failed, hung or was interrupted.
func (s *state) addUnreadSamples() {
	const worthReading = 100 * time.Millisecond
	for _, e := range s.run.Executions {
		if e.Outcome.Succeeded() || e.Times == nil || e.Times.Wall < worthReading || s.run.Unpacked != "" {
			continue
		}
		file := path.Join(s.folderOf(e), rundir.CapturedDir, rundir.SamplesFile)
		if _, err := os.Stat(file); err == nil {
			s.Say(samplesLeftOut.Try(resolved.Quote("perfrig", "analyze", file)).Sayf(
				"The samples of an execution that did not succeed are not in this report, " +
					"but can be read by themselves."))
			return
		}
	}
}

// addIgnoredFailures tells of the executions that count although they ended with an error.
func (s *state) addIgnoredFailures() {
	ignored := lists.Filter(s.run.Executions, func(e *rundir.Execution) bool {
		endedBadly := e.Signal != "" || e.ExitCode != nil && *e.ExitCode != 0
		return endedBadly && e.Outcome == rundir.OK && !e.Warmup
	})
	for _, alike := range lists.First(lists.GroupBy(ignored, ending), maxFailureFindings) {
		s.Say(ignoredFailure.Sayf("%s ended with %s, which the recipe lets count.", group(alike), ending(alike[0])))
	}
}
