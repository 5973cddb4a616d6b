package sampler

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"golang.org/x/sys/unix"
)

// order is that of the kernel's records, and so of the file.
var order = binary.NativeEndian

// The layouts are those of perf_event_open(2), for the fields of commonFields.
const (
	headerSize  = 8
	trailerSize = 32 // pid and tid, time, cpu, identifier
	branchSize  = 24
	// sampleTask and sampleTime are offsets in a sample.
	sampleTask = 24
	sampleTime = 32
	// userContext is PERF_CONTEXT_USER, which starts the user's part of a chain.
	userContext = 1<<64 - 512
)

// record is a copy of one of the kernel's.
type record struct {
	time uint64
	// data is the record, for a sample without its registers and stack.
	data []byte
	// chainAt is the offset of a sample's call chain, if that is to be unwound.
	chainAt   int
	registers []byte // none for a kernel thread or a 32-bit process
	stack     []byte
}

func (r *record) kind() uint32         { return order.Uint32(r.data) }
func (r *record) misc() uint16         { return order.Uint16(r.data[4:]) }
func (r *record) word(at int) uint64   { return order.Uint64(r.data[at:]) }
func (r *record) number(at int) uint32 { return order.Uint32(r.data[at:]) }

func appendWords(values []uint64, data []byte) []uint64 {
	for ; len(data) >= 8; data = data[8:] {
		values = append(values, order.Uint64(data))
	}
	return values
}

// arena holds copies of records. Using one again spares the collector, and a page fault for each sample.
type arena struct {
	chunk []byte // the latest and largest
	size  int    // of all that it holds
}

// keep joins two parts of a record.
func (a *arena) keep(first, second []byte) []byte {
	size := len(first) + len(second)
	if size > cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]byte, 0, max(size, 2*cap(a.chunk)))
	}
	a.chunk = append(append(a.chunk, first...), second...)
	a.size += size
	return slices.Clip(a.chunk[len(a.chunk)-size:])
}

// copyRecord keeps only the part of a sample's stack that the kernel filled.
func (a *arena) copyRecord(raw []byte, attr *unix.PerfEventAttr) record {
	if order.Uint32(raw) != unix.PERF_RECORD_SAMPLE {
		return record{time: order.Uint64(raw[len(raw)-trailerSize+8:]), data: a.keep(raw, nil)}
	}
	r := record{time: order.Uint64(raw[sampleTime:])}
	if attr.Sample_type&unwindFields == 0 {
		r.data = a.keep(raw, nil)
		return r
	}
	const beforeChain = commonFields | unix.PERF_SAMPLE_ADDR | unix.PERF_SAMPLE_PERIOD
	r.chainAt = headerSize + 8*bits.OnesCount64(attr.Sample_type&beforeChain)
	at := r.chainAt
	next := func() int {
		at += 8
		return int(order.Uint64(raw[at-8:]))
	}
	depth := next()
	at += 8 * depth
	if attr.Sample_type&unix.PERF_SAMPLE_RAW != 0 {
		at += 4 + int(order.Uint32(raw[at:]))
	}
	if attr.Sample_type&unix.PERF_SAMPLE_BRANCH_STACK != 0 {
		branches := next()
		at += branchSize * branches
	}
	cut := at
	if abi := next(); abi != unix.PERF_SAMPLE_REGS_ABI_NONE {
		count := bits.OnesCount64(attr.Sample_regs_user)
		if abi == unix.PERF_SAMPLE_REGS_ABI_64 {
			r.registers = a.keep(raw[at:at+8*count], nil)
		}
		at += 8 * count
	}
	if size := next(); size > 0 {
		stack := raw[at : at+size]
		at += size
		r.stack = a.keep(stack[:next()], nil)
	}
	r.data = a.keep(raw[:cut], raw[at:])
	return r
}

// fields builds the bytes of a record or of a part of the file.
type fields []byte

func (f fields) u16(value uint16) fields { return order.AppendUint16(f, value) }
func (f fields) u32(value uint32) fields { return order.AppendUint32(f, value) }

func (f fields) u64(values ...uint64) fields {
	for _, value := range values {
		f = order.AppendUint64(f, value)
	}
	return f
}

// padded adds text with at least one NUL, up to a multiple of 8 bytes.
func (f fields) padded(text string) fields {
	return append(append(f, text...), make([]byte, 8-len(text)%8)...)
}

// sized adds text as the file's features hold it.
func (f fields) sized(text string) fields {
	padded := fields(nil).padded(text)
	return append(f.u32(uint32(len(padded))), padded...)
}

// framed puts a record's header before its body.
func framed(kind uint32, misc uint16, body fields) fields {
	return append(fields(nil).u32(kind).u16(misc).u16(uint16(headerSize+len(body))), body...)
}

// madeUp is a record that the kernel did not write, from before the recording.
func madeUp(kind uint32, misc uint16, body fields, id uint64) record {
	return record{data: framed(kind, misc, body.u64(0, 0, 0, id))}
}

// mappedPath takes an MMAP2 record.
func mappedPath(raw []byte) []byte {
	const pathAt = headerSize + 64
	path, _, _ := bytes.Cut(raw[pathAt:], []byte{0})
	return path
}

// cString reads text that ends at a NUL.
func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
