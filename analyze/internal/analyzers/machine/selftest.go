package machine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/scores"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/scoreline"
	"github.com/perfrig/perfrig/internal/units"
)

// selftest judges the workloads of the recipe of that name, and of its copies. Each
// is one way of measuring, and its passes run programs whose answers are known.
type selftest struct{}

// The verdicts.
const (
	trusted      = "trusted"
	notTrusted   = "not trusted"
	notAvailable = "not available"
)

var (
	trustTable = analyzer.Listing("selftest", "What can be trusted on this host",
		column.Text("verdict"), column.Prose("evidence"),
	).Uncut()
	checkTable = analyzer.Table{
		Name: "selftest_checks", Title: "Checks against known answers", Key: []string{"check"}, Whole: true,
		Columns: []report.Column{
			column.Prose("check"), {Name: "measured", UnitFrom: "unit"},
			{Name: "min", UnitFrom: "unit"}, {Name: "max", UnitFrom: "unit"}, column.Text("result"),
		},
	}
	selftestFailed = analyzer.Failure("selftest_failed").In(checkTable).
			Try("run it again on a quiet host; if it stays wrong, do not rely on these figures here")
)

func (selftest) About() analyzer.About {
	return analyzer.About{
		Name: "selftest", Title: "Selftest",
		Reads:  []string{scores.Format},
		Tables: []analyzer.Table{trustTable, checkTable}, Findings: []analyzer.Finding{selftestFailed},
	}
}

// area is a way of measuring.
type area struct {
	// program is the built-in workload that its clean pass runs.
	program string
	examine func(context.Context, *exam)
}

var areas = map[string]area{
	"timers":            {"sleep", examineTimers},
	"software-counters": {"sleep", examineSoftware},
	"hardware-counters": {"sleep", examineHardware},
	"sampling":          {"callchain", examineSampling},
	"top-down":          {"peak-width", examineTopDown},
}

func (selftest) Analyze(ctx context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	all := slices.Concat(subject.Executions, subject.Others)
	if subject.Run == nil || len(all) == 0 {
		return nil, nil
	}
	name := all[0].Record.Workload
	found, known := areas[name]
	// A user's workload may have an area's name, but does not also run its program.
	runsProgram := func(s resolved.Series) bool {
		return s.Workload == name && strings.Contains(s.Command.String(), " workloads run "+found.program+" ")
	}
	if !known || !slices.ContainsFunc(subject.Run.Recipe.Series, runsProgram) {
		return nil, nil
	}
	e := &exam{subject: subject}
	found.examine(ctx, e)
	e.conclude(name)
	return []analyzer.Result{e.Result}, nil
}

// exam gathers the checks of one area.
type exam struct {
	analyzer.Result
	subject  *analyzer.Subject
	checks   []report.Row
	failures []string
}

// expect checks that a figure lies in a range.
func (e *exam) expect(name, unit string, got, low, high float64) {
	row := report.Row{"check": name, "unit": unit, "measured": got, "min": low, "max": high, "result": "right"}
	if passed := low <= got && got <= high; !passed {
		row["result"] = "wrong"
		e.failures = append(e.failures, fmt.Sprintf("%s: %s, expected %s to %s",
			name, units.Format(got, unit), units.Format(low, unit), units.Format(high, unit)))
	}
	e.checks = append(e.checks, row)
}

// lack records why a figure is missing, in the capture's own words if it has some.
func (e *exam) lack(name string, causes []rundir.Unavailable, otherwise string) {
	missing := report.Unavailable{Name: name, State: report.Absent, Reason: otherwise}
	if len(causes) > 0 {
		cause := causes[max(0, slices.IndexFunc(causes, func(u rundir.Unavailable) bool { return u.Name == name }))]
		missing.State, missing.Reason, missing.Remedy = report.State(cause.State), cause.Reason, cause.Remedy
	}
	e.Unavailable = append(e.Unavailable, missing)
}

// pass returns the first execution of a pass and what it printed, or nil.
func (e *exam) pass(name string) (*analyzer.Execution, scoreline.Score) {
	for _, execution := range e.subject.Executions {
		if execution.Record.Pass == name {
			if scores, err := scoresOf(execution); err == nil && len(scores) > 0 {
				return execution, scores[0]
			}
		}
	}
	reason := "the pass " + name + " gave no result"
	for _, other := range e.subject.Others {
		if other.Record.Pass == name && other.Record.Cause != "" {
			reason += ": " + other.Record.Cause
			break
		}
	}
	e.lack(name, nil, reason)
	return nil, scoreline.Score{}
}

func (e *exam) conclude(area string) {
	verdict, evidence := trusted, units.Plural(len(e.checks), "check")+" gave the known answer"
	switch {
	case len(e.failures) > 0:
		verdict, evidence = notTrusted, strings.Join(e.failures, "; ")
		e.Say(selftestFailed.Of("This host gave wrong answers in the test of "+area+".", evidence))
	case len(e.checks) == 0:
		verdict, evidence = notAvailable, e.Unavailable[0].Reason
	case len(e.Unavailable) > 0:
		evidence += "; not checked: " + e.Unavailable[0].Name
	}
	e.Show(trustTable.Of(report.Row{"verdict": verdict, "evidence": evidence}), checkTable.Of(e.checks...))
	e.Facts.Planted = true
}
