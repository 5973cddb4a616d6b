package tracy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/spans"
)

// longest bounds times, so that adding two cannot overflow. Tracy's own have 48 bits.
const longest = 1 << 56

// Zone is all the zones that bear one name.
type Zone struct {
	Name, Source string
	// Time is their sum, in which a recursive zone counts more than once.
	Count, Longest, Time int64
}

// Export is a file of tracy-csvexport.
type Export struct {
	Zones []Zone
	// Threads holds each thread's spans in blocks, which grow without being
	// copied. A span's Name is its place in Zones. It is nil if the export has no threads.
	Threads map[int64][][]spans.Span
	Skipped input.Skipped
	// Cut says why the file seems to end early.
	Cut error
}

type reader struct {
	Export
	layout
	names  spans.Names
	budget input.Budget
}

// Read reads an export of any version.
func Read(source io.Reader) (*Export, error) {
	ending := &lastByte{Reader: source}
	lines := input.Lines(ending)
	r, known := &reader{budget: input.Budget{MiB: 384, Of: "zones"}}, false
	if lines.Scan() {
		r.layout, known = readHeader(lines.Bytes())
	}
	if !known {
		return nil, errors.New("its first line is no header of tracy-csvexport's CPU zones")
	}
	if r.hasThreads() {
		r.Threads = map[int64][][]spans.Span{}
	}
	var fields [][]byte
	for number := 2; lines.Scan(); number++ {
		fields = slices.AppendSeq(fields[:0], bytes.SplitSeq(lines.Bytes(), r.separator))
		isRow := len(bytes.TrimSpace(lines.Bytes())) > 0 && !r.isPlot(fields)
		if input.HasHole(lines.Bytes()) || isRow && !r.add(fields) {
			if Recognize(lines.Bytes()) {
				return nil, input.Joined("export", number)
			}
			r.Skipped.Add(number)
		}
		if err := r.budget.Err(); err != nil {
			return nil, fmt.Errorf("%w; export the totals, without -u, or only some zones, with -f", err)
		}
	}
	r.Cut = lines.Err()
	if r.Cut == nil && ending.last != '\n' && ending.last != '\r' {
		r.Cut = errors.New("its last line has no end")
	}
	return &r.Export, nil
}

// isPlot tells the rows that -p adds, which have no source.
func (r *reader) isPlot(fields [][]byte) bool {
	n := len(fields)
	return r.text && n >= 7 && len(fields[n-6])+len(fields[n-5])+len(fields[n-3])+len(fields[n-2]) == 0
}

// numbersAt finds src_line. Tracy quotes nothing, and both a name and a value
// may hold the separator, so only the run of numbers shows where the columns are.
func (r *reader) numbersAt(fields [][]byte) int {
	if !r.text {
		return len(fields) - r.numbers
	}
	run := 0
	for i := 1; i < len(fields)-1; i++ {
		if _, ok := whole(fields[i]); !ok {
			run = 0
			continue
		}
		run++
		if run == r.numbers {
			return i + 1 - run
		}
	}
	return -1
}

func (r *reader) add(fields [][]byte) bool {
	at := r.numbersAt(fields)
	if at < 2 {
		return false
	}
	valid := true
	column := func(i int) int64 {
		value, ok := whole(fields[at+i])
		valid = valid && ok
		return value
	}
	line := column(0)
	var start, thread, time, count, most int64
	if r.totals {
		time, count, most = column(1), column(3), column(6)
	} else {
		start, time, count, most = column(1), column(2), 1, column(2)
	}
	if r.hasThreads() {
		thread = column(3)
	}
	// A zone that never ended has a negative time. A spreadsheet's row of totals has a line but no file.
	if !valid || time < 0 || count < 0 || line != 0 && len(unquoted(fields[at-1])) == 0 {
		return false
	}
	name := fields[0]
	if at > 2 {
		name = bytes.Join(fields[:at-1], r.separator)
	}
	number := r.names.Intern(unquoted(name))
	if int(number) == len(r.Zones) {
		source := string(unquoted(fields[at-1])) + ":" + strconv.FormatInt(line, 10)
		r.Zones = append(r.Zones, Zone{Name: r.names.Name(number), Source: source})
		r.budget.Spend(400 + 2*(len(name)+len(source)))
	}
	zone := &r.Zones[number]
	zone.Count += count
	zone.Time += time
	zone.Longest = max(zone.Longest, most)
	if r.hasThreads() {
		r.keep(thread, spans.Span{Start: start, End: start + time, Name: number})
	}
	return true
}

func (r *reader) keep(thread int64, span spans.Span) {
	const spanSize = 24
	blocks := r.Threads[thread]
	last := len(blocks) - 1
	if last < 0 || len(blocks[last]) == cap(blocks[last]) {
		size := 16 << min(len(blocks), 12)
		r.budget.Spend(128 + size*spanSize)
		blocks = append(blocks, make([]spans.Span, 0, size))
		r.Threads[thread] = blocks
		last++
	}
	blocks[last] = append(blocks[last], span)
}

func whole(field []byte) (int64, bool) {
	field = unquoted(field)
	if len(field) == 0 || field[0] > '9' || field[0] == '/' {
		return 0, false // spares most text the making of an error
	}
	value, err := strconv.ParseInt(string(field), 10, 64)
	return value, err == nil && value > -longest && value < longest
}

// unquoted undoes what a spreadsheet adds.
func unquoted(field []byte) []byte {
	if n := len(field); n >= 2 && field[0] == '"' && field[n-1] == '"' {
		return bytes.ReplaceAll(field[1:n-1], []byte(`""`), []byte(`"`))
	}
	return field
}

type lastByte struct {
	io.Reader
	last byte
}

func (l *lastByte) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if n > 0 {
		l.last = p[n-1]
	}
	return n, err
}
