package recipes_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"slices"

	"github.com/perfrig/perfrig/recipes"
)

func ExampleParse() {
	_, err := recipes.Parse("app.yaml", []byte("command: ./app\nwarmups: 2\n"), recipes.Known{})
	fmt.Println(err)
	// Output: app.yaml:2: unknown key "warmups"; did you mean "warmup"?
}

func ExampleLoad() {
	recipe, err := recipes.Load("build-time", recipes.Known{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(slices.Contains(recipes.Builtins(), "build-time"))
	fmt.Println(recipe.Check(context.Background(), recipes.Overrides{Command: []string{"make", "-j8"}}))
	// Output:
	// true
	// <nil>
}

func ExampleRecipe_Resolve() {
	recipe, err := recipes.Parse("app.yaml", []byte(`
params: {input: null}
matrix: {threads: [1, 2]}
command: [./app, -j, "{{threads}}", "{{input}}"]
`), recipes.Known{})
	if err != nil {
		log.Fatal(err)
	}
	resolved, err := recipe.Resolve(context.Background(), recipes.Overrides{Set: []string{"input=big.txt"}})
	if err != nil {
		log.Fatal(err)
	}
	var content struct{ Series []struct{ Command []string } }
	if err := json.Unmarshal(resolved, &content); err != nil {
		log.Fatal(err)
	}
	for _, series := range content.Series {
		fmt.Println(series.Command)
	}
	// Output:
	// [./app -j 1 big.txt]
	// [./app -j 2 big.txt]
}

func ExampleKnown() {
	_, err := recipes.Parse("app.yaml", []byte("command: ./app\ncapture: [sample]\n"), recipes.Known{Captures: []string{"counters", "samples"}})
	fmt.Println(err)
	// Output: app.yaml:2: unknown capture "sample"; did you mean "samples"?
}
