package unwind

import (
	"debug/elf"
	"encoding/binary"

	"golang.org/x/arch/x86/x86asm"
)

// callSite is the call before a return address.
type callSite struct {
	found, indirect bool
	table           *Table
	// target is where a direct call leads as the file numbers it, and targetAt the same in the process.
	target, targetAt uint64
}

// leadsAnywhere is true too for a call of a function that ends in a jump to another.
func (c callSite) leadsAnywhere() bool {
	return c.indirect || c.table.isStub(c.target) || c.table.jumpsOut(c.target)
}

func (w *walker) callBefore(returnAddress uint64) callSite {
	const longestCall = 7
	table, offset, _ := w.locate(returnAddress - 1)
	address, mapped := table.addressOf(offset)
	code := table.code(address+1-longestCall, longestCall)
	if !mapped || len(code) < longestCall {
		return callSite{}
	}
	direct := func(distance int64) callSite {
		target := address + 1 + uint64(distance)
		return callSite{
			found: len(table.code(target, 1)) > 0, table: table, target: target,
			targetAt: returnAddress + uint64(distance),
		}
	}
	last := binary.LittleEndian.Uint32(code[longestCall-4:])
	if w.hasLinkRegister() {
		if last>>26 == 0b100101 { // bl
			return direct(4*signedField(last, 0, 26) - 4)
		}
		return callSite{found: last&0xfefff000 == 0xd63f0000, indirect: true} // blr, also with authentication
	}
	if code[longestCall-5] == 0xe8 && direct(int64(int32(last))).found {
		return direct(int64(int32(last)))
	}
	for start := range longestCall - 1 {
		if code[start] != 0xff {
			continue
		}
		decoded, err := x86asm.Decode(code[start:], 64)
		if err == nil && decoded.Op == x86asm.CALL && decoded.Len == longestCall-start {
			return callSite{found: true, indirect: true}
		}
	}
	return callSite{}
}

// addressOf turns an offset in the file into the address that its tables use.
func (t *Table) addressOf(offset uint64) (address uint64, mapped bool) {
	if t == nil {
		return 0, false
	}
	for _, segment := range t.segments {
		if offset-segment.Off < segment.Filesz {
			return offset - segment.Off + segment.Vaddr, true
		}
	}
	return 0, false
}

// code gives up to so many bytes of the file's instructions.
func (t *Table) code(address, size uint64) []byte {
	if t == nil {
		return nil
	}
	for _, segment := range t.segments {
		if address-segment.Vaddr < segment.Filesz {
			buffer := make([]byte, size)
			n, _ := segment.ReadAt(buffer, int64(address-segment.Vaddr))
			return buffer[:n]
		}
	}
	return nil
}

// entryOf gives the address of the function at an offset in the file.
func (t *Table) entryOf(offset uint64) (entry uint64, found bool) {
	address, mapped := t.addressOf(offset)
	if !mapped {
		return 0, false
	}
	entry, _, found = t.FunctionAt(address)
	return entry, found
}

// jumpsOut reports whether the function at an address has a tail call, or a jump to its own cold part.
func (t *Table) jumpsOut(address uint64) bool {
	jumps, known := t.jumps[address]
	if !known {
		jumps = t.findJumpOut(address)
		t.jumps[address] = jumps
	}
	return jumps
}

func (t *Table) findJumpOut(address uint64) bool {
	const longestRead = 16 << 10
	entry, size, found := t.FunctionAt(address)
	if !found || size > longestRead {
		return true
	}
	code := t.code(entry, size)
	for at := 0; at < len(code) && t.machine == elf.EM_X86_64; {
		decoded := decodeAMD64(code[at:])
		at += decoded.Len
		distance, isDirect := decoded.Args[0].(x86asm.Rel)
		leaves := isDirect && decoded.Op != x86asm.CALL && uint64(at+int(distance)) >= size
		if leaves || !isDirect && decoded.Op == x86asm.JMP {
			return true
		}
	}
	for at := 0; at+4 <= len(code) && t.machine == elf.EM_AARCH64; at += 4 {
		word := binary.LittleEndian.Uint32(code[at:])
		leaves := word>>26 == 0b000101 && uint64(int64(at)+4*signedField(word, 0, 26)) >= size // b
		if leaves || word&0xfffffc1f == 0xd61f0000 {                                           // br
			return true
		}
	}
	return false
}

// prologueSize is the least stack that an amd64 function takes. Old return addresses lie within that.
func (t *Table) prologueSize(entry uint64) (size uint64) {
	const longestPrologue = 96
	for code := t.code(entry, longestPrologue); len(code) > 0; {
		decoded := decodeAMD64(code)
		code = code[decoded.Len:]
		amount, isImmediate := decoded.Args[1].(x86asm.Imm)
		_, branches := decoded.Args[0].(x86asm.Rel)
		switch {
		case decoded.Op == x86asm.PUSH:
			size += 8
		case decoded.Args[0] == x86asm.RSP && isImmediate && decoded.Op == x86asm.SUB && amount > 0:
			return size + uint64(amount)
		case branches || decoded.Op == x86asm.CALL || decoded.Op == x86asm.RET:
			return size
		}
	}
	return size
}

// decodeAMD64 passes over what the library does not know: endbr64 as a whole, and anything else by a byte.
func decodeAMD64(code []byte) x86asm.Inst {
	if len(code) >= 4 && binary.LittleEndian.Uint32(code) == 0xfa1e0ff3 {
		return x86asm.Inst{Len: 4}
	}
	decoded, err := x86asm.Decode(code, 64)
	if err != nil || decoded.Len == 0 {
		return x86asm.Inst{Len: 1}
	}
	return decoded
}
