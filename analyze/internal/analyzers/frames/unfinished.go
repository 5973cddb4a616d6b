package frames

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// stage is how far AnyPS5 got, known by the line that it logs there.
type stage struct {
	logged, message, next string
}

// stages are in the order in which they are reached. The last is success.
func stages() []stage {
	return []stage{
		{"", "The app ended before its trace window opened, and AnyPS5 writes nothing at exit.",
			"start the window earlier (seconds count from the first present, not from launch), " +
				"and check that this build has frame tracing"},
		{"[trace] summarizing ",
			"The app ended before its trace window opened or its first interval was over, " +
				"and AnyPS5 writes nothing at exit.",
			"use an earlier window or shorter intervals"},
		{"[trace] recording ", "The app ended before its trace window closed, " +
			"and AnyPS5 writes a trace only when it does.",
			"use a shorter or earlier window"},
		{"[trace] closed at present ", "The app ended while it was writing its trace.",
			"perfrig analyze reads the cut file in the execution's out folder as far as it goes"},
		{
			"[trace] writing ", "AnyPS5 could not write its trace.",
			"check the space and the rights of the run directory",
		},
		{"[trace] wrote ", "", ""},
	}
}

// sayUnfinished explains the executions that were to leave a trace and did not.
func sayUnfinished(section *analyzer.Result, subject *analyzer.Subject) {
	told := map[string]bool{}
	for _, execution := range subject.Others {
		outcome := execution.Record.Outcome
		if outcome.Succeeded() || outcome == rundir.NotStarted || !asksForTrace(execution) {
			continue
		}
		reached, line := lastStage(execution)
		isSoak := !asksForWindow(execution)
		if len(execution.Files) > 0 && (isSoak || reached.message == "" || line == "") {
			finding := dataOfFailedExecution.Sayf(
				"The execution did not end well, so what AnyPS5 wrote until then is not in this report.")
			finding.Next = resolved.Quote("perfrig", "analyze", filepath.Dir(execution.Files[0].Path))
			if line == "" && !isSoak {
				finding.Evidence = "perfrig waits for the line [trace] wrote, and saw no [trace] line: " +
					"a launcher script must not redirect the app's stderr"
			}
			section.Say(finding)
			continue
		}
		if reached.message == "" || told[reached.message] {
			continue
		}
		told[reached.message] = true
		finding := traceUnfinished.Try(reached.next).Of(reached.message, execution.Source+" logged: "+line)
		if line == "" {
			finding.Evidence = execution.Source +
				" logged no [trace] line; a launcher script must wait for the app, and not redirect its stderr"
		}
		if isSoak {
			finding.Message = "The app ended before its first interval was over, and AnyPS5 writes nothing at exit."
			finding.Next = "run for longer or use shorter intervals; they count from the first present, not from launch"
		}
		section.Say(finding)
	}
	// An execution that succeeded may have written its trace where no analyzer looks.
	for _, execution := range subject.Executions {
		if execution.Record != nil && len(execution.Files) == 0 && asksForTrace(execution) {
			section.Say(traceElsewhere.Of("AnyPS5 was asked for a trace, but left none in the run directory.",
				execution.Source+" has no trace and no summary"))
			return
		}
	}
}

func asksForWindow(execution *analyzer.Execution) bool {
	return execution.Series.Env["APS5_TRACE_FRAMES"] != nil || execution.Series.Env["APS5_TRACE_SECONDS"] != nil
}

func asksForTrace(execution *analyzer.Execution) bool {
	return asksForWindow(execution) || execution.Series.Env["APS5_TRACE_SUMMARY_EVERY"] != nil
}

// lastStage searches the execution's logs for the furthest stage.
func lastStage(execution *analyzer.Execution) (stage, string) {
	all, furthest, logged := stages(), 0, ""
	for _, file := range execution.All {
		if file.Name != rundir.StdoutLog && file.Name != rundir.StderrLog {
			continue
		}
		r, err := file.Open()
		if err != nil {
			continue // the failure itself is reported all the same
		}
		for lines := input.Lines(r); lines.Scan(); {
			at := bytes.Index(lines.Bytes(), []byte("[trace] "))
			if at < 0 {
				continue
			}
			line := strings.ToValidUTF8(string(input.Plain(lines.Bytes()[at:])), "\uFFFD")
			for i := furthest + 1; i < len(all); i++ {
				if strings.HasPrefix(line, all[i].logged) {
					furthest, logged = i, line
				}
			}
		}
		_ = r.Close()
	}
	return all[furthest], logged
}
