// Package jsonread holds what the readers of simpler's large JSON files share.
//
// A file is read whole, because jx only avoids copying keys when it has all the
// bytes. simpler writes one 64-bit value as a number here and a string there.
package jsonread

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/simpler/task"
	"github.com/perfrig/perfrig/internal/units"
)

// MaxSize limits a file as unpacked. It is about four million tasks.
const MaxSize int64 = 4 << 30

// Load reads a file and parses it. An error names the file.
func Load[T any](file *analyzer.File, parse func([]byte) (T, error)) (parsed T, err error) {
	data, err := readAll(file)
	if err == nil {
		parsed, err = parse(data)
	}
	if err != nil {
		err = fmt.Errorf("%s: %s", file.Path, plain(err))
	}
	return parsed, err
}

func readAll(file *analyzer.File) ([]byte, error) {
	tooLarge := fmt.Errorf("larger than the limit of %s", units.Bytes(MaxSize))
	if file.Size > MaxSize {
		return nil, tooLarge
	}
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	buffer := bytes.NewBuffer(make([]byte, 0, file.Size+bytes.MinRead))
	size, err := buffer.ReadFrom(io.LimitReader(r, MaxSize+1))
	if size > MaxSize {
		return nil, tooLarge
	}
	return buffer.Bytes(), err
}

// plain words a decoder's error for people.
func plain(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return "the file is cut off; was the test still running, or killed?"
	}
	return strings.ReplaceAll(err.Error(), "callback: ", "")
}

// Object reads a document that is one object, and refuses anything after it.
func Object(data []byte, field func(d *jx.Decoder, key []byte) error) error {
	d := jx.DecodeBytes(data)
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if err := field(d, key); err != nil {
			return fmt.Errorf("in %.40q: %w", key, err)
		}
		return nil
	})
	if err == nil && d.Next() != jx.Invalid {
		return errors.New("more follows the end of the JSON object; did two runs write to it?")
	}
	return err
}

// Array reads a list, where null is an empty one.
func Array(d *jx.Decoder, element func(d *jx.Decoder) error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	return d.Arr(element)
}

// Uint64 reads a number or a string. A negative one is taken as two's complement.
func Uint64(d *jx.Decoder) (uint64, error) {
	var text []byte
	var err error
	if d.Next() == jx.String {
		text, err = d.StrBytes()
	} else {
		text, err = d.Raw()
		text = bytes.TrimSpace(text)
	}
	if err != nil {
		return 0, err
	}
	if value, ok := shortDecimal(text); ok {
		return value, nil
	}
	id, err := task.ParseID(string(text))
	if err != nil {
		return 0, fmt.Errorf("%.40s is not a 64-bit integer", strconv.Quote(string(text)))
	}
	return uint64(id), nil
}

// shortDecimal is the common case, without an allocation.
func shortDecimal(text []byte) (value uint64, ok bool) {
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		value = value*10 + uint64(c-'0')
	}
	return value, len(text) > 0 && len(text) < 20
}

// Int reads a small signed number, where null is the fallback.
func Int(d *jx.Decoder, fallback int32) (int32, error) {
	if d.Next() == jx.Null {
		return fallback, d.Null()
	}
	if d.Next() == jx.Number {
		return d.Int32()
	}
	value, err := Uint64(d)
	return int32(value), err
}
