package probe

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestOptionsAreReadLikeTheRestOfARecipe(t *testing.T) {
	type fields struct {
		Text string
		List []string
		Flag bool
		Rate uint64
	}
	for text, want := range map[string]string{
		`{"text": 2024, "list": "a.c", "flag": "yes", "rate": "9007199254740993"}`: "{2024 [a.c] true 9007199254740993}",
		`{"text": "1.10", "list": ["a", 7], "flag": true, "rate": 1000000}`:        "{1.10 [a 7] true 1000000}",
		`{"text": null}`:    "{ [] false 0}",
		`{"text": ["a"]}`:   `option "text": ["a"] is not text`,
		`{"list": [["a"]]}`: `option "list": "[\"a\"]" is not a name`,
		`{"flag": 2}`:       `option "flag": 2 is not true or false`,
		`{"rate": -1}`:      `option "rate": -1 is not a whole number`,
		`{"rat": 1}`:        `unknown option "rat"; did you mean "rate"?`,
	} {
		var options Options
		testenv.Must(t, json.Unmarshal([]byte(text), &options))
		var f fields
		err := options.Decode(map[string]any{"text": &f.Text, "list": &f.List, "flag": &f.Flag, "rate": &f.Rate})
		got := fmt.Sprint(f)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
