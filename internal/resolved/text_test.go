package resolved

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestLiteralTextSurvivesExpansion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"{{", "}}", "{", "!", "out", "perfrig", " "})).Draw(t, "pieces"), "")
		if got := (Literal(text) + "/" + Out).Expand(Given{Out: "{{perfrig}}", Perfrig: "no"}); got != text+"/{{perfrig}}" {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestAShellSplitsQuotedWordsBack(t *testing.T) {
	words := []string{"", "plain", "a b", "it's", `"$HOME"`, "*", "~", "a\nb", "`x`", "é;#", `\`}
	got, err := exec.Command(testenv.Program(t, "sh"), "-c", "printf '[%s]' "+Quote(words...)).Output()
	if want := "[" + strings.Join(words, "][") + "]"; string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func FuzzLiteral(f *testing.F) {
	f.Add("{{{out}} {{!perfrig}}")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Literal(text).Expand(Given{Out: "a", Perfrig: "b"}); got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}
