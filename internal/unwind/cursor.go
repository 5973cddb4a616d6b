package unwind

import "encoding/binary"

// cursor reads little-endian numbers from bytes that may be damaged. Past the
// end it gives zeros and sets failed.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) more() bool { return len(c.data) > 0 && !c.failed }

func (c *cursor) take(size uint64) []byte {
	if size > uint64(len(c.data)) {
		c.failed = true
		return nil
	}
	taken := c.data[:size]
	c.data = c.data[size:]
	return taken
}

func (c *cursor) fixed(size uint64) uint64 {
	if len(c.data) >= 8 { // the usual case, at a third of the cost
		word := binary.LittleEndian.Uint64(c.data)
		c.data = c.data[size:]
		return word & (1<<(8*size) - 1)
	}
	var word [8]byte
	copy(word[:], c.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) unsigned() uint64 {
	value, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.failed = true
		return 0
	}
	c.data = c.data[size:]
	return value
}

func (c *cursor) signed() int64 {
	before := len(c.data)
	value := c.unsigned()
	spare := max(0, 64-7*(before-len(c.data)))
	return int64(value) << spare >> spare
}

// block is a length and so many bytes.
func (c *cursor) block() []byte { return c.take(c.unsigned()) }

// at is a cursor on data from an offset.
func at(data []byte, offset uint64) *cursor {
	c := &cursor{data: data}
	c.take(offset)
	if c.failed {
		c.data = nil
	}
	return c
}
