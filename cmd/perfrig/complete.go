package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/cmd/perfrig/internal/complete"
	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/workloads"
)

func addCompletion(root *cobra.Command) {
	complete.Install(root, complete.Sources{
		Recipes: recipeWords, RecipeText: recipeText, Workloads: workloadWords,
		Knobs:         func() []complete.Word { return knobWords(true) },
		StandingKnobs: func() []complete.Word { return knobWords(false) },
		Formats:       func() []complete.Word { return complete.Words(catalog().Formats) },
		Exports:       func() []complete.Word { return complete.Words(catalog().Exports) },
		Metrics: func() []complete.Word {
			return complete.Words(slices.DeleteFunc(slices.Clone(catalog().Metrics), func(name string) bool {
				return strings.Contains(name, "*")
			}))
		},
	})
}

func recipeWords() (words []complete.Word) {
	for _, name := range recipes.Builtins() {
		if recipe, err := recipes.Load(name, recipes.Known{}); err == nil {
			words = append(words, complete.Word{Text: name, Help: recipe.Description()})
		}
	}
	return words
}

func recipeText(name string) string {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return "" // reading a pipe would hang the shell
	}
	recipe, err := recipes.Load(name, recipes.Known{})
	if err != nil {
		return ""
	}
	return recipe.Text()
}

func knobWords(forRun bool) []complete.Word {
	words := []complete.Word{{Text: "stable", Help: "the preset"}}
	for _, knob := range hostsetup.Knobs() {
		if forRun || !knob.PerRun {
			// A value that does not start with a small letter is only an example, such as 2GHz.
			values := slices.DeleteFunc(knob.Values, func(value string) bool { return value < "a" })
			words = append(words, complete.Word{Text: knob.Name + "=", Help: knob.Help, Values: values})
		}
	}
	return words
}

func workloadWords() (words []complete.Word) {
	for _, workload := range workloads.List() {
		words = append(words, complete.Word{Text: workload.Name, Help: workload.Iteration})
	}
	return words
}
