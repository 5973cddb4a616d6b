package logs

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/schedlog"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/strace"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// retiredVariable is what the hints in older logs name. Current simpler ignores those.
var retiredVariable = regexp.MustCompile(`PTO2_RING_\w+`)

// failures repeats what the log says went wrong.
func (r *reading) failures() []report.Finding {
	var findings []report.Finding
	for _, name := range slices.Sorted(maps.Keys(r.failed)) {
		findings = append(findings, caseFailed.Of(name+" failed.", r.failed[name]))
	}
	if r.refusedSwimlane {
		findings = append(findings,
			swimlaneRefused.Of("This version of simpler records no swimlane for a multi-chip test.", ""))
	}
	if r.errorDetail != "" {
		finding := runtimeFailed.Of("simpler's runtime failed.", r.errorDetail)
		finding.Next = retiredVariable.ReplaceAllString(r.errorHint, "runtime_env in the case's config")
		findings = append(findings, finding)
	}
	return findings
}

// losses reports what the log admits to lacking.
func (r *reading) losses() []report.Finding {
	var findings []report.Finding
	var dropped int64
	for _, count := range r.drops {
		dropped += count
	}
	if dropped > 0 {
		const evidence = "simpler's logger dropped them, so rounds may lack spans"
		findings = append(findings, logLinesDropped.Dropped(int(dropped), 0, "line", evidence))
	}
	for _, file := range r.cut {
		findings = append(findings, logCut.Cut(file, ""))
	}
	if len(r.switchedOff) > 0 {
		names := strings.Join(slices.Compact(slices.Sorted(slices.Values(r.switchedOff))), ", ")
		message := "simpler switched off " + names + ", because --rounds was above 1."
		findings = append(findings, diagnosticDisabled.Of(message, ""))
	}
	return findings
}

// whyNoMarkers looks for the cause in the log and in the command, if that is known.
func (r *reading) whyNoMarkers(command []string) (report.Finding, bool) {
	finding := noMarkers.Of("The test printed no [STRACE] markers.", "")
	level := optionValue(command, "--log-level")
	switch {
	case r.sawLauncher:
		finding.Evidence = "simpler's multi-chip launcher ran the test in a child process and discarded its output"
		finding.Next = "add --runtime NAME --level 3 (or --level 2, with a single device) to run it directly"
	case slices.Contains([]string{"warn", "warning", "error", "null"}, strings.ToLower(level)):
		finding.Evidence, finding.Next = "--log-level "+level+" hides them", "use --log-level timing, the default"
	case isPytest(command) && !slices.ContainsFunc(command, showsOutput) && optionValue(command, "--capture") != "no":
		finding.Evidence, finding.Next = "pytest keeps the output of a test that passes to itself", "add -s"
	case r.sawTest && len(r.cases) == 0:
		finding.Evidence = "no case ran"
		finding.Next = "check --case, and add --manual include for a case that is marked manual"
	case r.sawTest:
		finding.Evidence = "they go to stderr, and only at --log-level timing (the default), info or debug"
		finding.Next = "keep stderr with 2>&1, and check the log level"
	default:
		return finding, false
	}
	return finding, true
}

func isPytest(command []string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return path.Base(word) == "pytest" })
}

// checkRounds holds the rounds against the command, if that is known. pytest runs
// all cases of a class without naming them, and a wrapper may keep --rounds to itself.
func (r *reading) checkRounds(sections []strace.Section, command []string) {
	asked, _ := strconv.Atoi(optionValue(command, "--rounds"))
	mixed := casesMixed.Of("These rounds probably belong to several cases, which pytest does not name.", "")
	all := 0
	for i, section := range sections {
		count := section.Rounds
		all += count
		finding := mixed
		switch {
		case count < 2 || r.testsPassed == 0 && !isPytest(command):
			continue
		case asked > 0 && count > asked:
			finding.Evidence = fmt.Sprintf("%s, with --rounds %d", units.Plural(count, "round"), asked)
		case asked > 0:
			continue
		case r.testsPassed > 1 && len(r.cases) == 0:
			finding.Evidence = units.Plural(r.testsPassed, "test") + " passed"
		default:
			finding.Level = report.Note
			finding.Message = "If the test has several cases, these rounds mix them: pytest does not name them."
		}
		sections[i].Findings = append(section.Findings, finding)
	}
	if all > 0 && all <= asked/2 {
		sections[0].Findings = append(sections[0].Findings, roundsIgnored.Sayf(
			"The test ran %s, though the command has --rounds %d.", units.Plural(all, "round"), asked))
	}
}

