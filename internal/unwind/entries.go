package unwind

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
)

// section is .eh_frame or .debug_frame (LSB 5.0, 10.6; DWARF 5, 6.4.1).
//
// It is loaded while the workload runs, and few of its entries are ever needed. So it keeps only where each one
// lies. BenchmarkLoad sets that against delve's parser, which builds them all.
type section struct {
	data    []byte
	address uint64 // at which .eh_frame is loaded, or 0 for .debug_frame
	index   []place
	commons map[uint64]*common
}

// place is where the entry for some code lies in its section.
type place struct{ begin, offset uint64 }

// common is a CIE: what the entries of many functions share.
type common struct {
	codeFactor, link uint64
	dataFactor       int64
	encoding         byte // of its entries' addresses
	// augmented says that its entries have a block of data before their instructions.
	augmented, signal bool
	instructions      []byte
}

// entry is an FDE: the rules for a function, or for a part of one.
type entry struct {
	*common
	begin, size  uint64
	instructions []byte
}

// readSection gives the entries before a damaged one beside its error.
func readSection(data []byte, address uint64) (*section, error) {
	const usualEntry = 48 // bytes
	s := &section{
		data: data, address: address, index: make([]place, 0, len(data)/usualEntry), commons: map[uint64]*common{},
	}
	var err error
	for offset := uint64(0); offset < uint64(len(data)); {
		found, next, ok := s.read(offset)
		if !ok {
			err = fmt.Errorf("is damaged at byte %d", offset)
			break
		}
		// A linker leaves the entries of discarded functions at address 0.
		if found.begin != 0 && found.begin+found.size > found.begin {
			s.index = append(s.index, place{found.begin, offset})
		}
		offset = next
	}
	slices.SortFunc(s.index, func(a, b place) int { return cmp.Compare(a.begin, b.begin) })
	return s, err
}

func (s *section) entryFor(address uint64) (found entry, ok bool) {
	after := sort.Search(len(s.index), func(i int) bool { return s.index[i].begin > address })
	if after > 0 {
		found, _, _ = s.read(s.index[after-1].offset)
	}
	return found, address-found.begin < found.size
}

// read takes what lies at an offset. It notes a CIE for those that follow, and then gives an empty entry.
func (s *section) read(offset uint64) (found entry, next uint64, ok bool) {
	c := cursor{data: s.data[offset:]}
	length, idSize := c.fixed(4), uint64(4)
	if length == math.MaxUint32 {
		length = c.fixed(8)
		if s.address == 0 {
			idSize = 8
		}
	}
	start := uint64(len(s.data) - len(c.data))
	c.data, next = c.take(length), start+length
	if length == 0 { // the end of one object's entries
		return entry{}, next, !c.failed
	}
	id := c.fixed(idSize)
	isCommon := id == math.MaxUint64>>(64-8*idSize)
	if s.address != 0 {
		isCommon, id = id == 0, start-id
	}
	if isCommon {
		s.commons[offset] = readCommon(&c)
		return entry{}, next, !c.failed
	}
	found.common = s.commons[id]
	if found.common == nil {
		return entry{}, 0, false
	}
	found.begin = c.pointer(found.encoding)
	if found.encoding&fromHere != 0 {
		found.begin += s.address + start + idSize
	}
	found.size = c.pointer(found.encoding)
	if found.augmented {
		c.block()
	}
	found.instructions = c.data
	return found, next, !c.failed
}

func readCommon(c *cursor) *common {
	version := c.fixed(1)
	letters, _, _ := bytes.Cut(c.data, []byte{0})
	c.take(uint64(len(letters)) + 1)
	if version >= 4 {
		c.take(2) // the sizes of an address and of a segment
	}
	found := &common{augmented: bytes.HasPrefix(letters, []byte("z")), signal: bytes.ContainsRune(letters, 'S')}
	found.codeFactor = c.unsigned()
	found.dataFactor = c.signed()
	found.link = c.unsigned() // a byte in version 1, which reads the same for the registers that there are
	if found.augmented {
		extra := cursor{data: c.block()}
		for _, letter := range letters {
			switch letter {
			case 'L':
				extra.take(1)
			case 'P':
				extra.pointer(byte(extra.fixed(1)))
			case 'R':
				found.encoding = byte(extra.fixed(1))
			}
		}
	}
	found.instructions = c.data
	return found
}

// fromHere is DW_EH_PE_pcrel.
const fromHere = 0x10

// pointer reads a number in the form that the low bits of a DW_EH_PE_ encoding give.
func (c *cursor) pointer(encoding byte) uint64 {
	switch encoding & 0x0f {
	case 0x01:
		return c.unsigned()
	case 0x02:
		return c.fixed(2)
	case 0x03:
		return c.fixed(4)
	case 0x09:
		return uint64(c.signed())
	case 0x0a:
		return uint64(int16(c.fixed(2)))
	case 0x0b:
		return uint64(int32(c.fixed(4)))
	}
	return c.fixed(8)
}
