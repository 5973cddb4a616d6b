package timetrace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/testenv"
)

// record is an object of an expected.json.
type record map[string]any

func (r record) list(key string) (records []record) {
	items, _ := r[key].([]any)
	for _, item := range items {
		object, _ := item.(map[string]any)
		records = append(records, object)
	}
	return records
}

func (r record) texts(key string) (texts []string) {
	items, _ := r[key].([]any)
	for _, item := range items {
		texts = append(texts, item.(string))
	}
	return texts
}

func (r record) child(key string) record {
	object, _ := r[key].(map[string]any)
	return object
}

// number gives microseconds as nanoseconds.
func (r record) number(key string) int64 {
	n := int64(r[key].(float64))
	if strings.HasSuffix(key, "_us") {
		n *= 1000
	}
	return n
}

func readExpected(t *testing.T, dir string) (expected record) {
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err == nil {
		err = json.Unmarshal(text, &expected)
	}
	if err != nil {
		t.Fatal(err)
	}
	return expected
}

func TestEverySampleGivesItsExpectedFigures(t *testing.T) {
	cases, _ := filepath.Glob(filepath.Join(testenv.Samples(t, "time-trace"), "*", "expected.json"))
	if len(cases) == 0 {
		t.Fatal("no sample cases")
	}
	for _, path := range cases {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			want, got := readExpected(t, dir), analyze(t, analyzer.Options{Top: 20}, dir)
			if got.err != nil {
				t.Fatal(got.err)
			}
			equal(t, "units", got.metric("units"), want.number("units"))
			if want.number("units") > 0 {
				checkTotals(t, got, want)
				checkTables(t, got, want)
			}
			if runs := want.child("ninja_log").list("runs_oldest_first"); runs != nil {
				checkRun(t, got, runs[len(runs)-1])
			}
			for _, finding := range got.Findings {
				if finding.Level == report.Warning && finding.Code != "no_traces" {
					t.Errorf("false warning: %s", finding.Message)
				}
			}
		})
	}
}

func checkTotals(t *testing.T, got outcome, want record) {
	for metric, key := range map[string]string{
		"compile_time": "total_us", "frontend_time": "frontend_us", "backend_time": "backend_us", "header_time": "header_parse_us",
		"template_time": "template_instantiation_us", "template_instantiations": "template_instantiation_events",
		"distinct_templates": "distinct_templates", "distinct_headers": "distinct_headers",
	} {
		equal(t, metric, got.metric(metric), want.number(key))
	}
	var self int64
	for _, row := range got.rows("event_types") {
		self += row["self"].(int64)
	}
	equal(t, "self time of all events", self, want.number("total_us"))
	skipped := 1 + len(want.texts("json_files_that_are_not_traces")) + len(want.list("cmake_probe_traces_not_counted")) // 1: expected.json
	if note := got.finding("files_skipped"); !strings.HasPrefix(note, fmt.Sprintf("Skipped %d file", skipped)) {
		t.Errorf("%q does not count %d files", note, skipped)
	}
}

func checkTables(t *testing.T, got outcome, want record) {
	columns := map[string]string{
		"total_us": "time", "inclusive_us": "inclusive", "self_us": "self", "frontend_us": "frontend", "backend_us": "backend", "lto_us": "lto",
		"count": "count", "outermost_count": "outermost_count", "direct_count": "direct_count", "threads_with_events": "threads",
	}
	for _, table := range []struct{ name, column, key string }{
		{"slowest_files", "file", "units_slowest_first"}, {"links", "file", "linker_traces_not_counted"},
		{"templates", "template", "top_templates_by_inclusive"}, {"templates_by_self", "template", "top_templates_by_self"},
		{"template_sets", "set", "top_template_sets_by_inclusive"}, {"functions", "symbol", "top_backend_functions_mangled"},
		{"headers", "header", "top_headers_by_inclusive"}, {"headers_by_self", "header", "top_headers_by_self"},
	} {
		rows := got.rows(table.name)
		if len(rows) < len(want.list(table.key)) {
			t.Fatalf("%s has only %d rows", table.name, len(rows))
		}
		for i, expected := range want.list(table.key) {
			name := rows[i][table.column].(string)
			if expected["name_bytes"] != nil {
				equal(t, "length of "+name, int64(len(name)), expected.number("name_bytes"))
				name = string([]rune(name)[:200])
			}
			equal(t, table.name, any(name), cmp.Or(expected["file"], expected["path"], expected["name"], expected["name_first_200_chars"]))
			for key, column := range columns {
				if column == "inclusive" && table.name == "functions" {
					column = "time"
				}
				if expected[key] != nil {
					equal(t, column+" of "+name, fmt.Sprint(rows[i][column]), fmt.Sprint(expected.number(key)))
				}
			}
			checkChains(t, got, name, expected.list("included_via"))
		}
	}
	for _, row := range got.rows("functions") {
		if name := row["function"].(string); strings.HasPrefix(name, "?") || strings.HasPrefix(name, "_Z") {
			t.Errorf("%s is still mangled", name)
		}
	}
}

