package analyze_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/perfrig/perfrig/analyze"
)

// collapsed is a profile, as flamegraph.pl takes it.
const collapsed = "main;parse 30\nmain;render 10\n"

func ExamplePaths() {
	r, err := analyze.Paths(context.Background(), []string{"-"}, analyze.Options{Stdin: strings.NewReader(collapsed)})
	if err != nil {
		log.Fatal(err)
	}
	for _, metric := range r.Sections[0].Metrics {
		fmt.Println(metric.Name, metric.Value)
	}
	// Output: stack_samples 40
}

func ExampleOptions_flags() {
	_, err := analyze.Paths(context.Background(), []string{"-"}, analyze.Options{
		Stdin: strings.NewReader(collapsed), Flags: map[string]string{"functoin": "parse"},
	})
	fmt.Println(err)
	// Output: no analyzer has the flag "functoin"; did you mean "function"?
}

func ExampleWrite() {
	r, err := analyze.Paths(context.Background(), []string{"-"}, analyze.Options{Stdin: strings.NewReader(collapsed)})
	if err == nil {
		err = analyze.Write(os.Stdout, r, analyze.Output{Format: "csv", Table: "functions_by_self", Top: 2})
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// function,self_share,self
	// parse,75,30
	// render,25,10
}

func ExampleCompare() {
	baseline, err := os.CreateTemp("", "*.folded")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(baseline.Name())
	fmt.Fprint(baseline, collapsed)
	baseline.Close()

	candidate := strings.NewReader("main;parse 50\nmain;render 10\n")
	r, err := analyze.Compare(context.Background(), baseline.Name(), "-", analyze.Options{Stdin: candidate})
	if err != nil {
		log.Fatal(err)
	}
	for _, table := range r.Sections[0].Tables {
		if table.Name == "changes" {
			row := table.Rows[0]
			fmt.Println(row["baseline"], "to", row["candidate"], "is", row["change_percent"], "percent")
		}
	}
	// Output: 40 to 60 is 50 percent
}

func ExampleComparison_Gate() {
	comparison := analyze.Comparison{Limits: []string{"stack_samples:max=25"}}
	r, err := analyze.Paths(context.Background(), []string{"-"}, analyze.Options{Stdin: strings.NewReader(collapsed), Comparison: comparison})
	if err != nil {
		log.Fatal(err)
	}
	gate := comparison.Gate(r)
	fmt.Println(gate.Status == analyze.Exceeded, len(gate.Reasons))
	// Output: true 1
}

func ExampleExport() {
	stacks := strings.NewReader(collapsed + "main;parse 5\n")
	if err := analyze.Export(context.Background(), os.Stdout, []string{"-"}, analyze.ExportOptions{To: "folded", Stdin: stacks}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// main;parse 35
	// main;render 10
}

func ExampleExplain() {
	r, err := analyze.Explain("wall_time", analyze.ExplainOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range r.Sections[0].Tables[0].Rows[1:3] {
		fmt.Println(row["property"], row["value"])
	}
	// Output:
	// unit ns
	// better lower
}
