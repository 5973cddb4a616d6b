package overhead

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/critical"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func modelOf(rows []swimlane.Row, graph *deps.Graph) *model {
	return newModel((&swimlane.Records{Rows: rows, Tick: 1, HostTick: 2}).Link(graph))
}

func someRows(t *rapid.T) (rows []swimlane.Row, ready []int64) {
	var free [4]int64
	for id := range rapid.IntRange(1, 10).Draw(t, "tasks") {
		for _, core := range rapid.SliceOfNDistinct(rapid.Int32Range(0, 3), 1, 2, rapid.ID).Draw(t, "cores") {
			start := free[core] + rapid.Int64Range(0, 4).Draw(t, "gap")
			free[core] = start + rapid.Int64Range(1, 9).Draw(t, "length")
			rows = append(rows, swimlane.Row{
				Task: task.ID(id), Core: core, Type: swimlane.CoreType(core / 2), Joined: true,
				Dispatch: start - rapid.Int64Range(0, 5).Draw(t, "head"), Start: start, End: free[core], Finish: free[core] + 1,
			})
		}
		ready = append(ready, rapid.Int64Range(0, 30).Draw(t, "ready"))
	}
	return rows, ready
}

// stateAt applies the definitions to one tick and one type of core.
func stateAt(tick int64, kind swimlane.CoreType, tasks []swimlane.Task, ready []int64) (present, waiting, free bool) {
	cores, running := map[int32]bool{}, 0
	for i, t := range tasks {
		for _, row := range t.Rows {
			if row.Type != kind {
				continue
			}
			cores[row.Core], waiting = true, waiting || ready[i] <= tick && tick < t.Dispatch
			if row.Start <= tick && tick < row.End {
				running++
			}
		}
	}
	return len(cores) > 0, waiting, running < len(cores)
}

func TestOverheadAgreesWithCountingEachTick(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, ready := someRows(t)
		m := modelOf(rows, nil)
		var all, has int64
		for tick := m.window.Start; tick < m.window.End; tick++ {
			every, some, queued := true, false, false
			for kind := range swimlane.CoreTypes {
				present, waiting, free := stateAt(tick, kind, m.Tasks, ready)
				every, some, queued = every && (!present || waiting && free), some || waiting, queued || waiting && !free
			}
			if every {
				all++
			}
			if some && !queued {
				has++
			}
		}
		if got := m.waits(ready); got.all.Length() != all || got.has.Length() != has {
			t.Fatalf("all %v and has %v, want %d and %d", got.all, got.has, all, has)
		}
	})
}

func TestKernelTableKeepsTheTimeBehindAnotherTask(t *testing.T) {
	rows := []swimlane.Row{
		{Task: 0, Joined: true, Dispatch: 0, Start: 10, End: 110, Finish: 120},
		{Task: 1, Joined: true, Dispatch: 20, Start: 112, End: 212, Finish: 220},
	}
	got := modelOf(rows, nil).kernelTable(task.Names{0: "add"}).Rows[0]
	for name, want := range (report.Row{"kernel": "add", "count": 2, "mean": 200.0, "head": 102.0, "tail": 18.0, "latency": 320.0, "exec_share": 62.5}) {
		if got[name] != want {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
	if heads := modelOf(rows, nil).heads; !slices.Equal(heads, []int64{2, 10}) {
		t.Errorf("the model's Head OH is %v, want 2 and 10", heads)
	}
}

// FuzzRecords takes any records through every model, with a graph that has a cycle.
func FuzzRecords(f *testing.F) {
	f.Add([]byte(`{"metadata": {"clock_freq_hz": 50, "core_to_thread": [0]}, "aicore_tasks": [[0,0,1,5,9,0],[0,1,2,12,20,0]], "aicpu_tasks": [[0,1,3,10],[0,2,11,22]],
		"aicpu_scheduler_phases": [[{"kind": "complete", "start_cycles": 9, "end_cycles": 10, "loop_iter": 1}]], "aicpu_orchestrator_phases": [[{"task_id": 1, "end_cycles": 2}]]}`))
	f.Add([]byte(`{"tasks": [{"task_id": 1, "core_id": 2, "start_time_us": 1.5, "end_time_us": 2, "dispatch_time_us": 0, "finish_time_us": 3}]}`))
	graph, _ := deps.Parse(strings.NewReader(`{"edges": [{"pred": 0, "succ": 1}, {"pred": 1, "succ": 0}, {"pred": 1, "succ": 1}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, err := swimlane.Parse(bytes.NewReader(data))
		if err != nil || len(records.Rows) == 0 {
			return
		}
		linked := records.Link(graph)
		_, _ = linked.Check()
		drawn := map[int]bool{}
		for _, track := range linked.Observed(nil, nil, false).Tracks {
			for _, span := range track.Spans.All() {
				drawn[span.ID] = true
			}
		}
		for flow := range linked.Flows() {
			if flow.From == 0 || flow.To == 0 || !drawn[flow.From] || !drawn[flow.To] {
				t.Errorf("the flow %v names a span that is not drawn", flow)
			}
		}
		paths, _ := critical.Result(linked, nil, 0)
		for _, section := range []analyzer.Result{Result(linked, "", nil), paths} {
			if math.IsNaN(section.Metrics[0].Value) {
				t.Errorf("%s is NaN", section.Metrics[0].Name)
			}
		}
	})
}

func TestCountersAddUpToTheModel(t *testing.T) {
	edges := `{"edges": [{"pred": 0, "succ": 2}, {"pred": 1, "succ": 3}, {"pred": 2, "succ": 5}, {"pred": 0, "succ": 4}]}`
	graph, err := deps.Parse(strings.NewReader(edges))
	testenv.Must(t, err)
	rapid.Check(t, func(t *rapid.T) {
		rows, _ := someRows(t)
		m := modelOf(rows, graph)
		areas := map[string]int64{}
		for _, series := range Counters(m.Linked) {
			for _, reading := range series.Readings {
				areas[series.Name] += int64(reading.Value) * (reading.End - reading.Start)
			}
		}
		want, ready := map[string]int64{}, m.readyTimes()
		for tick := m.window.Start; tick < m.window.End; tick++ {
			if _, waiting, free := stateAt(tick, swimlane.AIV, m.Tasks, ready); waiting && free {
				want["aiv_overhead"]++
			}
		}
		want["aiv_idle"] = int64(m.types[swimlane.AIV].cores) * m.window.Length()
		for _, row := range rows {
			if row.Type == swimlane.AIV {
				want["aiv_idle"] -= row.End - row.Start
			}
		}
		want["has_overhead"], want["all_overhead"] = m.waits(ready).has.Length(), m.waits(ready).all.Length()
		for name, area := range want {
			if areas[name] != area {
				t.Fatalf("got %v, want %v", areas, want)
			}
		}
	})
}
