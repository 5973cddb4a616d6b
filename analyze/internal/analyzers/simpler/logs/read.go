package logs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/bind"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/schedlog"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/strace"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
)

// reading is all that the logs of one program run say.
type reading struct {
	execution *analyzer.Execution
	command   []string // nil for loose files
	source    string
	markers   *strace.Log
	threads   []threadLog
	binds     bind.Log

	cases       []string          // as announced, in order
	failed      map[string]string // the message of each case that failed
	currentCase string
	device      string // of the device log being read

	errorDetail, errorHint string
	drops                  map[string]int64 // lines that each process's logger lost
	switchedOff            map[string]bool  // diagnostics that --rounds disabled
	sawTest, sawLauncher   bool
	refusedSwimlane        bool
	testsPassed            int64    // by pytest's last line
	cut                    []string // files that end too early
	refusals               error
}

// threadLog is the scheduler lines of one case, from one chip's device log or from the host's.
type threadLog struct {
	caseName, device string
	*schedlog.Log
}

type patterns struct {
	sceneCase, pytestCase, pytestFailure, pytestEnd, chip, anchor, drops, disabled, device *regexp.Regexp
}

var grammar = sync.OnceValue(func() patterns {
	return patterns{
		sceneCase:     regexp.MustCompile(`(?:^|  )([A-Za-z_]\w*::.+?) (?:(\.\.\.)(?:\s*$|\[)|FAILED:? ?(.*))`),
		pytestCase:    regexp.MustCompile(`(?:^|\s)\S+\.py::(\S+)(?: |$)`),
		pytestFailure: regexp.MustCompile(`FAILED \S+\.py::(\S+)(?: - (.*))?`),
		pytestEnd:     regexp.MustCompile(`\b(\d{1,9}) passed\b.* in \d+\.\d+s`),
		chip:          regexp.MustCompile(`\[chip_process pid=(\d{1,18}) dev=(\d{1,18})\]`),
		anchor:        regexp.MustCompile(`\[CLOCK_ANCHOR\] v=\d+ pid=(\d{1,18}) `),
		drops:         regexp.MustCompile(`\[HOSTLOG_DROPS\] v=\d+ pid=(\d+) new=\d+ total=(\d{1,18})`),
		disabled:      regexp.MustCompile(`(\w[\w -]*) disabled: --rounds > 1`),
		device:        regexp.MustCompile(`(?:^|/)device-(\d+)/[^/]*$`),
	}
})

