// Package perfdata reads the recordings of perf and of perfrig's sampler.
//
// A recording can be larger than memory, so samples are handed over one at a
// time, in order of time, each with the names and mappings that held just then.
// Every count and length in the file is checked against the record that holds
// it. The layout is that of Linux's uapi/linux/perf_event.h and
// tools/perf/Documentation/perf.data-file-format.txt.
package perfdata

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/input"
)

// Recording is an open perf.data. A stream in pipe mode describes itself as it
// goes, so the fields are complete only after Samples.
type Recording struct {
	Path     string
	Modified time.Time
	Pipe     bool
	Host     Host
	Events   []*Event

	// Lost counts the samples that the kernel had no room for, and Throttled
	// how often it paused an event that fired too fast.
	Lost, Throttled uint64
	// TraceBytes is the size of the hardware traces, such as Intel PT, that were skipped.
	TraceBytes uint64
	// Unreadable counts records that are shorter than their fields or of no known event.
	Unreadable uint64
	// Cut says why the records ended early, as when the recorder was killed.
	// Those before that point are sound.
	Cut error

	// OnChange, if set before Samples, is told of forks, execs, exits and switches, in turn with the samples.
	OnChange func(Change)

	source  io.ReaderAt
	data    section
	byID    map[uint64]*Event
	machine *Machine
	release func()
}

// Host is where a recording was made. Any field may be empty.
type Host struct {
	Name, Kernel string
	Recorder     string // perf's version, or "perfrig" and its version
	Arch         string // as uname gives it
	CPU, CPUID   string
}

// IsPerfrig reports whether the recorder was perfrig rather than perf.
func (h Host) IsPerfrig() bool { return strings.HasPrefix(h.Recorder, "perfrig") }

// Format names a recording among the formats that perfrig reads.
const Format = "perf.data"

// Recognize reports whether a file that starts with head is a recording.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(swappedMagic))
}

// Open reads the header of a recording, which may be compressed as a whole.
func Open(path string) (*Recording, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	release := func() { file.Close() }
	info, err := file.Stat()
	if err != nil {
		release()
		return nil, err
	}
	size, head := info.Size(), make([]byte, len(magic))
	if _, err := file.ReadAt(head, 0); err == nil && !Recognize(head) && Recognize(input.Head(path, len(magic))) {
		release()
		if file, size, err = unpack(path); err != nil {
			return nil, err
		}
		release = func() { discard(file) }
	}
	recording, err := New(file, size)
	if err != nil {
		release()
		return nil, err
	}
	recording.Path, recording.Modified, recording.release = path, info.ModTime(), release
	return recording, nil
}

// unpack makes a plain copy, since the header points to the end of the file.
func unpack(path string) (*os.File, int64, error) {
	packed, err := input.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer packed.Close()
	file, err := os.CreateTemp("", "perfrig-*.data")
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(file, packed)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		discard(file)
		return nil, 0, fmt.Errorf("cannot unpack it: %w", err)
	}
	return file, size, nil
}

func discard(file *os.File) {
	file.Close()
	os.Remove(file.Name())
}

// New is Open for bytes that are at hand.
func New(source io.ReaderAt, size int64) (*Recording, error) {
	r := &Recording{source: source, byID: map[uint64]*Event{}, machine: NewMachine(), release: func() {}}
	if err := r.readHeader(uint64(size)); err != nil {
		return nil, err
	}
	return r, nil
}

// Close frees the file.
func (r *Recording) Close() { r.release() }

// Samples calls visit for each sample, in order of time. The sample and its
// slices are reused; its Event, Mapping and Module may be kept. Call it once.
// Damage among the records is no error: see Cut and Unreadable.
func (r *Recording) Samples(ctx context.Context, visit func(*Sample)) error {
	d := &decoder{Recording: r, visit: visit, deferred: map[uint64][]byte{}, counts: map[uint64]uint64{}}
	return d.run(ctx)
}

// Modules lists those that have been mapped so far, in order of Index.
func (r *Recording) Modules() []*Module { return r.machine.inOrder }
