package perfstat

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var intervalTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^| )([0-9]+\.[0-9]{9})[ ,;|\t]`)
})

// tornInterval takes a line that holds an interval's row among other text.
// With -I perf writes while the workload does, so a row may follow a progress
// bar that has no line end. One that cannot be had is counted as damaged.
func (r *reader) tornInterval(text string) bool {
	at := intervalTime().FindStringSubmatchIndex(text)
	if startsWithTime([]byte(text)) && at != nil {
		r.tornTime = text[at[2]:at[3]]
	}
	if at == nil || r.ended {
		return false
	}
	row, known := text[at[2]:], r.open
	if at[2] > 0 && (r.csvLine(row) || r.textLine(row)) {
		return true
	}
	if known == nil || !known.hasIntervals() {
		return false
	}
	const recent = 256
	words := wordsOf(row)
	latest := known.Rows[max(len(known.Rows)-recent, 0):]
	isNamed := func(seen Row) bool { return slices.Contains(words, seen.Event) }
	if !r.counted && !strings.Contains(row, " # ") && slices.ContainsFunc(latest, isNamed) {
		known.Damaged++
	}
	return false
}

// noteDroppedRow counts a line under a heading that has a count and an event, and yet could not be read.
func (r *reader) noteDroppedRow(text string) {
	if !r.inReport() || r.counted || r.open.Command == "" || text[0]-'0' > 9 {
		return
	}
	counts, _, _ := strings.Cut(text, "#")
	if strings.Contains(counts, "  ") && slices.ContainsFunc(strings.Fields(counts), isEvent) {
		r.open.Damaged++
	}
}

// startsWithTime finds a CSV row of -I by its first field alone.
func startsWithTime(line []byte) bool {
	const decimals = 9
	line = bytes.TrimLeft(line, " ")
	digits := func(from int) (end int) {
		for end = from; end < len(line) && line[end]-'0' < 10; {
			end++
		}
		return end
	}
	mark := digits(0)
	end := mark + 1 + decimals
	return mark > 0 && end < len(line) && line[mark] == '.' && digits(mark+1) == end &&
		strings.IndexByte(separators, line[end]) >= 0
}

// noteLostInterval counts a torn line whose time is neither that of the row before it nor that of the next.
func (r *reader) noteLostInterval(report *Report, next string) {
	rows := report.Rows
	isOfLast := len(rows) > 0 && rows[len(rows)-1].Time == r.tornTime
	if r.tornTime != "" && next != "" && r.tornTime != next && !isOfLast {
		report.lostIntervals++
	}
	r.tornTime = ""
}

// missingRows goes by the fullest interval, as perf prints the same rows in each.
// Only among threads does it leave out those that counted nothing.
func (r *Report) missingRows() int {
	var intervals, rows, inThis, most int
	for i, row := range r.Rows {
		if row.Time == "" || row.Time == Summary {
			break
		}
		if i == 0 || row.Time != r.Rows[i-1].Time {
			intervals++
			inThis = 0
		}
		if !isThread(row.CPU) {
			rows++
			inThis++
			most = max(most, inThis)
		}
	}
	return (intervals+r.lostIntervals)*most - rows
}
