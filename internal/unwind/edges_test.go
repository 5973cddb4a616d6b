package unwind

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"
)

func TestArm64EdgesAreReadFromTheInstructions(t *testing.T) {
	function := []struct {
		word uint32
		want string // the frame's size and the saved registers, before the instruction
	}{
		{0xd503233f, "0"},                            // paciasp
		{0x6dbd23e9, "0"},                            // stp d9, d8, [sp, #-48]!
		{0xa9017bfd, "48"},                           // stp x29, x30, [sp, #16]
		{0xf90013f3, "48 x29:-32 x30:-24"},           // str x19, [sp, #32]
		{0xd14007ff, "48 x19:-16 x29:-32 x30:-24"},   // sub sp, sp, #4096
		{0x94000000, "4144 x19:-16 x29:-32 x30:-24"}, // bl
		{0x914007ff, "4144 x19:-16 x29:-32 x30:-24"}, // add sp, sp, #4096
		{0xa9417bfd, "48 x19:-16 x29:-32 x30:-24"},   // ldp x29, x30, [sp, #16]
		{0xf94013f3, "48 x19:-16"},                   // ldr x19, [sp, #32]
		{0x6cc323e9, "48"},                           // ldp d9, d8, [sp], #48
		{0xd50323bf, "0"},                            // autiasp
		{0xd65f03c0, "0"},                            // ret
	}
	var code []byte
	for _, instruction := range function {
		code = binary.LittleEndian.AppendUint32(code, instruction.word)
	}
	for i, instruction := range function {
		r := edgeRecipe(recipeOf(0, nil, 0), bytes.NewReader(code), int64(4*i), int64(4*i))
		got := fmt.Sprint(r.cfa.offset)
		for _, c := range r.changes {
			got += fmt.Sprintf(" x%d:%d", c.target, c.offset)
		}
		if got != instruction.want {
			t.Errorf("instruction %d: got %q, want %q", i, got, instruction.want)
		}
	}
}
