package entries

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Format is the version of the lines that this perfrig writes. Each line has its own,
// and stands alone, so that any merge of two files is a valid one.
const Format = 1

// mostLineMiB bounds a line, which has room for some 100,000 benchmarks.
const mostLineMiB = 16

var (
	conflictMarker = lazyregexp.New(`^(<{7}|={7}|>{7}|\|{7})( |$)`)
	lineStart      = lazyregexp.New(`(?m)^\s*\{.*"(format|figures)"\s*:`)
)

// isHistory is also true of an empty file, which is a history that has not begun.
func isHistory(head []byte) bool { return len(head) == 0 || lineStart().Match(head) }

func readLines(text io.Reader) (*File, error) {
	file, budget := &File{}, input.Budget{MiB: mostMiB, Of: "figures"}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, mostLineMiB<<20)
	var firstFault error
	for number := 1; lines.Scan() && budget.Err() == nil; number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 || conflictMarker().Match(line) {
			continue
		}
		entry, err := parseLine(line)
		switch {
		case entry.Format > Format:
			return nil, fmt.Errorf("line %d has format %d, and needs a newer perfrig", number, entry.Format)
		case err != nil || entry.Format < 1 || entry.Time.IsZero():
			file.Damaged.Add(number)
			firstFault = cmp.Or(firstFault, err, errors.New("it has no format or no time"))
		default:
			file.Entries = append(file.Entries, entry)
		}
		budget.Spend(2 * len(line))
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("it has a line of over %d MiB", mostLineMiB)
	case len(file.Entries) == 0 && file.Damaged.Lines > 0:
		return nil, fmt.Errorf("it has no entry of perfrig's history; line %d: %w", file.Damaged.First, firstFault)
	}
	return file, errors.Join(lines.Err(), budget.Err())
}

// parseLine leaves out a figure whose value is null or missing, as jq writes one that it did not find.
func parseLine(line []byte) (Entry, error) {
	var parsed struct {
		Entry
		Figures []struct {
			Figure
			Value *float64 `json:"value"`
		} `json:"figures"`
	}
	err := json.Unmarshal(line, &parsed)
	entry := parsed.Entry
	entry.Figures = slices.Grow(entry.Figures, len(parsed.Figures))
	for _, figure := range parsed.Figures {
		if figure.Value != nil {
			figure.Figure.Value = *figure.Value
			entry.Figures = append(entry.Figures, figure.Figure)
		}
	}
	return entry, err
}

// Lines gives entries in the form of the history file.
func Lines(all []Entry) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, entry := range all {
		entry.Format = Format
		if err := encoder.Encode(entry); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// Append adds lines to a history file, which it creates if need be. It refuses any other file.
func Append(path string, lines []byte) (err error) {
	file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	head := make([]byte, min(info.Size(), 64<<10))
	last := []byte{'\n'}
	if len(head) > 0 {
		_, headErr := file.ReadAt(head, 0)
		_, lastErr := file.ReadAt(last, info.Size()-1)
		if err := errors.Join(headErr, lastErr); err != nil {
			return err
		}
	}
	if !isHistory(bytes.TrimSpace(head)) {
		cause := errors.New("it is no history file, or is compressed or not in UTF-8")
		return &fs.PathError{Op: "append to", Path: path, Err: cause}
	}
	if last[0] != '\n' && len(lines) > 0 { // an editor dropped the line's end, or a crash cut it off
		lines = append([]byte{'\n'}, lines...)
	}
	_, err = file.Write(lines)
	return err
}
