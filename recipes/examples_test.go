package recipes

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/resolved"
)

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// examples returns every recipe that ships: built in, in the manual, or as a starter.
func examples(t testing.TB) []string {
	uncommented := regexp.MustCompile(`(?m)^# ([a-z_]+:|  \S+:)`).ReplaceAllString(Starter(nil), "$1")
	texts := []string{Starter(nil), uncommented, read(t, "testdata/large.yaml")}
	for _, name := range Builtins() {
		texts = append(texts, read(t, builtinPath(name)))
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../docs/reference/recipes.md"), -1) {
		texts = append(texts, block[1])
	}
	return texts
}

func validator(t *testing.T) func(text string) error {
	text, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("recipe.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("recipe.json")
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

func TestExamplesPassCheckAndSchema(t *testing.T) {
	validate := validator(t)
	for _, text := range examples(t) {
		recipe, err := Parse("example", []byte(text), Known{})
		if err == nil {
			err = recipe.Check(t.Context(), Overrides{})
		}
		if err == nil {
			err = validate(text)
		}
		if err != nil {
			t.Errorf("%v\nin:\n%s", err, text)
		}
	}
}

func TestSchemaRefusesWhatTheCheckRefuses(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		"warmups: 1", "runs: 0", "timeout: 30", "order: sorted", "env: [A]", "stop: {signal: INT}",
		"variants: {a: {enabled: true}}", "workloads: [{command: a}]", "metrics: {m: {better: higher}}",
	} {
		if _, err := Parse("r", []byte(text), Known{}); err == nil || validate(text) == nil {
			t.Errorf("%s: the check says %v, and the schema %v", text, err, validate(text))
		}
	}
}

func TestBuiltinsAreDescribed(t *testing.T) {
	for _, name := range Builtins() {
		if recipe, err := Load(name, Known{}); err != nil || recipe.Description() == "" {
			t.Errorf("%s has no description (%v)", name, err)
		}
	}
}

func TestStarterKeepsAnyCommand(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[^\x00]{0,6}`), rapid.SampledFrom([]string{"null", "~", "{{out}}", "{{!x}}", "-", "a: b", "010", "--"}))
	rapid.Check(t, func(rt *rapid.T) {
		want := append([]string{"app"}, rapid.SliceOf(word).Draw(rt, "words")...)
		recipe, err := resolveText(t, Starter(want), Overrides{})
		if err != nil {
			rt.Fatal(err)
		}
		if got := recipe.Series[0].Command.Expand(resolved.Given{}); !slices.Equal(got, want) {
			rt.Fatalf("got %q", got)
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, text := range examples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		recipe, err := Parse("r.yaml", []byte(text), Known{})
		if err == nil {
			err = recipe.Check(t.Context(), Overrides{})
		}
		if err != nil && !strings.HasPrefix(err.Error(), "r.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
