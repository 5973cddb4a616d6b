package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"warmup", "runs", "timeout"}
	for word, want := range map[string]string{
		"warmups": `; did you mean "warmup"?`,
		"RUNS":    `; did you mean "runs"?`,
		"timeuot": `; did you mean "timeout"?`,
		"banana":  "; the choices are warmup, runs, timeout",
	} {
		if got := Hint(word, known); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
