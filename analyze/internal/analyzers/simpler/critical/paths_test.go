package critical

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
)

// Task 2 needs task 0, and task 3 needs nothing but runs after it on its core:
//
//	core 0   [0: 100-130]
//	core 1   [1: 100-110]   [2: 135-145]  [3: 152-160]
func TestThePathsFollowDataAndCores(t *testing.T) {
	graph, err := deps.Parse(strings.NewReader(
		`{"tasks": [{"task_id": 0}, {"task_id": 1}, {"task_id": 2}, {"task_id": 3}], "edges": [{"pred": 0, "succ": 2}]}`))
	if err != nil {
		t.Fatal(err)
	}
	rows := []swimlane.Row{
		{Task: 0, Core: 0, Start: 100, End: 130}, {Task: 1, Core: 1, Start: 100, End: 110},
		{Task: 2, Core: 1, Start: 135, End: 145}, {Task: 3, Core: 1, Start: 152, End: 160},
	}
	f := finder{(&swimlane.Records{Rows: rows}).Link(graph)}
	if path, length, edges := f.static(); !slices.Equal(path, []int32{0, 2}) || length != 40 || edges != 1 {
		t.Errorf("the static path is %v, of %d ticks and with %d edges", path, length, edges)
	}
	want := []step{
		{task: 0, cause: frontGap, compute: 30},
		{task: 2, cause: dataWait, stall: 5, compute: 10},
		{task: 3, cause: coreWait, stall: 7, compute: 8},
	}
	if got := f.observed(); !slices.Equal(got, want) {
		t.Errorf("the observed path is %+v, want %+v", got, want)
	}
}
