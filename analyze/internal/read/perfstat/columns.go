package perfstat

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/internal/lists"
)

// columnPattern is a top-down column of --metric-only, which --topdown implies, since Linux 6.4 and before.
var columnPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`% +(tma_\w+)|(retiring|bad speculation|(?:frontend|backend|memory|[Cc]ore) bound` +
		`|(?:heavy|light) operations|branch mispredict|machine clears|fetch (?:latency|bandwidth))`)
})

// cellsOf splits a text at any of the separators, and leaves out the empty cells.
func cellsOf(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

func wordsOf(text string) []string { return cellsOf(text, " "+separators) }

// columnHeading takes only top-down columns: other names hold spaces, and perf leaves
// their cells blank. Two kinds of core repeat the names, with no word of which is which.
func (r *reader) columnHeading(text string) bool {
	rest, isComment := strings.CutPrefix(text, "#    ")
	if isComment && strings.HasPrefix(strings.TrimSpace(rest), "time") && !strings.Contains(rest, "counts") {
		r.report().MetricOnly = true
	}
	if !strings.Contains(text, "tma_") && !strings.Contains(text, "bad speculation") {
		return false
	}
	for _, word := range wordsOf(columnPattern().ReplaceAllString(text, " ")) {
		if !slices.Contains([]string{"#", "time", "cpu", "CPU", "cpus", "core", "die", "socket", "node"}, word) {
			return false
		}
	}
	var names []string
	for _, parts := range columnPattern().FindAllStringSubmatch(text, -1) {
		names = append(names, parts[1]+parts[2])
	}
	if len(names) < 2 {
		return false
	}
	r.report().MetricOnly, r.columns = true, nil
	if len(lists.Distinct(names)) == len(names) {
		r.columns = names
	}
	return true
}

// columnRow needs a figure in every column.
func (r *reader) columnRow(text string) bool {
	if r.columns == nil || !r.inReport() || !r.open.MetricOnly {
		return false
	}
	cells := cellsOf(text, " ;\t|")
	if len(cells) == 1 {
		cells = wordsOf(text)
	}
	share := Share{Unit: "%"}
	if len(cells) > 0 && isTime(cells[0]) {
		share.Time, cells = cells[0], cells[1:]
	}
	if len(cells) > len(r.columns) && patterns().place.MatchString(cells[0]) {
		share.CPU, cells = cells[0], cells[1:]
		if len(cells) > len(r.columns) && isDigits(cells[0]) {
			cells = cells[1:] // the number of CPUs
		}
	}
	if len(cells) != len(r.columns) {
		return false
	}
	var shares []Share
	for i, cell := range cells {
		value, ok := decimal(strings.TrimSuffix(cell, "%"))
		if !ok || !strings.ContainsAny(cell, ".,") {
			return false
		}
		share.Name, share.Value = r.columns[i], value
		shares = append(shares, share)
	}
	r.addShares(&r.open.Shares, shares...)
	return true
}

// metricPattern is a metric that every use of --metric-only has on some CPU.
var metricPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[a-z]+ +)?(?:insn.per.cycle|% +tma_\w+)$`)
})

// otherColumns knows the CSV heading of a table that cannot be read: perf leaves out
// cells that it has no figure for, and puts the others under the wrong names.
func (r *reader) otherColumns(text string) bool {
	if !strings.Contains(text, "insn") && !strings.Contains(text, "tma_") {
		return false
	}
	names := cellsOf(text, separators)
	if !strings.ContainsAny(text[len(text)-1:], separators) ||
		!slices.ContainsFunc(names, metricPattern().MatchString) ||
		slices.ContainsFunc(names, func(name string) bool { return isDigits(name[:1]) }) {
		return false
	}
	r.report().MetricOnly, r.columns = true, nil
	return true
}

var columnPair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"([^"]+)" ?: ?(?:"([^"]*)"|(\d+\.\d+))`)
})

// columnObject takes a row of --metric-only in JSON. Since Linux 6.5 its keys are
// the metrics; before that it is a list of values that are not named.
func (r *reader) columnObject(text string) bool {
	if text[0] != '{' || strings.Contains(text, `"metric-unit"`) || strings.Contains(text, `"pcnt-running"`) {
		return false
	}
	known, row := strings.Contains(text, `{"metric-value" : "`), Share{Unit: "%"}
	var shares []Share
	for _, pair := range columnPair().FindAllStringSubmatch(text, -1) {
		switch key, cell := pair[1], pair[2]+pair[3]; {
		case key == "interval":
			row.Time = cell
		case slices.Contains(placeKeys, key):
			row.CPU += cell
		default:
			known = known || metricPattern().MatchString(key)
			value, ok := decimal(cell)
			if name := columnPattern().FindStringSubmatch(key); ok && name != nil && name[1] != "" {
				row.Name, row.Value = name[1], value
				shares = append(shares, row)
			}
		}
	}
	if !known {
		return false
	}
	// Two kinds of core repeat the names, with no word of which is which.
	if len(lists.GroupBy(shares, func(s Share) string { return s.Name })) < len(shares) {
		shares = nil
	}
	report := r.report()
	report.MetricOnly = true
	r.addShares(&report.Shares, shares...)
	return true
}
