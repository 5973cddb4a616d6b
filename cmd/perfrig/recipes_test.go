package main

import (
	"testing"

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
