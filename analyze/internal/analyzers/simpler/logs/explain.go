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
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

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
		// The hints in older logs name variables that current simpler ignores.
		hint := regexp.MustCompile(`PTO2_RING_\w+`).ReplaceAllString(r.errorHint, "runtime_env in the case's config")
		findings = append(findings, runtimeFailed.Try(hint).Of("simpler's runtime failed.", r.errorDetail))
	}
	return findings
}

// addLosses reports what the log admits to lacking.
func (r *reading) addLosses(result *analyzer.Result) {
	dropped := 0
	for _, count := range r.drops {
		dropped += int(count)
	}
	if dropped > 0 {
		result.Say(logLinesDropped.Dropped(dropped, 0, "line",
			"simpler's logger dropped them, so rounds may lack spans"))
	}
	for _, file := range r.cut {
		result.Say(logCut.Cut(file, ""))
	}
	if names := slices.Sorted(maps.Keys(r.switchedOff)); len(names) > 0 {
		result.Say(diagnosticDisabled.Sayf("simpler switched off %s, because --rounds was above 1.",
			units.List(names, 0)))
	}
}

// whyNoMarkers looks for the cause in the log and in the command. It is empty if neither tells, or there are markers.
func (r *reading) whyNoMarkers() (cause, next string) {
	level := r.option("--log-level")
	switch {
	case r.markers.HasMarkers():
	case r.sawLauncher:
		return "simpler's multi-chip launcher ran the test in a child process and discarded its output",
			"add --runtime NAME --level 3 (or --level 2, with a single device) to run it directly"
	case slices.Contains([]string{"warn", "warning", "error", "null"}, strings.ToLower(level)):
		return "--log-level " + level + " hides them", "use --log-level timing, the default"
	case r.isPytest() && !slices.ContainsFunc(r.command, showsOutput) && r.option("--capture") != "no":
		return "pytest keeps the output of a test that passes to itself", "add -s"
	case r.sawTest && len(r.cases) == 0:
		return "no case ran", "check --case, and add --manual include for a case that is marked manual"
	case r.sawTest:
		return "they go to stderr, and only at --log-level timing (the default), info or debug",
			"keep stderr with 2>&1, and check the log level"
	}
	return "", ""
}

func (r *reading) isPytest() bool {
	return slices.ContainsFunc(r.command, func(word string) bool { return path.Base(word) == "pytest" })
}

// checkRounds holds the rounds against the command, if that is known. pytest runs
// all cases of a class without naming them, and a wrapper may keep --rounds to itself.
func (r *reading) checkRounds(results []analyzer.Result) {
	asked, _ := strconv.Atoi(r.option("--rounds"))
	all := 0
	for i, count := range r.markers.Rounds() {
		all += count
		finding := casesMixed.Sayf("These rounds probably belong to several cases, which pytest does not name.")
		switch {
		case count < 2 || count <= asked || r.testsPassed == 0 && !r.isPytest():
			continue
		case asked > 0:
			finding.Evidence = fmt.Sprintf("%s, with --rounds %d", units.Plural(count, "round"), asked)
		case r.testsPassed > 1 && len(r.cases) == 0:
			finding.Evidence = units.Plural(r.testsPassed, "test") + " passed"
		default:
			finding.Level = report.Note
			finding.Message = "If the test has several cases, these rounds mix them: pytest does not name them."
		}
		results[i].Say(finding)
	}
	if all > 0 && all <= asked/2 {
		results[0].Say(roundsIgnored.Sayf("The test ran %s, though the command has --rounds %d.",
			units.Plural(all, "round"), asked))
	}
}

// showsOutput recognises pytest's -s, also among other short switches as in -vs.
func showsOutput(word string) bool {
	return strings.HasPrefix(word, "-") && strings.Contains(word, "s") && strings.Trim(word[1:], "svqxl") == ""
}

// option is the last value that the command gives to an option, in either spelling.
func (r *reading) option(name string) string {
	value := ""
	for i, word := range r.command {
		if joined, found := strings.CutPrefix(word, name+"="); found {
			value = joined
		} else if word == name && i+1 < len(r.command) {
			value = r.command[i+1]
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
		r, err := readAll(ctx, execution, execution.Files)
		if err != nil {
			return nil, err
		}
		findings = append(findings, r.failures()...)
		if cause, next := r.whyNoMarkers(); cause != "" && execution.Record.Outcome == rundir.MissingData {
			findings = append(findings, noMarkers.Try(next).Of("The test printed no [STRACE] markers.", cause))
		}
	}
	if len(findings) == 0 {
		return nil, nil
	}
	section := report.Section{Kind: "failure", Title: "simpler: what went wrong", Findings: lists.Distinct(findings)}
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
				result := schedlog.NewResult()
				result.Say(compileTimeSwitch.Of(
					name+" is a compile-time switch: setting it in the environment does nothing.",
					name+"="+value+" was set, and no phase lines came"))
				return []analyzer.Result{result}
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
