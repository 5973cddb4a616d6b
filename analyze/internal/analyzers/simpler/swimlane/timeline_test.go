package swimlane

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestAFlowLeadsFromTheLastPartOfATaskToTheFirstOfTheNext(t *testing.T) {
	// Each row is a core, a task, a register id, a start and an end.
	records, err := Parse(strings.NewReader(`{"metadata": {"clock_freq_hz": 1e9}, "aicore_tasks": [
		[0,1,1,100,120], [1,1,1,101,130], [0,2,2,145,150], [1,2,2,140,160]]}`))
	if err != nil {
		t.Fatal(err)
	}
	graph, err := deps.Parse(strings.NewReader(`{"edges": [{"pred": 1, "succ": 2}, {"pred": 0, "succ": 1}]}`))
	if err != nil {
		t.Fatal(err)
	}
	byID := map[int]observed.Span{}
	for _, track := range records.Link(nil).Observed(nil, nil, false).Tracks {
		for _, span := range track.Spans.All() {
			byID[span.ID] = span
		}
	}
	var got []string
	for flow := range records.Link(graph).Flows() {
		got = append(got, fmt.Sprint(byID[flow.From].End, " to ", byID[flow.To].Start))
	}
	if want := []string{"30 to 40"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachVectorCoreOfAClusterGetsItsOwnKernel(t *testing.T) {
	// One matrix core comes first, so cores 1 and 3 are the first of their clusters.
	const raw = `{"metadata": {"clock_freq_hz": 1e9, "core_types": ["aic", "aiv", "aiv", "aiv", "aiv"]}, "aicore_tasks": [
		[0,1,1,10,20], [4,1,1,10,20], [3,1,1,10,20], [2,1,1,10,20], [2,2,2,30,40], [1,3,1,30,40]]}`
	const joined = `{"tasks": [{"task_id": 1, "core_id": 4, "start_time_us": 1, "end_time_us": 2},
		{"task_id": 1, "core_id": 3, "start_time_us": 1, "end_time_us": 2}, {"task_id": 2, "core_id": 2, "start_time_us": 3, "end_time_us": 4}]}`
	graph, err := deps.Parse(strings.NewReader(`{"edges": [], "tasks": [
		{"task_id": 1, "kernel_ids": [5, 6, 7]}, {"task_id": 2, "kernel_ids": [-1, 8, -1]}, {"task_id": 3, "kernel_ids": [-1, -1, 9]}]}`))
	testenv.Must(t, err)
	for text, want := range map[string][]int32{raw: {5, 7, 6, 7, 8, 9}, joined: {7, 6, 8}} {
		records, err := Parse(strings.NewReader(text))
		testenv.Must(t, err)
		records.Link(graph).NameKernels()
		if got := lists.Map(records.Rows, func(row Row) int32 { return row.Kernel }); !slices.Equal(got, want) {
			t.Errorf("the rows have the kernels %v, want %v", got, want)
		}
	}
}
