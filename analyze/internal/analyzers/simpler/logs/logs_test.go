package logs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func roundLine(inv, length int) string {
	return fmt.Sprintf("[STRACE] v=1 pid=7 tid=7 inv=%d hid=9a0f77c1 depth=0 name=chip.run ts=%d dur=%d \n", inv, inv*1e6, length)
}

// readText reads the log of a command, which is empty for a loose file.
func readText(t testing.TB, dir, text, command string) *reading {
	file := &analyzer.File{Path: filepath.Join(dir, "run.log"), Name: "run.log"}
	testenv.Must(t, os.WriteFile(file.Path, []byte(text), 0o600))
	r, err := readAll(t.Context(), &analyzer.Execution{}, []*analyzer.File{file})
	if err != nil {
		return nil
	}
	r.command = strings.Fields(command)
	return r
}

func TestRoundsBelongToTheCaseThatWasAnnouncedLast(t *testing.T) {
	dir := t.TempDir()
	announcements := rapid.SampledFrom([]string{"  T::%s ...\n", "  T::%s ...[mono_ns=1] ", "test_x.py::T::%s "})
	chatter := rapid.SampledFrom([]string{"", "\n", "ns::f() took 3us\n", "Thread 1 is up\n", "\x1b[32mok\x1b[0m\r\n"})
	rapid.Check(t, func(rt *rapid.T) {
		announcement, log, inv := announcements.Draw(rt, "announcement"), "", 0
		var want []string
		for i, rounds := range rapid.SliceOfN(rapid.IntRange(1, 3), 1, 4).Draw(rt, "rounds of each case") {
			log += fmt.Sprintf(announcement, fmt.Sprint("c", i))
			for range rounds {
				inv++
				log += roundLine(inv, 100+i) + chatter.Draw(rt, "chatter")
			}
			want = append(want, fmt.Sprintf("T::c%d: %d of %d", i, rounds, 100+i))
		}
		got := lists.Map(readText(t, dir, log, "").rounds(0, analyzer.Options{}), func(r analyzer.Result) string {
			return fmt.Sprintf("%s: %v of %v", r.Labels["case"], r.Metrics[1].Value, r.Metrics[0].Value)
		})
		if !slices.Equal(got, want) {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTheLinesAroundTheMarkersGiveFindings(t *testing.T) {
	two := roundLine(1, 100) + roundLine(2, 100)
	for _, test := range []struct{ log, command, want string }{
		{two, "python test_x.py --rounds 2", ""},
		{two, "python test_x.py --rounds 100", "rounds_ignored"},
		{two, "pytest -s --rounds=2", ""},
		{two, "pytest -s --rounds=1", "cases_mixed"},
		{two + "== 2 passed in 1.50s ==\n", "", "cases_mixed"},
		{two + "  T::a ...\n  T::b ...\n", "", "single_round cases_by_count"},
		{"  T::a ...\n" + two + "  T::a FAILED: values differ\n", "", "case_failed round_failed single_round"},
		{"[ERROR] PTO2 runtime failed\n[ERROR] error detail: heap is full\n" + two, "", "runtime_failed round_failed single_round"},
		{two + "[HOSTLOG_DROPS] v=1 pid=7 new=2 total=2\n", "", "log_lines_dropped"},
		{two + "[WARNING] dep_gen disabled: --rounds > 1\n", "", "diagnostic_disabled"},
		{two + "chip swimlane is not supported for L3 tests\n", "", "swimlane_refused"},
	} {
		findings := readText(t, t.TempDir(), test.log, test.command).rounds(0, analyzer.Options{})[0].Findings
		if got := strings.Join(lists.Map(findings, func(f report.Finding) string { return f.Code }), " "); got != test.want {
			t.Errorf("%q of %q: got %q, want %q", test.log, test.command, got, test.want)
		}
	}
}

func TestALogWithoutMarkersGetsTheAdviceThatApplies(t *testing.T) {
	const started = "=== Runtime: tensormap_and_ringbuffer  Level: 2 ===\n"
	for _, test := range []struct{ log, command, want string }{
		{"[scheduler] START L3 TestX pid=1\n", "python test_x.py -d 0-1", "--level 3"},
		{started, "python test_x.py --log-level=WARN", "--log-level timing"},
		{"1 passed\n", "/usr/bin/pytest -v", "add -s"},
		{started, "pytest -vs", "--manual include"},
		{started + "  T::a ...\n", "pytest --capture no", "2>&1"},
		{"hello\n", "python other.py", ""},
		{started + roundLine(1, 5), "pytest", ""},
	} {
		_, next := readText(t, t.TempDir(), test.log, test.command).whyNoMarkers()
		if !strings.Contains(next, test.want) || test.want == "" && next != "" {
			t.Errorf("%q of %q: got %q, want %q", test.log, test.command, next, test.want)
		}
	}
}

func FuzzEveryRoundHasAMarker(f *testing.F) {
	f.Add("  T::a ...\n" + roundLine(1, 5) + "Thread 0: Scheduler summary: total_time=1.0us, loops=2, tasks_scheduled=1\n  T::a FAILED\n")
	f.Add("[CLOCK_ANCHOR] v=1 pid=7 \n" + roundLine(1, 5) + roundLine(2, 6) + "  T::a ...\n  T::b ...\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, log string) {
		r := readText(t, dir, log, "pytest --rounds 2")
		if r == nil {
			return
		}
		rounds := 0
		for _, result := range slices.Concat(r.rounds(0, analyzer.Options{Charts: true}), r.threadResults()) {
			table, _ := lists.Find(result.Tables, func(table report.Table) bool { return table.Name == "rounds" })
			rounds += len(table.Rows)
		}
		if markers := strings.Count(log, "["); rounds > markers {
			t.Errorf("%d rounds from %d markers", rounds, markers)
		}
	})
}
