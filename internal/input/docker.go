package input

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

// isDockerLog recognises the file of Docker's json-file driver, whose first
// record may be longer than the head.
func isDockerLog(head []byte) bool {
	return bytes.HasPrefix(head, []byte(`{"log":"`)) &&
		(bytes.Contains(head, []byte(`","stream":"std`)) || len(head) == printedHead && bytes.IndexByte(head, '\n') < 0)
}

// dockerLog is what the container printed. Each record holds its own line end,
// or none if the line goes on in the next.
type dockerLog struct {
	records *bufio.Scanner
	ready   []byte
}

func newDockerLog(source io.Reader) *dockerLog { return &dockerLog{records: Lines(source)} }

func (d *dockerLog) Read(into []byte) (int, error) {
	for len(d.ready) == 0 {
		if !d.records.Scan() {
			return 0, cmp.Or(d.records.Err(), io.EOF)
		}
		var record struct{ Log string }
		if line := d.records.Bytes(); len(line) > 0 && json.Unmarshal(line, &record) != nil {
			record.Log = string(line) + "\n" // for the reader to count as damaged
		}
		d.ready = []byte(record.Log)
	}
	n := copy(into, d.ready)
	d.ready = d.ready[n:]
	return n, nil
}
