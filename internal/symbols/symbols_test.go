package symbols

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/perfdata"
)

func TestNamesAreSpelledAsInTheSource(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN3app6Parser4nextEi":              "app::Parser::next",
		"_ZN3app4work17h0123456789abcdefE":   "app::work",
		"_RNvCs15kBYyAo9fc_7mycrate7example": "mycrate::example",
		"_Znwm@plt":                          "operator new@plt",
		"main.(*T).run":                      "main.(*T).run",
	} {
		if got := readable(symbol); got != want {
			t.Errorf("%s is %q, want %q", symbol, got, want)
		}
	}
}

func TestDisassemblyKeepsItsStep(t *testing.T) {
	tests := []struct {
		arch, code string
		last       string
		count      int
	}{
		// endbr64; shlx %rax,%rbx,%rcx; rorx $3,8(%rsp),%rax; vzeroupper; ret
		{"amd64", "\xf3\x0f\x1e\xfa\xc4\xe2\xf9\xf7\xcb\xc4\xe3\xfb\xf0\x44\x24\x08\x03\xc5\xf8\x77\xc3", "ret", 5},
		{"amd64", "\x49\x8b\x44\x24\x18", "mov 0x18(%r12),%rax", 1},
		{"arm64", "\x1f\x20\x03\xd5\xff\xff\xff\x17", "b 0x1000", 2}, // nop; b .-4
	}
	for _, test := range tests {
		f := &Function{Address: 0x1000, module: &module{knowledge: knowledge{Arch: test.arch, Code: map[uint64][]byte{0: []byte(test.code)}}}}
		if got := f.Instructions(); len(got) != test.count || !strings.HasPrefix(got[len(got)-1].Text, test.last) {
			t.Errorf("%s: %+v", test.arch, got)
		}
	}
}

func FuzzSymbolLists(f *testing.F) {
	f.Add("100 20 name\nffffffff81000000 T _text\n")
	f.Fuzz(func(t *testing.T, text string) {
		if kernel, err := parseKallsyms(strings.NewReader(text)); err == nil {
			image := functionsOf(kernel.image, 0)
			for _, f := range image {
				if find(image, f.Offset) != f {
					t.Errorf("%+v is hidden", f)
				}
			}
		}
		functions, _ := parsePerfMap(strings.NewReader(text))
		checkNoneIsHidden(t, functions)
	})
}

func TestEveryListedFunctionIsFoundInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var perfMap, kallsyms strings.Builder
		slots := rapid.SliceOfNDistinct(rapid.Uint64Range(1, 500), 1, 20, rapid.ID).Draw(t, "slots")
		for _, slot := range slots {
			fmt.Fprintf(&perfMap, "%x 40 f %d\r\n", 64*slot, slot)
			fmt.Fprintf(&kallsyms, "%016x t f %d\n%016x d data\n", 64*slot, slot, 64*slot+1)
		}
		generated, _ := parsePerfMap(strings.NewReader(perfMap.String()))
		kernel, _ := parseKallsyms(strings.NewReader(kallsyms.String()))
		image := functionsOf(kernel.image, 0)
		for _, slot := range slots {
			for _, list := range [][]*Function{newHistory(generated).functions, image} {
				if f := find(list, 64*slot+63); f == nil || f.Name != fmt.Sprint("f ", slot) {
					t.Fatalf("slot %d has %+v", slot, f)
				}
			}
		}
	})
}

func checkDisassembly(t interface{ Fatalf(string, ...any) }, code []byte) {
	for _, arch := range []string{"amd64", "386", "arm64"} {
		var again []byte
		for _, instruction := range (&Function{module: &module{knowledge: knowledge{Arch: arch, Code: map[uint64][]byte{0: code}}}}).Instructions() {
			again = append(again, instruction.Bytes...)
		}
		if !bytes.Equal(again, code) {
			t.Fatalf("%s: the instructions of %x add up to %x", arch, code, again)
		}
	}
}

func TestAnyBytesAreDisassembledOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkDisassembly(t, rapid.SliceOf(rapid.Byte()).Draw(t, "code")) })
}

func FuzzInstructions(f *testing.F) {
	f.Add([]byte("\xc4\xe3\xfb\xf0\x44\x24\x08\x03\xc5"))
	f.Fuzz(func(t *testing.T, code []byte) { checkDisassembly(t, code) })
}

func TestAStoreThatCannotBeReadSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{"modules": 7, "format": 2}`: "upgrade perfrig", `{"format": 1, "modules": [null]}`: "is damaged", `{"format": 1`: "is damaged",
	} {
		if _, err := parseStore([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzStore(f *testing.F) {
	f.Add([]byte(`{"format":1,"modules":[{"arch":"amd64","functions":[{"name":"f","size":2}],"lines":{"0":{"file":"a","line":1}},"code":{"0":"kMM="}}],"sources":{"a":{"lines":{"1":"x"}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		stored, err := parseStore(text)
		if err != nil {
			return
		}
		r := newLive(nil)
		r.stored, r.WithLines = stored, true
		mapping := &perfdata.Mapping{End: math.MaxUint64, Module: &perfdata.Module{}}
		for _, function := range r.module(mapping.Module).Functions {
			for _, instruction := range function.Instructions() {
				function.Source(function.Line(instruction.Offset))
				at := r.placeAt(mapping, instruction.Offset)
				if f := at.function; f != nil && (instruction.Offset-f.Offset >= f.Size || at.frame.Function != f.Name) {
					t.Errorf("%#x is in %+v, as %+v", instruction.Offset, f, at.frame)
				}
			}
		}
	})
}
