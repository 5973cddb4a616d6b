package complete

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"
)

// recipe is the names in a recipe, or in one of its layers.
type recipe struct {
	Name             string
	Params, Matrix   map[string]any
	Passes, Variants map[string]recipe
	Workloads        []recipe
}

// recipeOf is the recipe that the command line has named so far.
func (s Sources) recipeOf(cmd *cobra.Command, args []string) (r recipe) {
	if cmd.Name() == "profile" {
		args = []string{"profile"}
	}
	if len(args) > 0 {
		_ = yaml.Unmarshal([]byte(s.RecipeText(args[0])), &r) // what fits is still filled in
	}
	return r
}

func (r recipe) layers() []recipe {
	all := []recipe{r}
	for _, inner := range slices.Concat(r.Workloads, slices.Collect(maps.Values(r.Variants)), slices.Collect(maps.Values(r.Passes))) {
		all = append(all, inner.layers()...)
	}
	return all
}

func (r recipe) params() []Word {
	helps := map[string]string{}
	for _, layer := range r.layers() {
		for _, params := range []map[string]any{layer.Params, layer.Matrix} {
			for name, param := range params {
				fields, _ := param.(map[string]any)
				if help, _ := fields["help"].(string); helps[name] == "" {
					helps[name] = help
				}
			}
		}
	}
	var words []Word
	for _, name := range slices.Sorted(maps.Keys(helps)) {
		words = append(words, Word{Text: name + "=", Help: helps[name]})
	}
	return words
}

func (r recipe) passes() []Word {
	var names []string
	for _, layer := range r.layers() {
		names = slices.AppendSeq(names, maps.Keys(layer.Passes))
	}
	slices.Sort(names)
	return Words(slices.Compact(names))
}

func (r recipe) workloads() (words []Word) {
	for _, workload := range r.Workloads {
		words = append(words, Word{Text: workload.Name})
	}
	return words
}
