package jsonread

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"math/bits"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
)

// Text reads a string.
func (d *Decoder) Text() []byte {
	if d.peek() != '"' {
		d.unexpected("a string")
		return nil
	}
	start := d.at + 1
	end := start + quoteOrBackslash(d.buffer[start:])
	if end < len(d.buffer) && d.buffer[end] == '"' {
		d.at = end + 1
		return d.buffer[start:end]
	}
	return d.escapedText(end)
}

// escapedText reads a string that has a backslash at some index, or no end.
func (d *Decoder) escapedText(end int) []byte {
	for ; end < len(d.buffer) && d.buffer[end] != '"'; end++ {
		if d.buffer[end] == '\\' {
			end++
		}
	}
	if end >= len(d.buffer) {
		d.at = len(d.buffer)
		d.unexpected("")
		return nil
	}
	quoted := d.buffer[d.at : end+1]
	d.at = end + 1
	var text string
	d.check(json.Unmarshal(quoted, &text))
	return []byte(text)
}

// quoteOrBackslash finds the first of either, eight bytes at a time, or gives the length.
func quoteOrBackslash(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	at := 0
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
		if zeros := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs; zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// Scalar reads a string, a number or a word such as true.
func (d *Decoder) Scalar() []byte {
	if d.peek() == '"' {
		return d.Text()
	}
	for length, c := range d.buffer[d.at:] {
		if c <= ' ' || c == ',' || c == ']' || c == '}' {
			if length == 0 {
				d.unexpected("a value")
				return nil
			}
			d.at += length
			return d.buffer[d.at-length : d.at]
		}
	}
	d.at = len(d.buffer)
	d.unexpected("")
	return nil
}

// Uint64 reads a number or a string, as simpler writes either. A negative one is taken as two's complement.
func (d *Decoder) Uint64() uint64 {
	text := d.Scalar()
	var value uint64
	digits := 0
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		value = value*10 + uint64(text[digits]-'0')
	}
	switch {
	case digits == len(text) && digits > 0 && digits < 20:
		return value
	case string(text) == "-1": // every task has unused kernel slots
		return math.MaxUint64
	}
	id, err := task.ParseID(string(text))
	if err != nil {
		d.Failf("%.40q is not a 64-bit integer", text)
	}
	return uint64(id)
}

// Int reads a small signed number. A null is -1, which simpler writes for what it does not have.
func (d *Decoder) Int() int32 {
	if d.null() {
		return -1
	}
	value := int64(d.Uint64())
	if value != int64(int32(value)) {
		d.Failf("%d is out of range", value)
	}
	return int32(value)
}

// Float64 reads a number.
func (d *Decoder) Float64() float64 {
	text := d.Scalar()
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		d.Failf("%.40q is not a number", text)
	}
	return value
}

// skipUnread passes over the value at a position, if the decoder is still there.
func (d *Decoder) skipUnread(start int) {
	switch {
	case d.position() != start:
	case d.peek() == '{' || d.IsArray():
		d.skipNested()
	default:
		d.Scalar()
	}
}

// nesting is what each byte adds to the depth, and quoting has all bits set for a quote.
var (
	nesting = [256]int8{'{': 1, '[': 1, '}': -1, ']': -1}
	quoting = [256]int8{'"': -1}
)

// skipNested counts brackets outside strings. It masks rather than branches,
// since quotes come too irregularly for a CPU to predict.
func (d *Decoder) skipNested() {
	depth, inString := 0, int8(0)
	for {
		buffer, at := d.buffer, d.at
		for ; at < len(buffer); at++ {
			c := buffer[at]
			inString ^= quoting[c]
			depth += int(nesting[c] &^ inString)
			if depth == 0 {
				d.at = at + 1
				return
			}
			if c == '\\' {
				if at+1 == len(buffer) {
					break // it comes again with what it escapes
				}
				at++
			}
		}
		if d.done != nil {
			d.at = len(buffer)
			d.unexpected("")
			return
		}
		d.at = at
		d.refill()
	}
}