// showsOutput recognises pytest's -s, also among other short switches as in -vs.
func showsOutput(word string) bool {
	return strings.HasPrefix(word, "-") && strings.Contains(word, "s") && strings.Trim(word[1:], "svqxl") == ""
}

// optionValue is the last value given to an option, in either spelling.
func optionValue(command []string, option string) string {
	value := ""
	for i, word := range command {
		if joined, found := strings.CutPrefix(word, option+"="); found {
			value = joined
		} else if word == option && i+1 < len(command) {
			value = command[i+1]
		}
	}
	return value
}

// explainFailures gives the cause for executions of a simpler recipe that
// failed. The recipe's hint can only list what is possible; the log can choose.
func explainFailures(ctx context.Context, subject *analyzer.Subject) ([]analyzer.Result, error) {
	if !slices.ContainsFunc(slices.Concat(subject.Executions, subject.Others), expectsMarkers) {
		return nil, nil
	}
	var findings []report.Finding
	for _, execution := range subject.Others {
		if execution.Record.Outcome.Succeeded() {
			continue
		}
		r, err := readAll(ctx, execution.Files)
		if err != nil {
			return nil, err
		}
		own := r.failures()
		if !r.hasMarkers() && execution.Record.Outcome == rundir.MissingData {
			if finding, known := r.whyNoMarkers(execution.Series.Command.Expand(resolved.Given{})); known {
				own = append(own, finding)
			}
		}
		for _, finding := range own {
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
	}
	if len(findings) == 0 {
		return nil, nil
	}
	section := report.Section{Kind: "failure", Title: "simpler: what went wrong", Findings: findings}
	return []analyzer.Result{{Section: section}}, nil
}

func expectsMarkers(execution *analyzer.Execution) bool {
	return slices.ContainsFunc(execution.Series.Require, func(r resolved.Requirement) bool {
		return strings.Contains(r.Output, "STRACE")
	})
}

// compileSwitches look like settings, but only the compiler reads them.
var compileSwitches = []string{
	"SIMPLER_SCHED_PROFILING", "SIMPLER_ORCH_PROFILING", "PTO2_SCHED_PROFILING", "PTO2_ORCH_PROFILING",
}

// onlyAVariable tells whoever set a compile-time switch in the environment why nothing came of it.
func onlyAVariable(subject *analyzer.Subject) []analyzer.Result {
	for _, execution := range slices.Concat(subject.Executions, subject.Others) {
		for _, name := range compileSwitches {
			if value := variable(subject, execution, name); value != "" && value != "0" {
				finding := compileTimeSwitch.Of(
					name+" is a compile-time switch: setting it in the environment does nothing.",
					fmt.Sprintf("%s=%s was set, and no phase lines came", name, value))
				section := report.Section{Analyzer: schedlog.Name, Title: "simpler scheduler log"}
				section.Findings = []report.Finding{finding}
				return []analyzer.Result{{Section: section}}
			}
		}
	}
	return nil
}

// variable is the value that the execution saw, as far as the run records it.
func variable(subject *analyzer.Subject, execution *analyzer.Execution, name string) string {
	if value, changed := execution.Series.Env[name]; changed {
		if value == nil {
			return ""
		}
		return string(*value)
	}
	if value := subject.Run.Recipe.RecordedEnv[name]; value != nil {
		return *value
	}
	return ""
}
