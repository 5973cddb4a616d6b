// Package summary reads AnyPS5's summary lines and bench files.
//
// Forks add keys freely and the order of some keys is a ranking, so a line
// keeps its members in order, the unknown ones too.
package summary

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/traceevent"
	"github.com/perfrig/perfrig/internal/units"
)

// maxMillis keeps times within what int64 nanoseconds can add up.
const maxMillis = 1e11

// Nanos is a time that the file gives in milliseconds.
type Nanos int64

// UnmarshalJSON converts the unit.
func (n *Nanos) UnmarshalJSON(text []byte) error {
	ms, ok := traceevent.Value(text).Float()
	if !ok || ms < 0 || ms > maxMillis {
		return fmt.Errorf("%s is no time in milliseconds", text)
	}
	*n = Nanos(math.Round(ms * 1e6))
	return nil
}

// Line describes one window or one interval.
type Line struct {
	Number int    `json:"-"` // in its file, from 1
	Source string `json:"-"` // that file

	Window struct {
		Spec         string
		FirstPresent int64 `json:"first_present"`
		Length       Nanos `json:"ms"`
	}
	Presents int
	Frame    Percentiles `json:"frame_ms"`
	GPUBusy  *Nanos      `json:"gpu_busy_ms_per_present"`
	Trace    string
	Dropped  bool `json:"trace_dropped"`
	// StartS and EndS are seconds from present 0. Only an interval has them.
	StartS *float64 `json:"interval_start_s"`
	EndS   float64  `json:"interval_end_s"`

	raw traceevent.Value
}

// Percentiles are of frame times.
type Percentiles struct{ P50, P90, P99, Max Nanos }

// Entry is a member of an object of numbers.
type Entry struct {
	Name  string
	Value float64
}

// Skipped tells of the lines that could not be read.
type Skipped struct {
	input.Skipped
	Err error // why the file ended early
}

// The limits of a summary file hold a line for each second of two days.
const maxLines, maxText = 200_000, 256 << 20

// Read reads every whole line of the file named source.
func Read(r io.Reader, source string) ([]*Line, Skipped, error) {
	var lines []*Line
	var skipped Skipped
	scanner := input.Lines(r)
	for number, size := 1, 0; scanner.Scan(); number++ {
		size += len(scanner.Bytes())
		if number > maxLines || size > maxText {
			return nil, skipped, fmt.Errorf("it is past the limit of %s lines or %s; split it",
				units.Count(maxLines), units.Bytes(maxText))
		}
		// Files that were joined have a byte order mark in the middle.
		text := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		line := parseLine(text)
		if line == nil {
			skipped.Add(number)
			// A line that was cut by a kill has the next run's first line glued to it.
			if glued := bytes.LastIndex(text, []byte(`{"commit"`)); glued > 0 {
				line = parseLine(text[glued:])
			}
		}
		if line != nil {
			line.Number, line.Source = number, source
			lines = append(lines, line)
		}
	}
	skipped.Err = scanner.Err()
	return lines, skipped, nil
}

// parseLine gives nil for a line that is not whole, or has no frames.
func parseLine(text []byte) *Line {
	line := &Line{raw: bytes.ToValidUTF8(text, []byte("\uFFFD"))}
	if json.Unmarshal(text, line) != nil || !line.hasFrames() {
		return nil
	}
	return line
}

func (l *Line) hasFrames() bool {
	if l.IsInterval() && (*l.StartS < 0 || l.EndS < *l.StartS || l.EndS*1e3 > maxMillis) {
		return false
	}
	return l.Presents > 0 && min(l.Window.Length, l.Frame.P50, l.Frame.P99) > 0
}

// Stats is the part of the statistics that a line has.
func (l *Line) Stats() pacing.Stats {
	f := l.Frame
	return pacing.Stats{
		Count: l.Presents, Total: int64(l.Window.Length),
		P50: int64(f.P50), P90: int64(f.P90), P99: int64(f.P99), Max: int64(f.Max),
	}
}

// IsInterval tells a line of a long run from that of a traced window.
func (l *Line) IsInterval() bool { return l.StartS != nil }

// Text is a member as text, or empty.
func (l *Line) Text(key string) string {
	if value := l.raw.Get(key); string(value) != "null" {
		return value.String()
	}
	return ""
}

// Fields gives all members in order.
func (l *Line) Fields() iter.Seq2[[]byte, traceevent.Value] { return l.raw.Members() }

// Workers gives each queue worker's share of time in packets, with the waits inside them.
func (l *Line) Workers() []Entry { return l.entries("worker_busy_pct") }

// Phases gives the largest names in milliseconds per frame, largest first.
func (l *Line) Phases() []Entry { return l.entries("top_phases_ms_per_frame") }

func (l *Line) entries(key string) []Entry {
	var entries []Entry
	for name, value := range l.raw.Get(key).Members() {
		if number, ok := value.Float(); ok && number >= 0 && number <= maxMillis {
			entries = append(entries, Entry{string(name), number})
		}
	}
	return entries
}

// BusiestWorker is the first of the workers with the largest share.
func (l *Line) BusiestWorker() (busiest Entry, ok bool) {
	for _, worker := range l.Workers() {
		if !ok || worker.Value > busiest.Value {
			busiest, ok = worker, true
		}
	}
	return busiest, ok
}

// FullAfter is when the thread's buffer filled, in nanoseconds from the
// window's start, and how many events it lost.
func (l *Line) FullAfter(thread string) (at, lost int64, ok bool) {
	drop := l.raw.Get("trace_dropped_threads").Get(thread)
	seconds, ok := drop.Get("events_full_after_s").Float()
	lost, _ = drop.Get("events_lost").Int()
	return int64(seconds * 1e9), max(lost, 0), ok && seconds >= 0 && seconds*1e3 <= maxMillis
}

// Drops lists the threads that lost events, each after a semicolon.
func (l *Line) Drops() string {
	var text strings.Builder
	for name, drop := range l.raw.Get("trace_dropped_threads").Members() {
		if lost, ok := drop.Get("events_lost").Int(); ok {
			fmt.Fprintf(&text, "; %s lost %s", name, units.Plural(lost, "event"))
		}
	}
	return text.String()
}

// TotalsFull reports whether a thread had more names than the line's own sums could hold.
func (l *Line) TotalsFull() bool {
	for _, drop := range l.raw.Get("trace_dropped_threads").Members() {
		if string(drop.Get("totals_full")) == "true" {
			return true
		}
	}
	return false
}
