package document

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

func values(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.StringMatching(`[ -~é]{0,6}`), rapid.SampledFrom([]string{"010", "1.10", "null", "true", "{{x}}", "a\nb"}))
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.SampledFrom([]any{nil, true, 0.5, 999.0}).AsAny()}
	if depth > 0 {
		inner := values(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(rapid.StringMatching(`[a-z0-9 :#]{1,4}`), inner, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestYAMLAndJSONGiveBackWhatWasEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := map[string]any{"key": values(3).Draw(t, "value")}
		want, _ := json.Marshal(value)
		asYAML, _ := yaml.Marshal(value)
		for _, text := range [][]byte{want, asYAML} {
			root, err := Parse("r", text)
			if got, _ := json.Marshal(root.JSON()); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s is read as %s, %v", text, got, err)
			}
		}
	})
}

func TestAnOptionStaysAsItWasTyped(t *testing.T) {
	root, err := Parse("r", []byte("[1.10, 010, 1e3, 9007199254740993, 999, true]"))
	if want := []any{"1.10", "010", "1e3", "9007199254740993", 999.0, true}; err != nil || !reflect.DeepEqual(root.JSON(), want) {
		t.Errorf("got %#v, %v", root.JSON(), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("a: &x {b: [1, '2']}\nc: {<<: *x, d: {{e}}}\n"))
	f.Add([]byte(`{"a": [null, {"a": 1, "a": 2}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := Parse("r", text); err != nil && !strings.HasPrefix(err.Error(), "r:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
