package traceevent

import (
	"bytes"
	"errors"
	"io"
)

// windowSize fits the second-level cache, so bytes are parsed while still warm.
const windowSize = 128 << 10

// window is the part of the stream that is in memory.
type window struct {
	source    io.Reader
	data      []byte
	pos       int   // the first byte of data not yet consumed
	base      int64 // the stream offset of data[0]
	zeros     int64 // the NUL bytes read so far
	ended     bool
	truncated bool // the source said that its compressed stream was cut off
	readErr   error
}

// fill drops what is consumed and reports whether it could read more. It
// fills the buffer, and doubles a full one, so that parsing a long event again
// after each fill stays linear.
func (w *window) fill() bool {
	if w.ended {
		return false
	}
	rest, buffer := w.data[w.pos:], w.data[:cap(w.data)]
	if len(rest) >= len(buffer)/2 && len(buffer) < 2*maxEvent {
		buffer = make([]byte, max(windowSize, 2*len(buffer)))
	}
	size := copy(buffer, rest)
	w.base += int64(w.pos)
	w.pos = 0
	for size < len(buffer) && !w.ended {
		n, err := w.source.Read(buffer[size:])
		size += n
		w.ended = err != nil
		w.truncated = errors.Is(err, io.ErrUnexpectedEOF)
		if w.ended && !w.truncated && !errors.Is(err, io.EOF) {
			w.readErr = err
		}
	}
	w.data = buffer[:size]
	w.zeros += int64(bytes.Count(w.data[len(rest):], []byte{0}))
	return size > len(rest)
}

// peek moves to the next byte that is not white space, and returns it.
func (w *window) peek() (byte, bool) {
	for {
		w.pos = skipSpace(w.data, w.pos)
		if w.pos < len(w.data) {
			return w.data[w.pos], true
		}
		if !w.fill() {
			return 0, false
		}
	}
}

// peekPastCommas is peek between elements, where commas may be too many or too few.
func (w *window) peekPastCommas() (byte, bool) {
	if i := w.pos; i+1 < len(w.data) && w.data[i] == ',' && w.data[i+1] == '{' {
		w.pos++
		return '{', true
	}
	for {
		c, ok := w.peek()
		if c != ',' {
			return c, ok
		}
		w.pos++
	}
}
