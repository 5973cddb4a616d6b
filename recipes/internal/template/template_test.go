package template

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func check(t interface{ Fatalf(string, ...any) }, text string) {
	var whole, unescaped strings.Builder
	for _, part := range Parse(text) {
		whole.WriteString(part.Text)
	}
	for _, part := range Parse(Escape(text)) {
		if part.Escaped {
			part.Text = part.Unescaped()
		}
		unescaped.WriteString(part.Text)
	}
	if whole.String() != text || unescaped.String() != text || len(Names(Escape(text))) > 0 {
		t.Fatalf("%q has the parts %q, and comes back from %q as %q", text, &whole, Escape(text), &unescaped)
	}
}

func TestAnyTextCanBeSplitAndEscaped(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"{{", "}}", "{", "}", "!", " ", "a", ".b", "{{a}}"}))
	rapid.Check(t, func(t *rapid.T) { check(t, strings.Join(pieces.Draw(t, "pieces"), "")) })
}

func FuzzParse(f *testing.F) {
	f.Add("{{{a}} {{!b}} {{ env.C }} {{.Id}}")
	f.Fuzz(func(t *testing.T, text string) { check(t, text) })
}