// checkChains leaves the order of chains with equal counts open.
func checkChains(t *testing.T, got outcome, header string, chains []record) {
	rows := lists.Filter(got.rows("include_chains"), func(row report.Row) bool { return row["header"] == header })
	for i, chain := range chains[:min(len(chains), chainsShown)] {
		equal(t, "count of a chain to "+header, rows[i]["count"].(int64), chain.number("count"))
		via := cmp.Or(strings.Join(chain.texts("chain_outermost_first"), " > "), sourceFiles)
		mayBeCut := len(rows) == chainsShown && rows[chainsShown-1]["count"] == chain.number("count")
		if !mayBeCut && !slices.ContainsFunc(rows, func(row report.Row) bool { return row["via"] == via && row["count"] == chain.number("count") }) {
			t.Errorf("%s lacks the chain %s", header, via)
		}
	}
}

func checkRun(t *testing.T, got outcome, run record) {
	for metric, key := range map[string]string{"build_steps": "steps", "build_elapsed_time": "wall_us", "build_idle_time": "idle_us", "build_step_time": "sum_of_steps_us"} {
		equal(t, metric, got.metric(metric), run.number(key))
	}
	var want []string
	for _, step := range run.list("steps_by_weighted_time") {
		want = append(want, fmt.Sprint(step.texts("outputs")[0], " ", step.number("duration_us")/1000, " ", step.number("weighted_us")/1000))
	}
	equal(t, "steps", got.cells("build_steps", "step", "time", "weighted_time"), strings.Join(want, "; "))
}

func checkPath(t *testing.T, got outcome, path record) {
	equal(t, "critical path", got.cells("critical_path", "step"), strings.Join(path.texts("steps"), "; "))
	equal(t, "its time", got.metric("critical_path_time"), path.number("total_us"))
}

func TestSampleLogsGiveTheirCriticalPaths(t *testing.T) {
	read := func(parts ...string) string {
		text, err := os.ReadFile(filepath.Join(parts...))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	for _, name := range []string{"shapes-clang14", "shapes-clang19", "shapes-clang22"} {
		dir := testenv.Samples(t, "time-trace", name)
		want := readExpected(t, dir).child("ninja_log")
		var manifest strings.Builder
		for output := range want.child("dependencies") {
			inputs := strings.Join(want.child("dependencies").texts(output), " ")
			fmt.Fprintf(&manifest, "build %s: link %s\n", output, inputs)
			for _, object := range lists.Filter(strings.Fields(inputs), func(in string) bool { return strings.HasSuffix(in, ".o") }) {
				fmt.Fprintf(&manifest, "build %s: cc\n", object)
			}
		}
		tree := writeTree(t, map[string]string{".ninja_log": read(dir, ".ninja_log"), "build.ninja": manifest.String()})
		checkPath(t, analyze(t, analyzer.Options{}, tree), want.child("critical_path"))
	}

	dir := testenv.Samples(t, "time-trace", "ninja-two-runs")
	want := readExpected(t, dir).child("ninja_log")
	checkRun(t, analyze(t, analyzer.Options{}, filepath.Join(dir, "recompacted.ninja_log")), want.list("runs_oldest_first")[1])
	firstRun := strings.Join(strings.SplitAfter(read(dir, ".ninja_log"), "\n")[:7], "")
	got := analyze(t, analyzer.Options{}, writeTree(t, map[string]string{".ninja_log": firstRun, "build.ninja": read(dir, "build.ninja")}))
	checkRun(t, got, want.list("runs_oldest_first")[0])
	checkPath(t, got, want.child("critical_path_of_first_run"))
}

func TestSampleHostAndDevicesAreToldApart(t *testing.T) {
	dir := testenv.Samples(t, "time-trace", "hip-clang14")
	got := analyze(t, analyzer.Options{}, dir)
	equal(t, "sides", got.cells("gpu_units", "side", "target", "time"), "device gfx1030 204206; device gfx90a 118244; host <nil> 51265")
	if analyze(t, analyzer.Options{}, filepath.Join(dir, "saxpy.hip.json.gz")).finding("device_traces_missing") == "" {
		t.Error("the host's trace alone gave no warning")
	}
}
