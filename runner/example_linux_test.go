package runner_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	recipe, err := recipes.Parse("greet.yaml", []byte(`
command: [echo, "hello, {{who}}"]
params: {who: null}
runs: 2
`), recipes.Known{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := runner.NewPlan(ctx, recipe, runner.Options{Out: dir, Overrides: recipes.Overrides{Set: []string{"who=world"}}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := plan.Run(ctx, runner.Watcher{
		Live:     os.Stdout,
		Progress: func(p runner.Progress) { fmt.Printf("[%d/%d] %s\n", p.Done+1, p.Planned, p.Doing) },
	})
	fmt.Println(result.Dir == dir, result.Failed, err)
	// Output:
	// [1/2] greet, round 1
	// hello, world
	// [2/2] greet, round 2
	// hello, world
	// true false <nil>
}

func ExamplePlan_Describe() {
	ctx := context.Background()
	recipe, err := recipes.Parse("nap.yaml", []byte("command: [sleep, 1]\ndir: /\nwarmup: 1\ncapture: []"), recipes.Known{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := runner.NewPlan(ctx, recipe, runner.Options{Seed: 7})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Executions(), "planned")
	if err := plan.Describe(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 planned
	// nap: 2 executions, in the order of --seed 7
	//
	// nap
	//   dir      /
	//   command  sleep 1
	//
	// order
	//      1  nap, warm-up 1
	//      2  nap
}

// What would fail is found when the plan is made.
func ExampleNewPlan() {
	recipe, err := recipes.Parse("app.yaml", []byte("command: [echo]\nprecision: 1%"), recipes.Known{})
	if err != nil {
		log.Fatal(err)
	}
	_, err = runner.NewPlan(context.Background(), recipe, runner.Options{})
	fmt.Println(err)
	// Output: app: a precision needs runner.Options.Precise, such as analyze.Precise
}
