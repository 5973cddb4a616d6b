// Package kernel writes a C program around a loop of given instructions.
//
// The whole loop, its counters included, is one asm statement. So the compiler
// can add nothing to it, and the result is the same at every -O level.
package kernel

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
)

// Spec is workloads.Kernel, which explains the fields.
type Spec struct {
	Arch, Preset                     string
	Instructions, Prologue, Epilogue []string
	Count, Registers, Align          int
	Nest                             []int
	Jumps                            string
	Seed                             uint64
}

const (
	maxLines = 1 << 20
	maxAlign = 1 << 16
	maxBytes = 1 << 28 // of code that alignment may blow a chain up to
)

//go:embed program.c.txt
var program string

// Source returns the C program.
func (s Spec) Source() (string, error) {
	arch, err := archOf(s.Arch)
	if err != nil {
		return "", err
	}
	if s, err = s.withPreset(arch); err != nil {
		return "", err
	}
	s.Instructions, s.Prologue, s.Epilogue = statements(s.Instructions), statements(s.Prologue), statements(s.Epilogue)
	s.Count, s.Registers = cmp.Or(s.Count, 1), cmp.Or(s.Registers, 8)
	if err := s.check(); err != nil {
		return "", err
	}
	blocks := make([][]string, s.Count)
	for i := range blocks {
		if blocks[i], err = arch.rotate(s.Instructions, i, s.Registers); err != nil {
			return "", err
		}
	}
	if s.Prologue, err = arch.forEachRegister(s.Prologue, s.Registers); err != nil {
		return "", err
	}
	if s.Epilogue, err = arch.forEachRegister(s.Epilogue, s.Registers); err != nil {
		return "", err
	}
	named := slices.Concat(s.Prologue, s.Epilogue, slices.Concat(blocks[:min(s.Count, s.Registers)]...))
	counters, err := arch.freeRegisters(named, 1+len(s.Nest))
	if err != nil {
		return "", err
	}
	return strings.NewReplacer(
		"@MACRO@", arch.macro, "@ARCH@", arch.name, "@COUNTER@", counters[0], "@SCRATCH@", arch.scratch,
		"@CLOBBERS@", arch.clobbers(counters[0]), "@LOOP@", s.loop(arch, blocks, counters),
	).Replace(program), nil
}

// statements splits at semicolons and line ends.
func statements(texts []string) []string {
	var all []string
	for _, text := range texts {
		for _, statement := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' || r == '\r' }) {
			if statement = strings.Join(strings.Fields(statement), " "); statement != "" {
				all = append(all, statement)
			}
		}
	}
	return all
}

func (s Spec) check() error {
	switch {
	case len(s.Instructions) == 0 && s.Jumps == "":
		return errors.New("the loop is empty: give --instruction, --jumps or --preset")
	case s.Count < 0 || s.Count > maxLines/max(1, len(s.Instructions)):
		return fmt.Errorf("--count must be at least 1, and give at most %d instructions", maxLines)
	case s.Registers < 0 || s.Registers > 32:
		return errors.New("--registers must be from 1 to 32")
	case s.Align < 0 || s.Align > maxAlign || s.Align&(s.Align-1) != 0:
		return fmt.Errorf("--align must be a power of two up to %d bytes", maxAlign)
	case s.Jumps != "" && s.Jumps != "sequential" && s.Jumps != "random":
		return fmt.Errorf("--jumps must be sequential or random, not %q", s.Jumps)
	case s.Jumps != "" && s.Count > maxBytes/max(1, s.Align):
		return fmt.Errorf("%d blocks of %d bytes make more than %d MiB of code", s.Count, s.Align, maxBytes>>20)
	case s.Seed != 0 && s.Jumps != "random":
		return errors.New("--seed needs --jumps random")
	case slices.ContainsFunc(s.Nest, func(trips int) bool { return trips < 1 || trips > 65535 }):
		return errors.New("--nest takes trip counts from 1 to 65535")
	}
	for _, statement := range slices.Concat(s.Instructions, s.Prologue, s.Epilogue) {
		if strings.ContainsFunc(statement, func(r rune) bool { return r < ' ' || r > '~' }) {
			return fmt.Errorf("the instruction %q is not plain ASCII", statement)
		}
	}
	return nil
}

// listing gathers the lines of an asm statement as C strings.
type listing struct {
	strings.Builder
	escape *strings.Replacer
}

func (l *listing) add(statements ...string) {
	for _, statement := range statements {
		fmt.Fprintf(l, "\t\t\"\t%s\\n\"\n", l.escape.Replace(statement))
	}
}

func (l *listing) label(name string, align int) {
	if align > 1 {
		l.add(fmt.Sprintf(".p2align %d", bits.TrailingZeros(uint(align))))
	}
	fmt.Fprintf(l, "\t\t\"%s:\\n\"\n", name)
}

func (s Spec) loop(arch arch, blocks [][]string, counters []string) string {
	l := &listing{escape: arch.escaper()}
	l.add(arch.clearVectors...)
	l.add(s.Prologue...)
	for depth, counter := range counters {
		if depth > 0 {
			l.add(fmt.Sprintf(arch.set, counter, s.Nest[depth-1]))
		}
		align := 0 // padding before an outer loop's head would only lengthen it
		if depth == len(s.Nest) {
			align = s.Align
		}
		l.label(fmt.Sprintf(".Lloop%d", depth), align)
	}
	size := 4 * s.Count * len(s.Instructions)
	if s.Jumps == "" {
		l.add(slices.Concat(blocks...)...)
	} else {
		s.chain(l, arch, blocks)
		size += s.Count * (4 + s.Align)
	}
	for depth, counter := range slices.Backward(counters) {
		l.add(arch.repeat(counter, fmt.Sprintf(".Lloop%d", depth), size)...)
	}
	l.add(s.Epilogue...)
	return strings.TrimSuffix(l.String(), "\n")
}

// chain lays the blocks out in order, and links them so that each runs once.
func (s Spec) chain(l *listing, arch arch, blocks [][]string) {
	order := make([]int, len(blocks)+1) // from the first block to the end of the loop
	for i := range order {
		order[i] = i
	}
	if s.Jumps == "random" {
		middle := order[1:len(blocks)]
		rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(middle), func(i, j int) { middle[i], middle[j] = middle[j], middle[i] })
	}
	next := make([]int, len(blocks))
	for i := range blocks {
		next[order[i]] = order[i+1]
	}
	for i, block := range blocks {
		l.label(fmt.Sprintf(".Lblock%d", i), s.Align)
		l.add(block...)
		l.add(fmt.Sprintf("%s .Lblock%d", arch.jump, next[i]))
	}
	l.label(fmt.Sprintf(".Lblock%d", len(blocks)), 0)
}
