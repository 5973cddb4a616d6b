// Package traceevent streams the events of a Chrome trace-event JSON file.
//
// It has its own parser for two reasons. Traces reach gigabytes, and a general
// decoder is several times slower. And many real traces are not valid JSON:
// their writers get killed, leave trailing commas and forget to escape names.
// The scanner gives every event that is whole, and counts what it had to drop.
package traceevent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxEvent is the size of the largest event that is read. A larger one is lost.
const maxEvent = 64 << 20

// ErrNotTrace is the error for input that is not an array of objects, an object
// with a traceEvents array, or one event after another as in JSON Lines.
var ErrNotTrace = errors.New("not a trace: it has no array of trace events")

// Damage is what could not be read. Offsets count bytes from the stream's start.
type Damage struct {
	Lost      int   // malformed events, which were skipped
	FirstLost int64 // the offset of the first of them
	Zeros     int64 // NUL bytes, which a crash or a full disk leaves in place of any number of events
	Cut       bool  // the input ended before its closing brackets
	Trailing  bool  // something follows the closing brackets, and was not read
	End       int64 // the offset at which reading stopped
}

// String describes the damage for a user. It is empty if there is none.
func (d Damage) String() string {
	var parts []string
	if d.Lost == 1 {
		parts = append(parts, fmt.Sprintf("1 malformed event at byte %d", d.FirstLost))
	} else if d.Lost > 1 {
		parts = append(parts, fmt.Sprintf("%d malformed events, the first at byte %d", d.Lost, d.FirstLost))
	}
	if d.Zeros > 0 {
		parts = append(parts, fmt.Sprintf("%d NUL bytes in place of an unknown number of events", d.Zeros))
	}
	if d.Cut {
		parts = append(parts, fmt.Sprintf("cut off after %d bytes", d.End))
	}
	if d.Trailing {
		parts = append(parts, fmt.Sprintf("unread text after the end of the trace, from byte %d", d.End))
	}
	return strings.Join(parts, "; ")
}

// Scanner reads one event after another, in file order, without allocating.
type Scanner struct {
	window
	state    state
	isObject bool // the events are a member of an object, not a bare array
	isLines  bool // the events follow each other with no array around them
	started  bool // the array has had an element
	event    Event
	top      map[string]Value
	topSize  int
	streams  map[string]func(key string, value Value)
	damage   Damage
	err      error
}

type state int

const (
	beforeEvents state = iota
	inEvents
	finished
)

// Format names a trace among the formats that perfrig reads.
const Format = "trace events"

// NewScanner reads uncompressed UTF-8, as input.Open gives it.
func NewScanner(r io.Reader) *Scanner {
	s := &Scanner{}
	s.Reset(r)
	return s
}

// Reset starts on another input and keeps the buffers.
func (s *Scanner) Reset(r io.Reader) {
	*s = Scanner{window: window{source: r, data: s.data[:0]}, event: Event{scratch: s.event.scratch}}
}

// Sniff reports whether a file that starts with head is a trace.
func Sniff(head []byte) bool {
	return (&Scanner{window: window{data: head, ended: true}}).StartsAsTrace()
}

// StartsAsTrace is Sniff for a new Scanner, which reads as far as the first event.
func (s *Scanner) StartsAsTrace() bool {
	if s.Scan() && s.event.Phase != 0 {
		return true
	}
	return s.isObject && s.err == nil
}

// Scan advances to the next event, and returns false when there is none.
// Empty objects, which some writers use to close a list, are not events.
func (s *Scanner) Scan() bool {
	if s.state == beforeEvents {
		s.open()
	}
	for s.state == inEvents {
		c, ok := s.peekPastCommas()
		switch {
		case !ok:
			s.finish(!s.isLines)
		case c == ']':
			s.pos++
			s.close()
		case c != '{' && !s.started && !s.isObject:
			s.state, s.err = finished, ErrNotTrace
		default:
			s.started = true
			end := s.parseEvent()
			if end < 0 {
				return s.recover(end)
			}
			s.pos = end
			if !s.event.empty {
				return true
			}
		}
	}
	return false
}

// Event is the current event. The next Scan overwrites it and all it points to.
func (s *Scanner) Event() *Event { return &s.event }

// Err is ErrNotTrace or the error of the reader. A stream that is merely cut
// off (io.ErrUnexpectedEOF) is not an error but Damage.
func (s *Scanner) Err() error {
	return cmp.Or(s.readErr, s.err)
}

// Damage is complete once Scan has returned false.
func (s *Scanner) Damage() Damage { return s.damage }

// Offset is the number of bytes consumed so far.
func (s *Scanner) Offset() int64 { return s.base + int64(s.pos) }

// Top is the value of a top-level key beside traceEvents, or nil. Keys that
// follow the events are known once Scan has returned false. Values of more
// than 1 MiB are not kept, nor are those after a last event that is malformed.
func (s *Scanner) Top(key string) Value { return s.top[key] }

// Stream asks for each element or member of a top-level list or object, which
// may be of any size. Elements have no key. It must be called before Scan.
func (s *Scanner) Stream(top string, visit func(key string, value Value)) {
	if s.streams == nil {
		s.streams = map[string]func(string, Value){}
	}
	s.streams[top] = visit
}

// parseEvent parses the event at the position, reading on until it is whole.
func (s *Scanner) parseEvent() int {
	for {
		end := s.event.parse(s.data, s.pos)
		if end >= 0 && s.zeros > 0 && bytes.IndexByte(s.event.Raw, 0) >= 0 {
			return malformed // a hole within a string has joined the halves of two events
		}
		if end != short {
			return end
		}
		if len(s.data)-s.pos >= maxEvent {
			return malformed
		}
		if !s.fill() {
			return short
		}
	}
}

// recover looks for the next whole event after one that failed to parse. After
// a stray quote nothing says what is inside a string, so it tries every brace.
func (s *Scanner) recover(failure int) bool {
	failedAt := s.Offset()
	var last byte
	for s.pos++; ; s.pos++ {
		var found, afterSibling bool
		found, afterSibling, last = s.seekBrace()
		if !found {
			break
		}
		end := s.parseEvent()
		if end >= 0 && s.event.Phase != 0 {
			s.lose(failedAt)
			s.pos = end
			return true
		}
		if end < 0 && afterSibling {
			s.lose(failedAt)
			failure, failedAt = end, s.Offset()
		}
	}
	if failure == malformed {
		s.lose(failedAt)
	}
	closer := byte(']')
	if s.isObject || s.isLines {
		closer = '}'
	}
	s.finish(failure == short || last != closer)
	return false
}

// seekBrace moves to the next '{', and reports whether "}," comes before it,
// as it does before an event but not before an event's args. It also gives the
// last byte that it passed, spaces aside.
func (s *Scanner) seekBrace() (found, afterSibling bool, last byte) {
	var previous byte
	for {
		c, ok := s.peek()
		if !ok || c == '{' {
			return ok, previous == '}' && last == ',' || s.isLines && last == '}', last
		}
		previous, last = last, c
		s.pos++
	}
}

func (s *Scanner) lose(offset int64) {
	if s.damage.Lost == 0 {
		s.damage.FirstLost = offset
	}
	s.damage.Lost++
}

func (s *Scanner) finish(cut bool) {
	s.state = finished
	s.damage.Cut = cut || s.truncated
	s.damage.End, s.damage.Zeros = s.Offset(), s.zeros
}
