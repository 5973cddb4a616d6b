// Package perfstat reads the output of perf stat and toplev, also from amid a log.
//
// Neither has a grammar: the layout changes with the version, the options and
// the locale. So each line is taken by its shape, and outside a report only a
// line that no program would print by chance starts one. Every log of every run
// passes through here, so other lines are turned away before any pattern runs.
package perfstat

import (
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
)

// maxLine is far above any line of either tool.
const maxLine = 8 << 10

// Refusal is the error for output that is there, and must not be used.
type Refusal struct{ error }

// Summary is the Time of the totals after the intervals.
const Summary = "summary"

// The states of a row without a count.
const (
	NotSupported = "<not supported>"
	NotCounted   = "<not counted>"
)

// Report is the output of one perf stat.
type Report struct {
	Command string
	Runs    int // with -r; the counts are then means
	Rows    []Row
	Shares  []Share
	// Seconds holds elapsed, user and sys.
	Seconds map[string]float64
	// MetricOnly says that perf printed columns of metrics in place of the counts.
	MetricOnly bool
	// Damaged counts the rows that cannot be read, or that an interval lacks.
	Damaged int

	lostIntervals int // of which no row can be read
	interleaved   bool
}

func (r *Report) hasIntervals() bool { return len(r.Rows) > 0 && r.Rows[0].Time != "" }

// Row is one event, at one time and place.
type Row struct {
	Time, CPU   string
	Event, Unit string
	State       string  // empty when there is a Value
	Value       float64 // perf has already scaled it
	Running     float64 // percent
	Deviation   float64 // percent, with -r
}

// Share is a top-down figure as a tool printed it.
type Share struct {
	Time, CPU string
	Name      string // toplev's is the path, with dots
	Value     float64
	Unit      string
	Below     bool // toplev found it under its threshold
}

// Output is all that a file holds.
type Output struct {
	Reports []*Report
	Toplev  []Share
}

type reader struct {
	Output
	open    *Report // the report that further lines belong to
	ended   bool    // its elapsed time has been read
	pmu     string  // to which a printed share belongs
	budget  input.Budget
	names   map[string]string // a row shares these, rather than keep its whole line alive
	overlap overlap
	toplev  toplevColumns

	counted  bool   // the line is already among the damaged
	tornTime string // of a CSV line that could not be read, until the next row

	columns []string // of --metric-only
}

// Read returns what it found, also beside an error.
func Read(source io.Reader) (Output, error) {
	r := reader{budget: input.Budget{MiB: limitMiB, Of: "rows of counts"}}
	lines := input.Lines(source)
	for lines.Scan() {
		line := lines.Bytes()
		isWithin := r.open != nil || r.overlap.unended > 0 || r.toplev.names != nil || r.Toplev != nil
		if len(line) > maxLine || !isWithin && !mayStart(line) {
			continue
		}
		r.line(string(input.Plain(line)))
		if err := r.budget.Err(); err != nil {
			return Output{}, Refusal{err}
		}
	}
	if haveSeveralClocks(r.Reports) {
		return Output{}, Refusal{errInterleaved}
	}
	output, err := Output{Toplev: r.Toplev}, lines.Err()
	for _, report := range r.Reports {
		report.Damaged = max(report.Damaged, report.missingRows())
		parts := report.parted()
		if report.interleaved || parts[0].hasAllRowsAgain() {
			err = Refusal{errInterleaved}
			continue
		}
		output.Reports = append(output.Reports, parts...)
	}
	return output, err
}

func (r *reader) line(text string) {
	r.noteEnd(text)
	if r.header(text) {
		return
	}
	text = strings.Trim(text, " ")
	if text == "" {
		return
	}
	r.counted = false
	if r.columnHeading(text) || r.columnRow(text) || r.columnObject(text) || r.otherColumns(text) {
		return
	}
	if r.jsonLine(text) || r.toplevLine(text) || r.csvLine(text) || r.textLine(text) || r.tornInterval(text) {
		return
	}
	r.noteDroppedRow(text)
	if r.ended {
		r.open, r.ended = nil, false
	}
}

func (r *reader) inReport() bool { return r.open != nil && !r.ended }

// report is the one that takes the next row.
func (r *reader) report() *Report {
	if !r.inReport() {
		r.open, r.ended, r.pmu = &Report{Seconds: map[string]float64{}}, false, ""
		r.Reports = append(r.Reports, r.open)
		r.budget.Spend(4 * rowSize)
	}
	return r.open
}

// add takes a row. One without a time that follows intervals is their summary: only CSV marks that.
func (r *reader) add(row Row) {
	report := r.report()
	if row.Time == "" && report.hasIntervals() {
		row.Time = Summary
	}
	if report.restarts(row.Time) {
		r.open = nil
		report = r.report()
	}
	r.noteLostInterval(report, row.Time)
	r.keep(&row.Time, &row.CPU, &row.Event, &row.Unit, &row.State)
	// Growing step by step would leave several times the limit in old copies.
	if n := len(report.Rows); n == cap(report.Rows) && n > mostRows/8 {
		report.Rows = slices.Grow(report.Rows, max(mostRows-n, 1))
	}
	report.Rows = append(report.Rows, row)
	r.pmu = ""
	if pmu, _, found := strings.Cut(row.Event, "/"); found && strings.HasPrefix(pmu, "cpu_") {
		r.pmu = pmu
	}
}

// rowSize is about what a Row or a Share takes.
const rowSize = 100

// limitMiB is the reader's limit, which mostRows just pass.
const (
	limitMiB = 180
	mostRows = limitMiB<<20/rowSize + 1
)

// keep counts a row against the budget, and lets it share its texts with the others.
func (r *reader) keep(texts ...*string) {
	r.budget.Spend(rowSize)
	if r.names == nil {
		r.names = map[string]string{}
	}
	for _, text := range texts {
		shared, known := r.names[*text]
		if !known {
			shared = strings.Clone(*text)
			r.names[shared] = shared
			r.budget.Spend(64 + len(shared))
		}
		*text = shared
	}
}

func (r *reader) addShares(to *[]Share, shares ...Share) {
	for _, share := range shares {
		r.keep(&share.Time, &share.CPU, &share.Name, &share.Unit)
		*to = append(*to, share)
	}
}

// share takes a metric whose unit, such as "%  tma_retiring", may make it a top-down one.
func (r *reader) share(time string, value float64, unit string) {
	rest, isShare := strings.CutPrefix(strings.TrimSpace(unit), "%")
	name := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(rest, "slots "), "ops "))
	if isShare && name != "" && r.open != nil {
		if rows := r.open.Rows; time == "" && len(rows) > 0 {
			time = rows[len(rows)-1].Time
		}
		r.addShares(&r.open.Shares, Share{Time: time, CPU: r.pmu, Name: name, Value: value, Unit: "%"})
	}
}

// group takes a heading such as "TopdownL1 (cpu_core)".
func (r *reader) group(heading string) {
	r.report()
	_, pmu, _ := strings.Cut(heading, "(")
	r.pmu, _, _ = strings.Cut(pmu, ")")
}
