// Package csvtable reads a CSV file by the names of its columns.
//
// Vendors add, move and respell columns from one version to the next, so no
// reader goes by position or by case. A spreadsheet may have changed the separator.
package csvtable

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// Table gives one row after another. Each is one line, so that a stray quote costs no other row.
type Table struct {
	// Header has the names of the columns, in lower case.
	Header []string
	// Skipped counts the lines that have too few or too many cells.
	Skipped int

	lines     *bufio.Scanner
	line      bytes.Reader
	buffer    *bufio.Reader // reads line, so that the CSV reader need not make a buffer for each
	separator rune
	cells     []string
}

// New reads the header, which is the first line that is not empty.
func New(r io.Reader) *Table {
	t := &Table{lines: input.Lines(r), buffer: bufio.NewReader(nil)}
	t.NextHeader()
	return t
}

// Start is New for the first bytes of a file.
func Start(head []byte) *Table { return New(bytes.NewReader(head)) }

// NextHeader takes the next line for the header, and reports whether there is one.
func (t *Table) NextHeader() bool {
	line := t.nextLine()
	t.separator = ','
	if at := bytes.IndexAny(line, ",;\t"); at >= 0 {
		t.separator = rune(line[at])
	}
	t.Header = t.split(bytes.ToLower(line))
	return line != nil
}

// Column is the place of the first of the names that the header has, or -1.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		if at := slices.Index(t.Header, strings.ToLower(name)); at >= 0 {
			return at
		}
	}
	return -1
}

// Has reports whether the header has all the names.
func (t *Table) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return t.Column(name) < 0 })
}

// Next moves to the next row. A header that comes again, as when files were joined, is none.
func (t *Table) Next() bool {
	for {
		line := t.nextLine()
		if line == nil {
			return false
		}
		t.cells = t.split(bytes.TrimPrefix(line, []byte("\ufeff")))
		switch {
		case len(t.cells) != len(t.Header):
			t.Skipped++
		case !slices.EqualFunc(t.cells, t.Header, strings.EqualFold):
			return true
		}
	}
}

// nextLine is nil at the end.
func (t *Table) nextLine() []byte {
	for t.lines.Scan() {
		if line := t.lines.Bytes(); len(bytes.TrimSpace(line)) > 0 {
			return line
		}
	}
	return nil
}

func (t *Table) split(line []byte) []string {
	t.line.Reset(line)
	t.buffer.Reset(&t.line)
	reader := csv.NewReader(t.buffer)
	reader.Comma = t.separator
	reader.LazyQuotes = true
	cells, _ := reader.Read() // a line that is no CSV has too few cells
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// Err says why the rows ended before the file did.
func (t *Table) Err() error { return t.lines.Err() }

// Text is a cell of the row. It is empty for the column -1.
func (t *Table) Text(column int) string {
	if column < 0 {
		return ""
	}
	return t.cells[column]
}

// Int reads a whole number, also as pandas writes it. It refuses 1.2E+15, a time stamp that a spreadsheet rounded.
func (t *Table) Int(column int) (int64, bool) {
	number, err := strconv.ParseInt(strings.TrimSuffix(t.Text(column), ".0"), 10, 64)
	return number, err == nil
}

// Float reads a finite number.
func (t *Table) Float(column int) (float64, bool) {
	number, err := strconv.ParseFloat(t.decimal(column), 64)
	return number, err == nil && stats.Finite(number)
}

// Micros reads microseconds as nanoseconds, digit by digit. It refuses a positive exponent, as Int does.
func (t *Table) Micros(column int) (int64, bool) {
	text := t.decimal(column)
	if strings.Contains(text, "+") {
		return 0, false
	}
	return traceevent.Value(text).Nanos()
}

func (t *Table) decimal(column int) string {
	if t.separator == ',' {
		return t.Text(column)
	}
	return strings.Replace(t.Text(column), ",", ".", 1)
}
