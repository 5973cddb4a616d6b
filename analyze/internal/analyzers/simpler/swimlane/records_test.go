package swimlane

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func TestJoinsByCoreAndRegisterInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const base = 1<<60 + 1 // a float64 would lose the low bits
		var cores, schedulers [][]uint64
		joined := 0
		for i := range uint64(rapid.IntRange(1, 12).Draw(t, "rows")) {
			cores = append(cores, []uint64{i % 3, i / 4, i / 3, base + 10*i, base + 10*i + 5})
			if rapid.Bool().Draw(t, "joined") {
				schedulers, joined = append(schedulers, []uint64{i % 3, i / 3, base + 10*i - 1, base + 10*i + 7}), joined+1
			}
		}
		data, _ := json.Marshal(map[string]any{
			"metadata":     map[string]any{"clock_freq_hz": 5e7},
			"aicore_tasks": rapid.Permutation(cores).Draw(t, "order"), "aicpu_tasks": append(schedulers, []uint64{9, 9, 1, 2}),
		})
		r, err := Parse(bytes.NewReader(data))
		if err != nil || len(r.Rows) != len(cores) || r.unmatched != 1 {
			t.Fatalf("%+v, %v", r, err)
		}
		for _, row := range r.Rows {
			if row.Joined {
				joined--
			}
			if row.Joined && (row.Start-row.Dispatch != 1 || row.Finish-row.End != 2) {
				t.Fatalf("%+v", row)
			}
		}
		if joined != 0 || !slices.IsSortedFunc(r.Rows, func(a, b Row) int { return int(a.Task) - int(b.Task) }) {
			t.Fatalf("%+v", r.Rows)
		}
	})
}

const twoRuns = `{"metadata": {"clock_freq_hz": 1000000000},
	"aicore_tasks": [[0, 5, 1, 100, 200, 0, 1], [0, 5, 1, 1100, 1300, 0, 2], [0, 6, 2, 0, 0, 0, 2]],
	"scheduler_tasks": {"records": [[0, 1, 1090, 1310, 2], [0, 1, 90, 210, 1]]},
	"scheduler_records": {"streams": [{"scheduler_id": 2, "capture": {"dropped": 3}, "metrics": [{"record_index": 1, "pop_hit": 4}],
		"records": [{"kind": "dispatch", "run_epoch": 1}, {"kind": "dispatch", "start_cycles": 1080, "end_cycles": 1090, "run_epoch": 2}]}]}}`

func TestTakesTheLastRunAndReportsWhatIsLost(t *testing.T) {
	r, err := Parse(strings.NewReader(twoRuns))
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Rows) != 1 || r.Rows[0].Dispatch != 1090 || r.Rows[0].End != 1300 || len(r.Threads[0].Phases) != 1 || r.Threads[0].Phases[0].PopHits != 4 {
		t.Errorf("%+v", r)
	}
	var codes []string
	for _, finding := range r.Losses() {
		codes = append(codes, finding.Code)
	}
	if want := []string{"invalid_records", "phases_dropped", "several_runs"}; !slices.Equal(codes, want) {
		t.Errorf("got %v, want %v", codes, want)
	}
	if slice := r.Link(nil).Observed(nil, nil, false).Tracks[0].Spans.All()[0]; slice.Start != 20 || slice.Duration() != 200 {
		t.Errorf("%+v", slice)
	}
}
