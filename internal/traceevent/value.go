package traceevent

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// Value is the JSON text of a value, decoded only on request. Nil is an absent
// value, on which every method works.
type Value []byte

// Get is the first member of an object with that key, or nil.
func (v Value) Get(key string) Value {
	for name, value := range v.Members() {
		if string(name) == key {
			return value
		}
	}
	return nil
}

// Members gives the unescaped keys and the values of an object, in file order.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if len(v) == 0 || v[0] != '{' {
			return
		}
		for i := skipSpace(v, 1); i >= 0 && i < len(v); i = nextElement(v, i, '}') {
			var key, value Value
			key, i = scanKey(v, i)
			if i < 0 {
				return
			}
			value, i = scanValue(v, skipSpace(v, i))
			if i < 0 || !yield(key.text(), value) {
				return
			}
		}
	}
}

// String is the text of a string, or the JSON of anything else, as valid UTF-8.
func (v Value) String() string { return strings.ToValidUTF8(string(v.text()), "\ufffd") }

// Int reads a number, quoted or not, rounded to an integer.
func (v Value) Int() (int64, bool) { return scaled(v.text(), 1) }

// Nanos reads a number of microseconds, quoted or not, as nanoseconds.
func (v Value) Nanos() (int64, bool) { return scaled(v.text(), nanosPerMicro) }

// Float reads a finite number, quoted or not.
func (v Value) Float() (float64, bool) {
	f, err := strconv.ParseFloat(string(v.text()), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, false
	}
	return f, true
}

func (v Value) text() []byte { return v.unquote(new([]byte)) }

// unquote gives a string's text, and any other value as it is. It adds to scratch only where there are escapes.
func (v Value) unquote(scratch *[]byte) []byte {
	if len(v) < 2 || v[0] != '"' {
		return v
	}
	text := v[1 : len(v)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	grown, err := jx.DecodeBytes(v).StrAppend(*scratch)
	if err != nil {
		return text // a bad escape shows that the writer escaped nothing, as in C:\new\dir
	}
	text = grown[len(*scratch):]
	*scratch = grown
	return slices.Clip(text)
}
