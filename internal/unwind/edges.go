package unwind

import (
	"encoding/binary"
	"io"
	"slices"
)

// Up to version 14, clang's arm64 tables describe a prologue only once it is
// over, and an epilogue not at all. A sample there would skip a caller and
// still look whole. So at these edges of a function the instructions are read.
// The encodings are those of the Arm Architecture Reference Manual, C4.1.

const (
	arm64SP, arm64Link = 31, 30
	firstSaved         = 19 // x19 to x30 are kept across calls
	edgeLength         = 24 // instructions; more than it takes to save every register
)

// effect is what an instruction does to the stack.
type effect struct {
	returns bool
	opaque  bool  // it branches, or sets the stack pointer in a way that is not followed
	moves   int64 // the stack pointer
	// registers are loaded or stored from this offset to the old stack pointer on.
	registers []int
	offset    int64
	loads     bool
}

func signedField(word uint32, low, width int) int64 {
	return int64(int32(word<<(32-low-width)) >> (32 - width))
}

func effectOf(word uint32) effect {
	target, base := int(word&31), int(word>>5&31)
	switch {
	case word == 0xd65f03c0, word == 0xd65f0bff, word == 0xd65f0fff: // ret, retaa, retab
		return effect{returns: true}
	case word&0xfffff01f == 0xd503201f: // a hint, such as autiasp
		return effect{}
	case word&0x1c000000 == 0x14000000: // any branch or system instruction
		return effect{opaque: true}
	case word&0xbf800000 == 0x91000000 && target == arm64SP: // add or sub of an immediate
		amount := int64(word>>10&0xfff) << (12 * (word >> 22 & 1))
		if word&(1<<30) != 0 {
			amount = -amount
		}
		return effect{moves: amount, opaque: base != arm64SP}
	case word&0xbfe00000 == 0x8b200000, word&0xff800000 == 0x92000000, word&0xffa0f800 == 0x04205000: // add or sub of a register, and, addvl
		return effect{opaque: target == arm64SP}
	case base == arm64SP:
		return transferOf(word)
	}
	return effect{}
}

// transferOf decodes a load or store that is based on the stack pointer.
func transferOf(word uint32) effect {
	const postIndexed, preIndexed = 1, 3
	e := effect{loads: word&(1<<22) != 0}
	size, vector, first := word>>30, word&(1<<26) != 0, int(word&31)
	var indexing uint32
	switch {
	case word&0x3a000000 == 0x28000000: // a pair
		width := int64(4) << (size >> 1)
		if vector {
			width = 4 << size
		} else if width == 8 {
			e.registers = []int{first, int(word >> 10 & 31)}
		}
		e.offset, indexing = signedField(word, 15, 7)*width, word>>23&3
	case word&0x3b200000 == 0x38000000: // one register, with a signed offset
		e.offset, indexing = signedField(word, 12, 9), word>>10&3
	case word&0x3b000000 == 0x39000000: // or with a scaled one
		e.offset = int64(word>>10&0xfff) * 8
	default:
		return effect{}
	}
	if word&0xfe800000 == 0xf8000000 { // one whole x register
		e.registers = []int{first}
	}
	switch indexing {
	case postIndexed:
		e.moves, e.offset = e.offset, 0
	case preIndexed:
		e.moves = e.offset
	}
	return e
}

func readEffects(code io.ReaderAt, offset, count int64) []effect {
	buffer := make([]byte, 4*count)
	n, _ := code.ReadAt(buffer, offset)
	effects := make([]effect, n/4)
	for i := range effects {
		effects[i] = effectOf(binary.LittleEndian.Uint32(buffer[4*i:]))
	}
	return effects
}

// edgeRecipe corrects the table's recipe for the instruction at an offset in
// code, which lies so many bytes into its function.
func edgeRecipe(told *recipe, code io.ReaderAt, offset, within int64) *recipe {
	ahead := readEffects(code, offset, edgeLength)
	if end := slices.IndexFunc(ahead, func(e effect) bool { return e.returns || e.opaque }); end >= 0 && ahead[end].returns {
		epilogue := ahead[:end]
		if !slices.ContainsFunc(epilogue, func(e effect) bool { return e.moves < 0 || !e.loads && e.registers != nil }) {
			slots, moved := slotsOf(epilogue, true)
			return recipeOf(moved, slots, moved)
		}
	}
	if told.cfa.how != inRegister || told.cfa.register != arm64SP || told.cfa.offset != 0 {
		return told
	}
	count := min(edgeLength, within/4)
	prologue := readEffects(code, offset-4*count, count)
	for i, e := range slices.Backward(prologue) {
		if e.returns || e.opaque {
			prologue = prologue[i+1:]
			break
		}
	}
	if slots, moved := slotsOf(prologue, false); moved < 0 {
		return recipeOf(-moved, slots, 0)
	}
	return told
}

// slotsOf finds where the kept registers are last loaded from, or first stored
// to, as offsets to the stack pointer before the effects.
func slotsOf(effects []effect, loads bool) (slots map[int]int64, moved int64) {
	slots = map[int]int64{}
	for _, e := range effects {
		for i, register := range e.registers {
			if _, seen := slots[register]; e.loads == loads && (loads || !seen) {
				slots[register] = moved + e.offset + 8*int64(i)
			}
		}
		moved += e.moves
	}
	return slots, moved
}

// recipeOf takes the CFA's distance from the stack pointer, and its own offset among the slots.
func recipeOf(frameSize int64, slots map[int]int64, cfa int64) *recipe {
	r := &recipe{cfa: rule{how: inRegister, register: arm64SP, offset: frameSize}, link: arm64Link}
	for register := firstSaved; register <= arm64Link; register++ {
		if slot, saved := slots[register]; saved {
			r.changes = append(r.changes, change{register, rule{how: atOffset, offset: slot - cfa}})
		}
	}
	return r
}
