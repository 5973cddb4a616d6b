package symbols

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

// Instruction is one of a function's.
type Instruction struct {
	Offset, Address uint64 // as those of a Function
	Bytes           []byte
	Text            string // in GNU syntax, with the name of the function that it calls
}

// Instructions disassembles the function. It gives nil without the code, and
// for a CPU other than x86 and arm64.
func (f *Function) Instructions() []Instruction {
	var instructions []Instruction
	offset := f.Offset
	for code := f.Code(); len(code) > 0; {
		address := f.addressOf(offset)
		var d decoded
		switch f.Arch() {
		case "amd64":
			d = decodeX86(code, address, 64)
		case "386":
			d = decodeX86(code, address, 32)
		case "arm64":
			d = decodeARM64(code, address)
		default:
			return nil
		}
		if d.target != 0 {
			callee := f.module.function(d.target - f.Address + f.Offset)
			if callee != nil && callee != f && callee.Address == d.target {
				d.text += " <" + callee.Name + ">"
			}
		}
		instructions = append(instructions, Instruction{offset, address, code[:d.size], d.text})
		code, offset = code[d.size:], offset+uint64(d.size)
	}
	return instructions
}

type decoded struct {
	size   int
	text   string
	target uint64 // of a direct jump or call
}

// misread lists what x86asm takes for something of another length, which would derail all that follows.
var misread = []struct{ code, text string }{
	{"\xf3\x0f\x1e\xfa", "endbr64"}, {"\xf3\x0f\x1e\xfb", "endbr32"},
	{"\xc5\xf8\x77", "vzeroupper"}, {"\xc5\xfc\x77", "vzeroall"},
	{"\x0f\x01\xee", "rdpkru"}, {"\x0f\x01\xef", "wrpkru"},
}

func decodeX86(code []byte, address uint64, mode int) (d decoded) {
	for _, known := range misread {
		if bytes.HasPrefix(code, []byte(known.code)) {
			return decoded{size: len(known.code), text: known.text}
		}
	}
	d = decoded{size: 1, text: fmt.Sprintf(".byte %#02x", code[0])}
	if size := vexLength(code); mode == 64 && size > 0 {
		d = decoded{size: size, text: ".byte " + strings.ReplaceAll(fmt.Sprintf("% #02x", code[:size]), " ", ",")}
	}
	defer func() { _ = recover() }() // x86asm panics on some cut-off instructions
	inst, err := x86asm.Decode(code, mode)
	if err != nil || inst.Op == 0 || d.size > 1 && inst.Len != d.size {
		return d
	}
	d = decoded{size: inst.Len, text: x86asm.GNUSyntax(inst, address, nil)}
	d.text = strings.Replace(strings.Replace(d.text, ",%riz,1)", ")", 1), ",%riz)", ")", 1) // it stands for no index
	if distance, isRelative := inst.Args[0].(x86asm.Rel); isRelative {
		d.target = address + uint64(inst.Len) + uint64(distance)
	}
	return d
}

// vexLength measures an instruction with a VEX or EVEX prefix, by the rules of
// Intel's manual, volume 2, chapter 2. x86asm lacks some, such as those of BMI2.
// It gives 0 for any other instruction.
func vexLength(code []byte) int {
	prefix := map[byte]int{0xc5: 2, 0xc4: 3, 0x62: 4}[code[0]]
	if prefix == 0 || len(code) < prefix+2 {
		return 0
	}
	table, opcode, modRM := code[1]&7, code[prefix], code[prefix+1]
	if prefix == 2 {
		table = 1
	}
	size, mode, base := prefix+2, modRM>>6, modRM&7
	if mode != 3 && base == 4 && size < len(code) {
		size, base = size+1, code[size]&7
	}
	if mode == 1 {
		size++
	} else if mode == 2 || mode == 0 && base == 5 {
		size += 4
	}
	if table == 3 || table == 1 && strings.IndexByte("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", opcode) >= 0 {
		size++ // an immediate
	}
	if size > len(code) {
		return 0
	}
	return size
}

func decodeARM64(code []byte, address uint64) decoded {
	if len(code) < 4 {
		return decoded{size: 1, text: fmt.Sprintf(".byte %#02x", code[0])}
	}
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return decoded{size: 4, text: fmt.Sprintf(".inst 0x%02x%02x%02x%02x", code[3], code[2], code[1], code[0])}
	}
	d := decoded{size: 4, text: strings.TrimSpace(arm64asm.GNUSyntax(inst))}
	for _, arg := range inst.Args {
		if distance, isRelative := arg.(arm64asm.PCRel); isRelative {
			if inst.Op == arm64asm.ADRP {
				address &^= 0xfff
			}
			d.target = address + uint64(distance)
			d.text = strings.Replace(d.text, distance.String(), fmt.Sprintf("%#x", d.target), 1)
		}
	}
	return d
}

// function gives the one at an offset, or nil.
func (m *module) function(offset uint64) *Function {
	if f := find(m.Functions, offset); f != nil {
		return f.use()
	}
	return m.unnamedAt(offset).use()
}
