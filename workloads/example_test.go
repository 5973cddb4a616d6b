package workloads_test

import (
	"context"
	"fmt"
	"log"
	"regexp"
	"strings"

	"github.com/perfrig/perfrig/workloads"
)

// A workload prints a line with its result, and then the bottleneck that it should show.
func ExampleRun() {
	var out strings.Builder
	err := workloads.Run(context.Background(), &out, "pointer-chase", workloads.Options{Size: "4KiB", Iterations: 1_000_000})
	fmt.Println(strings.Fields(out.String())[:2], err)
	// Output: [pointer-chase size=4KiB:] <nil>
}

func ExampleKernel_Source() {
	source, err := workloads.Kernel{Arch: "x86-64", Instructions: []string{"addsd %xmm15, %xmm@"}, Count: 3, Registers: 2}.Source()
	if err != nil {
		log.Fatal(err)
	}
	for _, instruction := range regexp.MustCompile(`addsd %%xmm15, %%xmm\d`).FindAllString(source, -1) {
		fmt.Println(instruction)
	}
	// Output:
	// addsd %%xmm15, %%xmm0
	// addsd %%xmm15, %%xmm1
	// addsd %%xmm15, %%xmm0
}
