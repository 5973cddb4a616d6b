package symbols

import (
	"strings"
	"testing"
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
		{"arm64", "\x1f\x20\x03\xd5\xff\xff\xff\x17", "b 0x1000", 2}, // nop; b .-4
	}
	for _, test := range tests {
		f := &Function{Address: 0x1000, module: &module{arch: test.arch, code: map[uint64][]byte{0: []byte(test.code)}}}
		if got := f.Instructions(); len(got) != test.count || !strings.HasPrefix(got[len(got)-1].Text, test.last) {
			t.Errorf("%s: %+v", test.arch, got)
		}
	}
}

func TestALaterEntryOfAPerfMapHolds(t *testing.T) {
	functions, _ := parsePerfMap(strings.NewReader("100 20 old\nnoise\n0xf0 0x40 new one\n200 8 other\n"))
	if f := find(functions, 0x110); f == nil || f.Name != "new one" || find(functions, 0x130) != nil {
		t.Errorf("%+v", f)
	}
}

func FuzzSymbolLists(f *testing.F) {
	f.Add("100 20 name\nffffffff81000000 T _text\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseKallsyms(strings.NewReader(text))
		functions, _ := parsePerfMap(strings.NewReader(text))
		for _, f := range functions {
			if find(functions, f.Offset) != f {
				t.Errorf("%+v is hidden", f)
			}
		}
	})
}