// readAll reads the logs of one program run.
func readAll(ctx context.Context, execution *analyzer.Execution, files []*analyzer.File) (*reading, error) {
	r := &reading{
		execution: execution, markers: strace.New(),
		failed: map[string]string{}, drops: map[string]int64{}, switchedOff: map[string]bool{},
	}
	switch {
	case execution.Record != nil:
		r.source, r.command = execution.Source, execution.Series.Command.Expand(resolved.Given{})
	case len(files) > 1:
		r.source = filepath.Dir(files[len(files)-1].Path)
	default:
		r.source = files[0].Path
	}
	for _, file := range files {
		if err := r.read(ctx, file); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// read takes in one file. Markers and scheduler lines share the one pass over it.
func (r *reading) read(ctx context.Context, file *analyzer.File) error {
	text, err := file.Open()
	if err != nil {
		return err
	}
	defer text.Close()
	r.enterCase("")
	if simpler.IsHostLog(file.Name) {
		r.enterCase(outputs.Locate(r.execution, file).Case)
		r.markers.OneRun = true
	}
	r.device = ""
	if m := grammar().device.FindStringSubmatch(file.Name); m != nil {
		r.device = m[1]
	}
	err = eachBatch(input.Until(ctx, text), signs(), func(lines []line) error {
		for _, line := range lines {
			r.line(line.text, line.markers)
		}
		return r.markers.Budget.Err()
	})
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		r.cut = append(r.cut, file.Path)
	case err != nil:
		return file.Fault(err)
	}
	return nil
}

// signs has a word of every line that line takes in. The output of any workload
// is read here, so a stretch without them must go by quickly.
func signs() [][]byte {
	return bytes.Split([]byte("[STRACE]|[CLOCK_ANCHOR]|Thread |::|[ERROR]|=== Runtime: "+
		"|[scheduler] START |swimlane is|[chip_process |HOSTLOG_DROPS]|--rounds > 1|passed|"+
		bind.Sign), []byte("|"))
}

func (r *reading) line(line []byte, markers []strace.Marker) {
	// pytest leaves its line open, so a marker may follow the name of a test.
	if line[0] != '[' && has(line, "::") {
		r.caseLine(line)
		r.markers.Add(markers)
		r.binds.Phase(line)
		return
	}
	switch {
	case len(markers) > 0:
		r.markers.Add(markers)
		r.binds.Span(r.currentCase, line)
	case has(line, bind.Sign):
		r.keep(line)
		r.binds.Phase(line)
	case schedlog.MayHold(line):
		r.threadLine(line)
	case has(line, "[CLOCK_ANCHOR]"):
		if m := grammar().anchor.FindSubmatch(line); m != nil {
			r.markers.Anchor(integer(m[1]))
		}
	case has(line, "[ERROR]"):
		r.errorLine(string(line))
	case has(line, "::"):
		r.caseLine(line)
	case has(line, "=== Runtime: "):
		r.sawTest = true
	case has(line, "[scheduler] START "):
		r.sawLauncher = true
	case has(line, "swimlane is not supported for L3"):
		r.refusedSwimlane = true
	case has(line, "[chip_process "):
		if m := grammar().chip.FindSubmatch(line); m != nil {
			r.keep(line)
			r.markers.OnDevice(integer(m[1]), integer(m[2]))
		}
	case has(line, "HOSTLOG_DROPS]"):
		if m := grammar().drops.FindSubmatch(line); m != nil {
			r.keep(line)
			r.drops[string(m[1])] = max(r.drops[string(m[1])], integer(m[2]))
		}
	case has(line, "--rounds > 1"):
		if m := grammar().disabled.FindSubmatch(line); m != nil {
			r.keep(line)
			r.switchedOff[string(m[1])] = true
		}
	case has(line, " passed"):
		if m := grammar().pytestEnd.FindSubmatch(line); m != nil {
			r.testsPassed = max(r.testsPassed, integer(m[1]))
		}
	}
}

func (r *reading) caseLine(line []byte) {
	if !has(line, " ...") && !has(line, "FAILED") && !has(line, ".py::") {
		if schedlog.MayHold(line) {
			r.threadLine(line)
		}
		return
	}
	r.keep(line)
	if m := grammar().pytestFailure.FindSubmatch(line); m != nil {
		r.failed[string(m[1])] = string(m[2])
	} else if m := grammar().pytestCase.FindSubmatch(line); m != nil {
		r.announce(string(m[1]))
	} else if m := grammar().sceneCase.FindSubmatch(line); m != nil && m[2] != nil {
		r.announce(string(m[1]))
		r.markers.BeginAgain() // pytest's lines cannot serve, as it names each test again in its summary
	} else if m != nil {
		r.failed[string(m[1])] = string(m[3])
	}
}

// keep counts the memory that a line takes at most in a list or map.
func (r *reading) keep(line []byte) { r.markers.Budget.Spend(len(line) + 200) }

func (r *reading) announce(name string) {
	r.cases = append(r.cases, name)
	r.enterCase(name)
}

func (r *reading) enterCase(name string) {
	r.currentCase = name
	r.markers.BeginCase(name)
}

func (r *reading) errorLine(line string) {
	if strings.Contains(line, "PTO2 runtime failed") || strings.Contains(line, "AICPU execution failed") {
		r.markers.RuntimeFailed()
	}
	if _, detail, found := strings.Cut(line, "error detail: "); found && r.errorDetail == "" {
		r.errorDetail = detail
	}
	if _, hint, found := strings.Cut(line, "error hint: "); found && r.errorHint == "" {
		r.errorHint = hint
	}
}

func (r *reading) threadLine(line []byte) {
	at := len(r.threads) - 1 // it is mostly the last
	for at >= 0 && (r.threads[at].caseName != r.currentCase || r.threads[at].device != r.device) {
		at--
	}
	if at < 0 {
		at = len(r.threads)
		r.threads = append(r.threads, threadLog{r.currentCase, r.device, schedlog.New()})
	}
	r.markers.Budget.Spend(len(line))
	r.threads[at].Line(line, r.markers.Position())
}

func has(line []byte, text string) bool { return bytes.Contains(line, []byte(text)) }

func integer(digits []byte) int64 {
	value, _ := strconv.ParseInt(string(digits), 10, 64) // the pattern has checked it
	return value
}
