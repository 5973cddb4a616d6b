package perfstat

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/read/logs"
)

// Format is the output of perf stat or of toplev, in any of their layouts.
const Format = "perf stat output"

// The markers of that output in a log. A heading always starts its line. Rows
// are written while the workload runs, so one may follow a progress bar.
var (
	HeadingMarker = logs.Marker{Format: Format, Find: findHeading}
	RowMarker     = logs.Marker{Format: Format, Find: findRow, AmidOutput: true, Enough: 2_000_000}
)

func findHeading(line []byte) (start int, found bool) {
	start = bytes.Index(line, []byte("Performance counter stats for"))
	if start < 0 {
		start = bytes.Index(line, []byte("# started on "))
	}
	return start, start >= 0
}

func findRow(line []byte) (start int, found bool) {
	if len(line) > maxLine || !mayStart(line) {
		return -1, false
	}
	if heading := bytes.Index(line, []byte("#           time ")); heading >= 0 {
		return heading, true
	}
	if holdsAny(line, `"pcnt-running"`) {
		return bytes.IndexByte(line, '{'), true
	}
	if startsWithTime(line) {
		return 0, true
	}
	// These are parts of the rows of perf's text, and of toplev.
	if !hasRunningField(line) && !holdsAny(line, " #  ", "%)", "<not ", "Slots", "Area") {
		return -1, true
	}
	// A row starts at the first word from which it can be read.
	const mostWords = 20
	text := string(line)
	for at, words := 0, 0; at < len(text) && words < mostWords; at++ {
		if !startsWord(text, at) {
			continue
		}
		if startsRow(text[at:]) {
			return at, true
		}
		words++
	}
	return -1, true
}

func startsWord(text string, at int) bool {
	before := text[:at]
	follows := strings.HasSuffix(before, " ") || strings.HasSuffix(before, "\t") || strings.HasSuffix(before, ">:")
	return text[at] != ' ' && (at == 0 || follows)
}

func startsRow(text string) bool {
	if first, _, _ := strings.Cut(text, " "); first != Summary && isTime(first) {
		return true
	}
	var r reader
	if r.toplevLine(text) {
		// The heading may be any text, and would swallow a label.
		return r.toplev.names == nil || slices.Contains([]string{"Area", "Timestamp", "CPUs"}, r.toplev.names[0])
	}
	if !r.csvLine(text) && !r.textLine(text) || r.open == nil || len(r.open.Rows) == 0 {
		return false
	}
	// A thread's name may be any text too.
	return !labelEnd().MatchString(r.open.Rows[0].CPU)
}

var labelEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[:|>] |>:|\d:\d\d(\.\d+)?Z?\]?\s`) })

// starts are parts of the lines with which a report can start.
var starts = bytes.Split([]byte("# |%)|<not |Performance|Area|% Slots|_Bound| tma_|bad speculation|insn"), []byte("|"))

// mayStart quickly rules out a line with which no report starts.
func mayStart(line []byte) bool {
	if bytes.Contains(line, []byte("[STRACE] v=")) { // a log may have millions, and one search is enough for them
		return false
	}
	holds := func(part []byte) bool { return bytes.Contains(line, part) }
	isJSON := bytes.IndexByte(line, '{') >= 0 && holdsAny(line, `"pcnt`, `{"metric-value`)
	return isJSON || slices.ContainsFunc(starts, holds) || startsWithTime(line) || hasRunningField(line)
}

func holdsAny(line []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(line, []byte(part)) {
			return true
		}
	}
	return false
}

// hasRunningField looks for the running share of a CSV row: a run time, then a figure such as 100.00.
func hasRunningField(text []byte) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'0' < 10 }
	isSeparator := func(i int) bool { return i >= 0 && strings.IndexByte(separators, text[i]) >= 0 }
	pastPadding := func(i int) int {
		for i >= 0 && (text[i] == ' ' || text[i] == '"') {
			i--
		}
		return i
	}
	for i, c := range text {
		if c != '.' && c != ',' {
			continue
		}
		if !isDigit(i-1) || !isDigit(i+1) || !isDigit(i+2) ||
			i+3 < len(text) && !isSeparator(i+3) && text[i+3] >= ' ' && text[i+3] != '"' {
			continue
		}
		start := i - 1
		for isDigit(start) {
			start--
		}
		start = pastPadding(start)
		if isSeparator(start) && isDigit(pastPadding(start-1)) {
			return true
		}
	}
	return false
}
