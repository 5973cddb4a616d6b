package main

import (
	"debug/elf"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestEachCommandIsBuiltAloneUnderItsName(t *testing.T) {
	for _, c := range commands() {
		found, _, err := rootCommand(c.name).Find([]string{c.name})
		if err != nil || found.Name() != c.name {
			t.Errorf("%s leads to %s (%v)", c.name, found.Name(), err)
		}
	}
}

// One call of a method by its name, as text/template makes, has the linker keep all exported methods. That adds
// 7 MB to the program. Cobra's templates are never used, so they are linked only then.
func TestTheLinkerDropsUnusedMethods(t *testing.T) {
	program, err := elf.Open(testenv.Perfrig(t))
	testenv.Must(t, err)
	defer program.Close()
	symbols, err := program.Symbols()
	testenv.Must(t, err)
	if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return strings.HasSuffix(s.Name, ").SetUsageTemplate") }) {
		t.Error("unused methods are linked; find the cause with go build -ldflags=-dumpdep 2>&1 | grep ReflectMethod")
	}
}
