package perfstat

import (
	"slices"
	"strings"
)

// separators are those that people give to perf stat -x.
const separators = ",;\t|"

// fields are those of a CSV line that are still to be read. perf quotes nothing,
// so a decimal comma or the terms of an event may take several.
type fields struct {
	rest   []string
	commas bool
}

func (f *fields) peek() string {
	if len(f.rest) == 0 {
		return ""
	}
	return strings.Trim(strings.TrimSpace(f.rest[0]), `"`) // a spreadsheet adds quotes
}

func (f *fields) next() string {
	field := f.peek()
	f.rest = f.rest[min(1, len(f.rest)):]
	return field
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// number joins what a decimal comma has split.
func (f *fields) number() string {
	text := f.next()
	if f.commas && isDigits(text) && isDigits(strings.TrimSuffix(f.peek(), "%")) {
		return text + "," + f.next()
	}
	return text
}

func (r *reader) csvLine(text string) bool {
	const leastFields = 5
	for _, separator := range []string{";", "\t", "|", ","} {
		if strings.Count(text, separator) >= leastFields-1 {
			return r.csvFields(fields{rest: strings.Split(text, separator), commas: separator == ","})
		}
	}
	return false
}

func (r *reader) csvFields(f fields) bool {
	var row Row
	if isTime(f.peek()) {
		row.Time = f.next()
	}
	if place := f.peek(); isThread(place) {
		row.CPU = f.next()
	} else if place != "" && place[0] > '9' && patterns().place.MatchString(place) {
		row.CPU = f.next()
		if strings.ContainsAny(place[:1], "SN") && isDigits(place[1:2]) {
			f.next() // the number of CPUs
		}
	}
	if f.peek() == "" {
		return r.csvMetric(row.Time, f)
	}
	value := f.number()
	readable := row.setValue(value) && (row.State != "" || strings.Trim(value, "0123456789.,") == "")
	row.Unit, row.Event = f.next(), f.next()
	for f.commas && strings.Count(row.Event, "/") == 1 && len(f.rest) > 0 {
		row.Event += "," + f.next()
	}
	if event, pmu, found := strings.Cut(row.Event, " ["); found { // --no-merge
		row.Event, row.CPU = event, row.CPU+strings.TrimSuffix(pmu, "]")
	}
	if row.Event == "" || row.Event[0] <= '9' || strings.Contains(row.Event, " ") {
		return false
	}
	readable = row.readTimes(&f) && readable
	if !isUnit(row.Unit) && !strings.Contains(row.Event, "/") {
		return false
	}
	if !readable {
		if isEvent(row.Event) && !r.counted {
			r.report().Damaged++
			r.counted = true
		}
		return false
	}
	isStray := !r.inReport() && row.State == "" && len(f.rest) != 2
	if isStray && !isEvent(row.Event) && !strings.ContainsAny(row.Event, ":.") {
		return false
	}
	r.add(row)
	if value, ok := decimal(f.number()); ok {
		r.share(row.Time, value, f.next())
	}
	return true
}

// readTimes takes the cgroup, the deviation, the run time and the running share.
func (row *Row) readTimes(f *fields) (ok bool) {
	if cgroup := f.peek(); cgroup != "" && cgroup[0]-'0' > 9 {
		row.CPU += f.next()
	}
	ahead := *f
	if deviation, found := strings.CutSuffix(ahead.number(), "%"); found {
		row.Deviation, _ = decimal(deviation)
		*f = ahead
	}
	if !isDigits(f.next()) {
		return false
	}
	share := f.number()
	row.Running, ok = decimal(share)
	return ok && row.Running <= 100.5 && strings.IndexAny(share, ".,") == len(share)-3
}

// csvMetric takes a row without a count: the heading of a metric group, or a further metric.
func (r *reader) csvMetric(time string, f fields) bool {
	at := slices.IndexFunc(f.rest, func(field string) bool { return strings.HasPrefix(field, "TopdownL") })
	if at >= 0 {
		r.group(f.rest[at])
		return true
	}
	for len(f.rest) > 0 && f.peek() == "" {
		f.next()
	}
	value, ok := decimal(f.number())
	if ok {
		r.share(time, value, f.next())
	}
	return ok
}
