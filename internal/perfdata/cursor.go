package perfdata

import (
	"bytes"
	"encoding/binary"
)

// cursor reads fields in turn. Past the end it gives zeros and becomes short,
// so that a record is checked once, after all its fields.
type cursor struct {
	data  []byte
	short bool
}

func (c *cursor) take(size uint64) []byte {
	if size > uint64(len(c.data)) {
		c.data, c.short = nil, true
		return nil
	}
	taken := c.data[:size]
	c.data = c.data[size:]
	return taken
}

// words takes count items of that many u64 each.
func (c *cursor) words(count, each uint64) []byte {
	return c.take(min(count, uint64(len(c.data))+1) * each * 8)
}

func (c *cursor) u64() uint64 {
	if field := c.take(8); len(field) == 8 {
		return binary.LittleEndian.Uint64(field)
	}
	return 0
}

func (c *cursor) u32() uint32 {
	if field := c.take(4); len(field) == 4 {
		return binary.LittleEndian.Uint32(field)
	}
	return 0
}

// ids reads two ids of processes or threads.
func (c *cursor) ids() (first, second int32) { return int32(c.u32()), int32(c.u32()) }

// optional reads a u64 that is there only if flags has the bit.
func (c *cursor) optional(flags, bit uint64) uint64 {
	if flags&bit == 0 {
		return 0
	}
	return c.u64()
}

// text reads a length and that many bytes, which are padded with NULs.
func (c *cursor) text() string { return beforeNUL(c.take(uint64(c.u32()))) }

func beforeNUL(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

func appendWords(words []uint64, data []byte) []uint64 {
	for ; len(data) >= 8; data = data[8:] {
		words = append(words, binary.LittleEndian.Uint64(data))
	}
	return words
}
