package entries

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// mostCSVMiB bounds the text of a CSV.
const mostCSVMiB = 64

// sheet is a CSV's cells, without the space around them.
type sheet struct {
	names []string
	rows  [][]string
	lines []int // of the rows
	// decimalComma says that the numbers are written as in 1.234,5.
	decimalComma bool
}

// readCSV gives an entry for each row, in order of time if there is such a column.
func readCSV(text io.Reader, head []byte) (*File, error) {
	s, err := readSheet(text, head)
	if err != nil {
		return nil, err
	}
	file := &File{Entries: make([]Entry, len(s.rows))}
	for column, name := range s.names {
		switch strings.ToLower(name) {
		case "commit":
			for i, row := range s.rows {
				file.Entries[i].Commit = row[column]
			}
		case "host":
			for i, row := range s.rows {
				file.Entries[i].Conditions = map[string]string{"host": row[column]}
			}
		case "time":
			err = s.readTimes(column, file.Entries)
		default:
			err = s.readMetric(column, file)
		}
		if err != nil {
			return nil, err
		}
	}
	file.Entries = withoutSum(file.Entries)
	slices.SortStableFunc(file.Entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	if !slices.ContainsFunc(file.Entries, func(e Entry) bool { return len(e.Figures) > 0 }) {
		return nil, errors.New("it has no column of numbers")
	}
	return file, nil
}

var (
	commitHeading = lazyregexp.New(`(?im)^(?:(?:.*?([,;\t]))?[ "']*commit[ "']*(?:([,;\t])|\r?$))`)
	withComma     = lazyregexp.New(`^[-+]?[\d.]*\d,\d+([eE][-+]?\d+)?$`)
	inThousands   = lazyregexp.New(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	spaced        = lazyregexp.New(`^[-+]?[1-9]\d{0,2}([\pZ'’]\d{3})+([.,]\d+)?$`)
	groupMark     = lazyregexp.New(`[\pZ'’]`)
	// withUnit takes only known units, since a hash or a subject may begin with a digit too.
	withUnit = lazyregexp.New(`^(.*\d)\pZ*([nuµμm]?s|sec|(?:[kKMGT]i?)?B|%|\pL*/s(?:ec)?)$`)
)

func readSheet(text io.Reader, head []byte) (*sheet, error) {
	heading := commitHeading().FindSubmatch(head)
	if heading == nil {
		return nil, errors.New("it is no history file, no data.js, and no CSV with a column named commit")
	}
	comma := rune(slices.Concat(heading[2], heading[1], []byte(","))[0]) // reading on overwrites the head
	all, err := io.ReadAll(io.LimitReader(text, mostCSVMiB<<20+1))
	if err != nil {
		return nil, err
	}
	if len(all) > mostCSVMiB<<20 {
		return nil, fmt.Errorf("a CSV is read only up to %d MiB", mostCSVMiB)
	}
	if !bytes.Contains(all, []byte("\n")) {
		all = bytes.ReplaceAll(all, []byte("\r"), []byte("\n"))
	}
	reader := csv.NewReader(bytes.NewReader(all))
	reader.Comma = comma
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, reader.Comma != '\t'
	s, budget := &sheet{}, input.Budget{MiB: mostMiB, Of: "cells"}
	for budget.Err() == nil {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return s, s.checkNames()
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if err := s.add(row, line, reader.Comma); err != nil {
			return nil, err
		}
		budget.Spend(300 + 100*max(len(row), len(s.names)))
	}
	return nil, budget.Err()
}

func isCommitHeading(cell string) bool { return strings.EqualFold(cell, "commit") }

// summaryLabel is how spreadsheets and their users name a row that sums the others up.
var summaryLabel = lazyregexp.New(
	`(?i)^((grand |sub)?totals?|sum|average|avg|mean|median|summe|gesamt|ergebnis|合计|总计|汇总|合計):?$`)

// isSummary reports whether a row has such a label, and no commit beside it.
func (s *sheet) isSummary(row []string) bool {
	commit := slices.IndexFunc(s.names, isCommitHeading)
	if commit < len(row) && row[commit] != "" {
		row = row[commit : commit+1]
	}
	return slices.ContainsFunc(row, summaryLabel().MatchString)
}

// withoutSum drops a last row that has no commit, and whose first figure is the sum of its column.
func withoutSum(all []Entry) []Entry {
	last := len(all) - 1
	if last < 2 || all[last].Commit != "" || len(all[last].Figures) == 0 {
		return all
	}
	total, sum := all[last].Figures[0], 0.0
	for _, entry := range all[:last] {
		figure, _ := lists.Find(entry.Figures, func(f Figure) bool { return f.Name == total.Name })
		sum += figure.Value
	}
	const rounding = 0.001
	if math.Abs(total.Value-sum) < rounding*math.Abs(sum) {
		return all[:last]
	}
	return all
}

// add passes over what precedes the heading, empty rows, summaries, and the heading of a file that was appended.
func (s *sheet) add(row []string, line int, comma rune) error {
	for i := range row {
		row[i] = strings.Trim(row[i], " \t\u00a0\uFEFF")
	}
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	switch {
	case s.names == nil && slices.ContainsFunc(row, isCommitHeading):
		s.names = row
	case s.names == nil || len(row) == 0 || slices.Equal(row, s.names) || conflictMarker().MatchString(row[0]):
	case s.isSummary(row):
	case len(row) > len(s.names):
		return fmt.Errorf("line %d has %d cells, and the heading only %d", line, len(row), len(s.names))
	default:
		isDecimal := func(cell string) bool {
			if !strings.Contains(cell, ",") {
				return false
			}
			number, _ := splitUnit(cell)
			return withComma().MatchString(number) && (comma == ';' || !inThousands().MatchString(number))
		}
		s.decimalComma = s.decimalComma || slices.ContainsFunc(row, isDecimal)
		s.rows = append(s.rows, append(row, make([]string, len(s.names)-len(row))...))
		s.lines = append(s.lines, line)
	}
	return nil
}

func (s *sheet) checkNames() error {
	seen := map[string]bool{}
	for _, name := range s.names {
		if seen[name] && name != "" {
			return fmt.Errorf("two columns are named %q", name)
		}
		seen[name] = true
	}
	return nil
}

var (
	noValue = []string{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
	// rateName matches the names of metrics of which more is better.
	rateName = lazyregexp.New(`(?i)/s(ec)?\b|per[_ ]?s(ec(ond)?)?($|[^a-z])|throughput|bandwidth|score|speed|flops|` +
		`(^|[^a-z])(ops|rps|qps|tps|fps|iops|ipc)($|[^a-z])`)
)

// readMetric leaves out a column without any number, or without a name, as a table's own index is.
func (s *sheet) readMetric(column int, file *File) error {
	figure := Figure{Name: s.names[column], Better: lower}
	if figure.Name == "" {
		return nil
	}
	if rateName().MatchString(figure.Name) {
		figure.Better = higher
	}
	var fault error
	numbers := 0
	for i, row := range s.rows {
		cell := row[column]
		if slices.Contains(noValue, strings.ToLower(cell)) {
			continue
		}
		if read, isNumber := s.readCell(cell, figure); isNumber {
			numbers++
			file.Entries[i].Figures = append(file.Entries[i].Figures, read)
		} else if fault == nil {
			fault = fmt.Errorf("line %d: %q in the column %s is no number", s.lines[i], cell, figure.Name)
		}
	}
	if numbers == 0 && fault != nil {
		file.TextColumns = append(file.TextColumns, figure.Name)
		return nil
	}
	return fault
}

// readCell gives a column's figure with the value of a cell. Times and sizes are converted, since their unit may vary.
func (s *sheet) readCell(cell string, figure Figure) (Figure, bool) {
	value, err := strconv.ParseFloat(s.plain(cell), 64)
	if err != nil {
		cell, figure.Unit = splitUnit(cell)
		value, err = strconv.ParseFloat(s.plain(cell), 64)
	}
	switch unit := figure.Unit; {
	case units.NanosecondsIn(unit) > 0:
		value, figure.Unit = value*units.NanosecondsIn(unit), nanoseconds
	case strings.HasSuffix(unit, "B"):
		size, _ := units.ParseBytes("1" + unit)
		value, figure.Unit = value*size, sizes
	case strings.Contains(unit, "/"):
		figure.Better = higher
	}
	figure.Value = value
	return figure, err == nil && stats.Finite(value)
}

// splitUnit also takes the spaces and apostrophes out from between thousands.
func splitUnit(cell string) (number, unit string) {
	number = cell
	if parts := withUnit().FindStringSubmatch(cell); parts != nil {
		number, unit = parts[1], parts[2]
	}
	if spaced().MatchString(number) {
		number = groupMark().ReplaceAllString(number, "")
	}
	return number, unit
}

var swapMarks = strings.NewReplacer(",", ".", ".", ",")

// plain writes a number as Go reads it.
func (s *sheet) plain(cell string) string {
	if s.decimalComma {
		swapped := swapMarks.Replace(cell)
		if !strings.Contains(swapped, ",") || inThousands().MatchString(swapped) {
			cell = swapped
		}
	}
	if strings.Contains(cell, ",") && inThousands().MatchString(cell) {
		return strings.ReplaceAll(cell, ",", "")
	}
	return cell
}

// timeLayouts are those that cannot be misread, as a day and a month can. The last two are git's.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, time.DateTime,
	"2006-01-02 15:04", "2006-01-02 15:04:05Z07:00", "2006/01/02 15:04:05", "2006/01/02", "2006.01.02 15:04:05 -0700",
	"2006-01-02 15:04:05 -0700", "Mon Jan 2 15:04:05 2006 -0700",
}

func (s *sheet) readTimes(column int, all []Entry) error {
	for i, row := range s.rows {
		moment, known := parseTime(row[column])
		if !known {
			return fmt.Errorf("line %d: the time %q is no date such as 2026-01-31T12:00:00Z, nor Unix time; "+
				"if the column is a metric, give it another name", s.lines[i], row[column])
		}
		all[i].Time = moment
	}
	return nil
}

func parseTime(text string) (time.Time, bool) {
	// Unix time has had nine digits since 1973, and takes twelve in milliseconds.
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 1e8 && number < 1e14 {
		if number < 1e11 {
			number *= 1000
		}
		return time.UnixMilli(int64(number)).UTC(), true
	}
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}
