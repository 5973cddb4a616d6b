package rundir

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	json "github.com/go-json-experiment/json/v1" // faster than the standard one, and equal strings share memory
)

// maxRecord is the length of the longest line that is read.
const maxRecord = 16 << 20

// Scan gives each line of an executions.jsonl to visit, or why it cannot be used.
func Scan(text io.Reader, visit func(e *Execution, damage error) error) error {
	return eachLine(text, func(number int, line []byte) error {
		e, err := parseExecution(line)
		if err != nil {
			err = fmt.Errorf("%s:%d: %w", ExecutionsFile, number, err)
		}
		return visit(e, err)
	})
}

// eachLine passes over blank lines, and cuts one short that is longer than
// maxRecord, such as the zeros that a crash of the host leaves.
func eachLine(text io.Reader, visit func(number int, line []byte) error) error {
	lines := bufio.NewReaderSize(text, 64<<10)
	var line []byte
	for number := 1; ; {
		piece, err := lines.ReadSlice('\n')
		if len(line) <= maxRecord {
			line = append(line, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil && err != io.EOF {
			return err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			if err := visit(number, line); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
		number, line = number+1, line[:0]
	}
}

func parseExecution(line []byte) (*Execution, error) {
	var e Execution
	switch err := json.Unmarshal(line, &e); {
	case err != nil:
		return nil, err
	case e.Outcome == "":
		return nil, errors.New("no outcome")
	case e.Outcome.Succeeded() && e.Times == nil:
		return nil, errors.New("no times")
	case e.Folder != "" && !filepath.IsLocal(filepath.FromSlash(e.Folder)):
		return nil, fmt.Errorf("folder %q lies outside the run", e.Folder)
	}
	return &e, nil
}
