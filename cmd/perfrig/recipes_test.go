package main

import (
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/recipes"
)

func TestBuiltinRecipesUseOnlyKnownCapturesKnobsAndMetrics(t *testing.T) {
	for _, name := range recipes.Builtins() {
		recipe, err := recipes.Load(name, known())
		if err == nil {
			err = recipe.Check(t.Context(), recipes.Overrides{})
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestExplainKnowsTheMetricsOfBuiltinRecipes(t *testing.T) {
	seen := 0
	for _, name := range recipes.Builtins() {
		recipe, err := recipes.Load(name, known())
		testenv.Must(t, err)
		var content struct{ Metrics map[string]any }
		testenv.Must(t, yaml.Unmarshal([]byte(recipe.Text()), &content))
		for metric := range content.Metrics {
			seen++
			if _, err := analyze.Explain(metric, analyze.ExplainOptions{}); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if seen == 0 {
		t.Error("no recipe has a metric")
	}
}
