package simpler

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func TestAFileIsKnownByItsNameOrItsKeys(t *testing.T) {
	for _, test := range []struct{ name, head, want string }{
		{"x/l2_perf_records_20260424_101010.json.gz", "{", Records},
		{"renamed.json", `{"chip_swimlane_level": 4, "metadata"`, Records},
		{"renamed.json", `{"traceEvents": [{"args": {"dispatch_time_us": 1`, ""},
		{"notes.txt", `the key "aicore_tasks" holds`, ""},
		{"deps.json", `{"tasks":[],"tensors":[],"edges":[]}`, Deps},
		{"deps.json", `{"runtimeTarget": {"name": ".NETCoreApp"`, ""},
		{"TestA_x_20260101_000100/deps.json", `{"tas`, Deps},
		{"graph", `{"edges": [{"pred": "0", "succ": "1"`, Deps},
		{"counters.csv", "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles\n", PMU},
		{"pmu.csv", "1000,,cycles,500,100.00,,\n", ""},
		{"tensor_dump/tensors.bin", "\x1f\x8b", DumpPayload},
	} {
		if got := Identify(test.name, []byte(test.head)); got != test.want {
			t.Errorf("%s with %q is %q, want %q", test.name, test.head, got, test.want)
		}
	}
}

func TestAMarkerStartsWhereSimplersOwnTextDoes(t *testing.T) {
	labels := rapid.SampledFrom([]string{"", "3: ", "web-1 | ", "[1,0]<stderr>:", "[2026-03-04 05:06:07] "})
	lines := rapid.SampledFrom([]string{
		"[mono_ns=5][T0x7f][TIMING] emit_host_span: [STRACE] v=1",
		"[2026-06-28 12:00:00.000000][T0x7f][INFO_V9] f: [f.cpp:1] [STRACE] v=1",
		"[STRACE] v=1",
		"test_x.py::TestX::test_run [mono_ns=5][T0x7f][TIMING] f: [STRACE] v=1",
		`[INFO] AICPU(1,aicpu_scheduler):date "Thread 0: Scheduler summary"`,
	})
	rapid.Check(t, func(t *rapid.T) {
		label, line := labels.Draw(t, "label"), lines.Draw(t, "line")
		if strings.HasPrefix(line, "test_x") && strings.HasSuffix(label, ":") {
			label += " " // nothing tells where a test's name starts but a blank
		}
		if start, found := findMarker([]byte(label + line)); !found || start != len(label) {
			t.Fatalf("%q starts at %d (%v), want %d", label+line, start, found, len(label))
		}
	})
	if _, found := findMarker([]byte("worker: Thread 3 has started")); found {
		t.Error("any line about a thread is taken for simpler's")
	}
}

func FuzzNoMarkerIsCutAway(f *testing.F) {
	f.Add("3: a.py::b [2026-06-28 12:00:00][T0x7f] [STRACE] v=1")
	f.Fuzz(func(t *testing.T, line string) {
		start, found := findMarker([]byte(line))
		if at := strings.Index(line, "[STRACE]"); at >= 0 && (!found || start < 0 || start > at) {
			t.Errorf("the marker at %d is said to start at %d (%v)", at, start, found)
		}
	})
}
