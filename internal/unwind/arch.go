// Package unwind finds the callers in a copy of a thread's registers and stack.
//
// Most code is built without frame pointers, where following them gives short,
// plausible and wrong stacks. So a frame is undone by its .eh_frame or
// .debug_frame entry, and by the frame pointer only in Go and in code that has
// neither. A walk is complete only when it reaches a frame that is known to be
// the outermost; any other is reported as broken.
package unwind

import "math/bits"

// Arch is an instruction set that can be unwound.
type Arch struct {
	// sp, fp, pc and link are DWARF register numbers. link is that of the
	// return address; on amd64 it is pc, as no register holds one.
	sp, fp, pc, link int
	// dwarf gives the DWARF number for each bit of sample_regs_user, or -1.
	dwarf []int
}

// ArchOf takes the name that Go or uname gives, and returns nil for any other machine.
// The numbers are those of the psABIs and of Linux's asm/perf_regs.h.
func ArchOf(name string) *Arch {
	switch name {
	case "amd64", "x86_64":
		return &Arch{sp: 7, fp: 6, pc: 16, link: 16, dwarf: []int{
			0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15,
		}}
	case "arm64", "aarch64":
		arch := &Arch{sp: 31, fp: 29, pc: 32, link: 30}
		for number := range registerCount {
			arch.dwarf = append(arch.dwarf, number)
		}
		return arch
	}
	return nil
}

func (a *Arch) hasLinkRegister() bool { return a.link != a.pc }

// Mask is the sample_regs_user that a walk wants.
func (a *Arch) Mask() uint64 {
	var mask uint64
	for bit, number := range a.dwarf {
		if number >= 0 {
			mask |= 1 << bit
		}
	}
	return mask
}

const registerCount = 33

// Registers holds those of a thread's registers whose values are known.
type Registers struct {
	values [registerCount]uint64
	known  uint64
}

// Registers takes the values of a sample, one for each bit of its mask.
func (a *Arch) Registers(mask uint64, values []uint64) Registers {
	var r Registers
	for _, value := range values {
		if bit := bits.TrailingZeros64(mask); bit < len(a.dwarf) && a.dwarf[bit] >= 0 {
			r.set(a.dwarf[bit], value, true)
		}
		mask &= mask - 1
	}
	return r
}

func (r *Registers) get(number int) (uint64, bool) {
	if number < 0 || number >= registerCount {
		return 0, false
	}
	return r.values[number], r.known>>number&1 != 0
}

func (r *Registers) set(number int, value uint64, known bool) {
	r.values[number], r.known = value, r.known&^(1<<number)
	if known {
		r.known |= 1 << number
	}
}
