package logs

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/bind"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/schedlog"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/strace"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
)

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: strace.Name, Title: strace.Title, Reads: []string{logs.Format},
		Flags: []analyzer.Flag{
			{Name: warmupFlag, Value: "N", Help: "leave the first N rounds of each case out of the statistics"},
		},
		Findings: []analyzer.Finding{
			runtimeFailed, logLinesDropped, logCut, compileTimeSwitch, caseFailed, swimlaneRefused, diagnosticDisabled,
			noMarkers, casesMixed, roundsIgnored, casesByCount,
		},
	}.With(strace.About(), bind.About(), schedlog.About(), outputs.About())
}

var (
	runtimeFailed     = analyzer.Failure("runtime_failed")
	caseFailed        = analyzer.Failure("case_failed")
	logLinesDropped   = analyzer.Warning("log_lines_dropped", "")
	logCut            = analyzer.Warning("log_cut", "")
	compileTimeSwitch = analyzer.Warning("compile_time_switch",
		"perfrig run simpler-sched rebuilds with it, captures the device log and puts the ordinary build back")
	swimlaneRefused    = analyzer.Warning("swimlane_refused", "leave that pass out with --pass -swimlane")
	diagnosticDisabled = analyzer.Note("diagnostic_disabled",
		"perfrig run simpler records each diagnostic in a pass of its own")
	noMarkers     = analyzer.Warning("no_markers", "")
	casesMixed    = analyzer.Warning("cases_mixed", "choose one with --case NAME, or run the test file with python")
	roundsIgnored = analyzer.Warning("rounds_ignored",
		`if the command is a wrapper script, let it pass "$@" to the test, after its own arguments`)
	casesByCount = analyzer.Note("cases_by_count", bothStreams)
)

const bothStreams = "keep both streams in one log, with 2>&1 or with pty: true in the recipe"
