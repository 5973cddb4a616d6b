package stacks

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func FuzzParseName(f *testing.F) {
	for _, name := range []string{"f", "[truncated]", "[unknown]", "[libc.so.6]", "g (inlined)", " (inlined)", "[a] [b]"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if again := ParseName(name).Name(); again != name && name != "" {
			t.Errorf("%q is spelled %q", name, again)
		}
	})
}

func TestMain(m *testing.M) { testenv.Seeded(m) }

func TestAFrameIsReadBackFromItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Frame{
			Function: rapid.StringMatching(`[a-z][a-z:<>\[\] ]{0,12}`).Draw(t, "function"),
			Kind:     rapid.SampledFrom([]Kind{Native, Inlined}).Draw(t, "kind"),
		}
		if got := ParseName(want.Name()); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestAnInterpretedFrameKeepsItsKindInCollapsedStacks(t *testing.T) {
	python := &Module{Name: "Python"}
	for spelled, want := range map[string]Frame{
		"Parser.read_[p]": {Kind: Interpreted, Function: "Parser.read", Module: python},
		"<import>_[p]":    {Kind: Importing, Function: ImportingName, Module: python},
		"read (inlined)":  {Kind: Inlined, Function: "read"},
		"read (app.py:3)": {Function: "read (app.py:3)"},
	} {
		if got := ParseCollapsed(spelled, python); got != want || want.Collapsed() != spelled {
			t.Errorf("%q gives %+v, and %+v gives %q", spelled, got, want, want.Collapsed())
		}
	}
}
