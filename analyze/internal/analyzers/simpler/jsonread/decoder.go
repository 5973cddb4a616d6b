// Package jsonread streams simpler's large JSON files.
//
// Most of their bytes are of no interest, and a graph of 100,000 tasks is 90 MB.
// A library such as go-faster/jx copies each key and checks each skipped value,
// which takes longer: see BenchmarkGraph. This decoder does neither, and what it
// skips only has to have its quotes and brackets closed. The tests hold it against
// both jx and encoding/json.
//
// The first error ends all loops, and later reads give zeros, so a parser need not check each step.
package jsonread

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/perfrig/perfrig/internal/input"
)

// lookahead is how much is in the buffer at the start of each member or
// element, so a key and its scalar value never straddle a refill.
const lookahead = 64 << 10

// maxRaw limits a value that Small takes whole, and maxDepth the nesting of what is not skipped.
const maxRaw, maxDepth = 16 << 20, 64

var (
	errCut  = errors.New("the file is cut off, as when the test is still running or was killed")
	errHole = errors.New("it has a block of NUL bytes, as a crash leaves where data was never written")
)

// Decoder reads one JSON document. Bytes that it returns are valid until the next member or element.
type Decoder struct {
	source io.Reader
	buffer []byte
	at     int
	passed int // bytes before the buffer
	keep   int // where a value that must stay in the buffer starts, or -1
	depth  int
	budget input.Budget
	done   error // why no more can be read
	err    error // the first thing that was wrong
}

// Document gives each member of a document that is one object to a parser, and refuses anything after that object.
func Document(source io.Reader, member func(d *Decoder, key string)) error {
	d := &Decoder{source: source, buffer: make([]byte, 0, 4*lookahead), keep: -1}
	// While a slice grows, the old and the new one are both alive, and earlier ones are garbage.
	d.budget = input.Budget{MiB: 128, Of: "records"}
	d.advance()
	name := ""
	for key := range d.Members {
		name = string(key)
		member(d, name)
	}
	switch {
	case d.err != nil && name != "":
		return fmt.Errorf("in %.40q: %w", name, d.err)
	case d.err != nil:
		return d.err
	case d.advance() != 0:
		return errors.New("more follows the end of the JSON object; did two runs write to it?")
	case !errors.Is(d.done, io.EOF):
		return d.done
	}
	return nil
}

// Failf ends the reading with an error, unless it has ended already.
func (d *Decoder) Failf(format string, args ...any) { d.check(fmt.Errorf(format, args...)) }

func (d *Decoder) check(err error) {
	if err != nil && d.err == nil {
		d.err, d.done = err, err
		d.at = len(d.buffer)
	}
}

func (d *Decoder) refill() {
	from := d.at
	if d.keep >= 0 {
		from, d.keep = d.keep, 0
	}
	rest := d.buffer[from:]
	if len(rest) > maxRaw {
		d.done = fmt.Errorf("a value is larger than the limit of %d bytes", maxRaw)
	}
	if cap(d.buffer) < len(rest)+2*lookahead {
		d.buffer = make([]byte, 2*cap(d.buffer))
	}
	d.buffer = append(d.buffer[:0], rest...)
	d.at -= from
	d.passed += from
	for d.done == nil && len(d.buffer)-d.at < 2*lookahead {
		free := d.buffer[len(d.buffer):cap(d.buffer)]
		var n int
		n, d.done = d.source.Read(free)
		if input.HasHole(free[:n]) {
			n, d.done = 0, errHole
		}
		d.buffer = d.buffer[:len(d.buffer)+n]
	}
}

// advance moves to the next token with a full lookahead, and gives its first byte, or 0 at the end.
func (d *Decoder) advance() byte {
	for {
		c := d.peek()
		if len(d.buffer)-d.at >= lookahead || d.done != nil {
			return c
		}
		d.refill()
	}
}

// peek is advance within the lookahead.
func (d *Decoder) peek() byte {
	for ; d.at < len(d.buffer); d.at++ {
		if c := d.buffer[d.at]; c > ' ' {
			return c
		}
	}
	return 0
}

func (d *Decoder) position() int { return d.passed + d.at }

// unexpected fails with the error for whatever stands where something else was wanted.
func (d *Decoder) unexpected(wanted string) {
	switch {
	case d.at < len(d.buffer):
		d.Failf("byte %d is %q, where JSON has %s", d.position(), d.buffer[d.at], wanted)
	case d.done == nil:
		d.Failf("at byte %d, a string or number is longer than the limit of %d bytes", d.position(), lookahead)
	case errors.Is(d.done, io.EOF) || errors.Is(d.done, io.ErrUnexpectedEOF):
		d.check(errCut)
	default:
		d.check(d.done)
	}
}

// null consumes a null, and reports whether there was one.
func (d *Decoder) null() bool {
	found := d.peek() == 'n' && string(d.buffer[d.at:min(d.at+4, len(d.buffer))]) == "null"
	if found {
		d.at += 4
	}
	return found
}

// IsArray reports whether a list comes next.
func (d *Decoder) IsArray() bool { return d.peek() == '[' }

// enter steps into an object or a list, and reports whether it has any content.
func (d *Decoder) enter(opening, closing byte, wanted string) bool {
	if d.peek() != opening {
		d.unexpected(wanted)
		return false
	}
	d.at++
	d.depth++
	if d.depth > maxDepth {
		d.Failf("nested more than %d deep", maxDepth)
	}
	return d.advance() != closing || d.next(closing)
}

// next steps over a comma, or out of the object or list.
func (d *Decoder) next(closing byte) bool {
	// The common case is a comma right after the value, and at most one space.
	if d.at+lookahead < len(d.buffer) && d.buffer[d.at] == ',' {
		d.at++
		if d.buffer[d.at] == ' ' {
			d.at++
		}
		if d.buffer[d.at] <= ' ' {
			d.advance()
		}
		return true
	}
	switch d.advance() {
	case ',':
		d.at++
		d.advance()
		return true
	case closing:
		d.at++
		d.depth--
	default:
		d.unexpected("a comma or " + string(closing))
	}
	return false
}

// Members gives the keys of an object. A value that the loop does not read is skipped, and a null counts as absent.
func (d *Decoder) Members(yield func(key []byte) bool) {
	for more := d.enter('{', '}', "an object"); more; more = d.next('}') {
		key := d.Text()
		if d.peek() != ':' {
			d.unexpected("a colon")
			return
		}
		d.at++
		if d.null() {
			continue
		}
		start := d.position()
		if !yield(key) {
			return
		}
		d.skipUnread(start)
	}
}

// Elements gives the indexes of a list. An element that the loop does not read is skipped, and a null is an empty list.
func (d *Decoder) Elements(yield func(index int) bool) {
	more := !d.null() && d.enter('[', ']', "a list")
	for index := 0; more; index++ {
		start := d.position()
		if !yield(index) {
			return
		}
		d.skipUnread(start)
		more = d.next(']')
	}
}

// Spend counts the bytes of memory in which a parser keeps an element.
func (d *Decoder) Spend(bytes int) {
	d.budget.Spend(bytes)
	d.check(d.budget.Err())
}

// Small decodes the next value with encoding/json.
func (d *Decoder) Small(into any) {
	d.keep = d.at
	d.skipUnread(d.position())
	if d.err == nil {
		d.check(json.Unmarshal(d.buffer[d.keep:d.at], into))
	}
	d.keep = -1
}
