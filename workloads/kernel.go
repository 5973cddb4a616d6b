package workloads

import "github.com/perfrig/perfrig/workloads/internal/kernel"

// Kernel describes a loop of assembly instructions. A zero field takes the
// preset's value, or else its default.
type Kernel struct {
	// Arch is x86-64 or arm64, and by default that of this machine.
	Arch string
	// Preset is peak-width, jumps, random-fetch or sse-avx.
	Preset string
	// Instructions make up the loop; the others run once before and after it.
	// They are in GNU syntax, and a semicolon parts several.
	Instructions, Prologue, Epilogue []string
	// Count is how many copies of the instructions the loop holds.
	Count int
	// Registers is how many numbers an @ rotates through from copy to copy; by default 8.
	Registers int
	// Align puts the innermost loop, and each block of a chain, on a multiple of so many bytes.
	Align int
	// Nest holds the trip counts of inner loops, from the outside in.
	Nest []int
	// Jumps is sequential or random, to end each copy with a jump to another.
	Jumps string
	// Seed picks the random order.
	Seed uint64
}

// Source returns a C program that runs the loop as often as its argument says.
func (k Kernel) Source() (string, error) { return kernel.Spec(k).Source() }
