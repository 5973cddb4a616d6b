package perfstat

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Parts of patterns. A place is a CPU, a thread, or a core, socket or node with its number of CPUs.
// A thread's name may be any 15 bytes, and that of a kernel thread is longer.
const (
	timePattern   = `\d+\.\d{9}|` + Summary
	placePattern  = `CPU\d+|[SN]\d+(?:-[A-Z]+\d+(?:-ID\d+)?)*(?: +\d+)?|(?:[A-Za-z_]\S*|\S.{0,14})-\d+`
	numberPattern = `\d+(?:[.,'’ \x{a0}\x{202f}]\d+)*`
)

type textPatterns struct{ header, row, seconds, share, running, deviation, time, place *regexp.Regexp }

var patterns = sync.OnceValue(func() textPatterns {
	return textPatterns{
		header: regexp.MustCompile(` ?Performance counter stats for '?(.*?)'?(?: \((\d+) runs\))?:\s*$`),
		// perf pads the unit, so at least two spaces stand before an event without one.
		row: regexp.MustCompile(`^(?:(` + placePattern + `) +)?(<not \w+>|` + numberPattern + `) (\S*) +` +
			`([A-Za-z]\S*)(?: \((msec)\))?(?: +([^\s(\[]\S*|\[[a-z]\S*))?\s*(?:[(\[].*)?$`),
		seconds:   regexp.MustCompile(`^(\d+[.,]\d+)(?: \+- \S+)? seconds (?:time )?(elapsed|user|sys)\b`),
		share:     regexp.MustCompile(`^\s*(-?\d+(?:[.,]\d+)?) ?(%[^(]*)`),
		running:   regexp.MustCompile(`[(\[] ?(\d+[.,]\d+)%[)\]]\s*$`),
		deviation: regexp.MustCompile(`\( \+- *(\d+[.,]\d+)% \)`),
		time:      regexp.MustCompile(`^(?:` + timePattern + `)$`),
		place:     regexp.MustCompile(`^(?:` + placePattern + `)$`),
	}
})

func isTime(word string) bool {
	return (len(word) > 10 || word == Summary) && patterns().time.MatchString(word)
}

// isThread reports whether a place ends in a thread's id.
func isThread(place string) bool {
	dash := strings.LastIndexByte(place, '-')
	return dash > 0 && isDigits(place[dash+1:])
}

func (r *reader) header(text string) bool {
	if strings.HasPrefix(text, "# started on ") { // perf stat --append
		r.open = nil
		return true
	}
	if !strings.Contains(text, "counter stats for") {
		return false
	}
	parts := patterns().header.FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	// With --summary the totals follow the intervals under a heading of their own.
	if r.open != nil && (!r.open.hasIntervals() || r.open.Command != "") {
		r.open = nil
	}
	report := r.report()
	report.Command = strings.Clone(parts[1])
	r.budget.Spend(len(report.Command))
	r.overlap.begin(len(r.Reports) - 1)
	report.Runs, _ = strconv.Atoi(parts[2])
	return true
}

func (r *reader) textLine(text string) bool {
	p := patterns()
	if r.open != nil && strings.Contains(text, " seconds ") {
		if parts := p.seconds.FindStringSubmatch(text); parts != nil {
			r.open.Seconds[parts[2]], _ = decimal(parts[1])
			r.ended = true
			return true
		}
	}
	row := Row{Running: 100}
	if first, rest, _ := strings.Cut(text, " "); isTime(first) {
		row.Time, text = first, strings.TrimLeft(rest, " ")
	}
	counts, comment, _ := strings.Cut(text, "# ") // without the space it is part of a thread's name
	switch {
	case strings.HasPrefix(counts, "Topdown") && comment != "":
		r.group(counts)
	case r.inReport() && comment != "" && (counts == "" || p.place.MatchString(strings.TrimSpace(counts))):
	case (strings.Contains(text, "  ") || hasUnit(text)) &&
		r.textRow(row, counts, comment != "" || p.running.MatchString(text)):
	default:
		return false
	}
	// The running share stands on the last line of an event's metrics.
	if rows := r.open.Rows; len(rows) > 0 && strings.Contains(text, "%") {
		if parts := p.running.FindStringSubmatch(text); parts != nil {
			rows[len(rows)-1].Running, _ = decimal(parts[1])
		}
		if parts := p.deviation.FindStringSubmatch(text); parts != nil {
			rows[len(rows)-1].Deviation, _ = decimal(parts[1])
		}
	}
	for metric := range strings.SplitSeq(comment, "#") {
		if parts := p.share.FindStringSubmatch(metric); parts != nil {
			value, _ := decimal(parts[1])
			r.share(row.Time, value, parts[2])
		}
	}
	return true
}

// textRow takes any row under a heading. Without one it takes only what looks like an event.
func (r *reader) textRow(row Row, text string, annotated bool) bool {
	parts := patterns().row.FindStringSubmatch(text)
	if parts == nil || !row.setValue(parts[2]) {
		return false
	}
	row.CPU = parts[1]
	if !isThread(row.CPU) {
		row.CPU, _, _ = strings.Cut(row.CPU, " ")
	}
	row.CPU += strings.Trim(parts[6], "[]") // a cgroup, or with --no-merge one of several PMUs
	row.Unit, row.Event = parts[3]+parts[5], parts[4]
	if !isUnit(row.Unit) && !strings.Contains(row.Event, "/") {
		return false
	}
	switch {
	case r.inReport() && r.open.Command != "", row.State != "", row.Time != "" && (r.inReport() || isEvent(row.Event)):
	case !isEvent(row.Event) || !annotated && (!r.inReport() || r.open.hasIntervals()):
		return false
	}
	r.add(row)
	return true
}

// eventUnits are those that Linux gives its events.
var eventUnits = []string{"msec", "ns", "Joules", "MiB", "MB", "Bytes", "bytes", "mWatts"}

func isUnit(word string) bool { return word == "" || slices.Contains(eventUnits, word) }

// hasUnit finds the rows whose unit leaves just one space on either side.
func hasUnit(text string) bool {
	return strings.Contains(text, " msec ") || strings.Contains(text, " Joules ")
}

var eventPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:\w+/.+/\w*|(?:(?:cpu[-_]|ref-|bus-)?cycles|instructions|branches|slots` +
		`|(?:task|cpu)-clock|context-switches|cpu-migrations|\S+-(?:faults|misses|loads|stores|references)` +
		`|topdown\S+|(?:de|ex|ls|op|stall|inst|br|uops|int|idq|cpu_clk)_\S+)(?::\w+)?)$`)
})

func isEvent(name string) bool { return eventPattern().MatchString(name) }
