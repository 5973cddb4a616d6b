package perfstat

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var intervalTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^| )([0-9]+\.[0-9]{9})[ ,;|\t]`) })

// tornInterval takes a line that holds an interval's row among other text.
// With -I perf writes while the workload does, so a row may follow a progress
// bar that has no line end. One that cannot be had is counted as damaged.
func (r *reader) tornInterval(text string) bool {
	at := intervalTime().FindStringSubmatchIndex(text)
	if at == nil || r.ended {
		return false
	}
	row, known := text[at[2]:], r.open
	if at[2] > 0 && (r.csvLine(row) || r.textLine(row)) {
		return true
	}
	if known == nil || len(known.Rows) == 0 || known.Rows[0].Time == "" {
		return false
	}
	const recent = 256
	words := strings.FieldsFunc(row, func(c rune) bool { return c == ' ' || strings.ContainsRune(separators, c) })
	if !r.counted && !strings.Contains(row, " # ") &&
		slices.ContainsFunc(known.Rows[max(len(known.Rows)-recent, 0):], func(seen Row) bool { return slices.Contains(words, seen.Event) }) {
		known.Damaged++
	}
	return false
}
