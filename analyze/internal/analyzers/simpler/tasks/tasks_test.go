package tasks

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/overhead"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/testenv"
)

// Task 1 is ready at 30 and dispatched at 45, in a makespan of 60: the overhead is 25%, or none if it needs nothing.
const (
	records = `{"metadata": {"clock_freq_hz": 1e9, "core_types": ["aiv"]},
		"aicore_tasks": [[0, 0, 1, 10, 30], [0, 1, 2, 50, 70]], "aicpu_tasks": [[0, 1, 9, 31], [0, 2, 45, 71]]}`
	listed      = `{"tasks": [{"task_id": 0, "kernel_ids": [-1, 0, -1]}, {"task_id": 1, "kernel_ids": [-1, 0, -1]}], `
	chain       = listed + `"edges": [{"pred": 0, "succ": 1}]}`
	independent = listed + `"edges": []}`
	backwards   = listed + `"edges": [{"pred": 1, "succ": 0}]}`

	recordsName, older, newer = "chip_swimlane_records.json", "T_20260101_000100/", "T_20260101_000200/"
)

func analyzeFiles(t *testing.T, files map[string]string, options analyzer.Options) ([]analyzer.Result, error) {
	root := t.TempDir()
	execution := &analyzer.Execution{Given: []string{root}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := &analyzer.File{Path: filepath.Join(root, name), Name: name, Size: 1, Format: simpler.ByName(name)}
		testenv.Must(t, os.MkdirAll(filepath.Dir(file.Path), 0o755))
		testenv.Must(t, os.WriteFile(file.Path, []byte(files[name]), 0o600))
		execution.All = append(execution.All, file)
	}
	execution.Files = execution.All
	return Analyzer{}.Analyze(t.Context(), &analyzer.Subject{Executions: []*analyzer.Execution{execution}}, options)
}

// overheads gives the scheduler_overhead of each file of records, or - where it has none.
func overheads(results []analyzer.Result) (all []string) {
	for _, r := range results {
		if r.Analyzer == overhead.Name {
			share, found := lists.Find(r.Metrics, func(m report.Metric) bool { return m.Name == "scheduler_overhead" })
			all = append(all, map[bool]string{true: fmt.Sprint(share.Value), false: "-"}[found])
		}
	}
	return all
}

func TestRecordsGetTheGraphThatBelongsToThem(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"none":          {map[string]string{recordsName: records}, "-"},
		"the only one":  {map[string]string{"a/" + recordsName: records, "b/deps.json": chain}, "25"},
		"of their case": {map[string]string{older + recordsName: records, newer + "deps.json": chain, "deps.json": independent}, "25"},
		"beside them": {map[string]string{
			"a/" + recordsName: records, "a/deps.json": chain, "b/" + recordsName: records, "b/deps.json": independent,
			"c/" + recordsName: records,
		}, "25 0 -"},
		"of their rank": {map[string]string{
			older + "rank0/" + recordsName: records, older + "rank1/" + recordsName: records,
			newer + "rank0/deps.json": independent, newer + "rank1/deps.json": chain,
		}, "0 25"},
		"a guess that does not fit": {map[string]string{older + recordsName: records, newer + "deps.json": backwards}, "-"},
	} {
		results, err := analyzeFiles(t, test.files, analyzer.Options{})
		if got := strings.Join(overheads(results), " "); err != nil || got != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestABadGraphGivesNoVerdict(t *testing.T) {
	_, err := analyzeFiles(t, map[string]string{recordsName: records, "deps.json": backwards}, analyzer.Options{})
	if _, isUsage := errors.AsType[analyzer.UsageError](err); !isUsage {
		t.Errorf("the user's own pair is not refused: %v", err)
	}
	results, err := analyzeFiles(t, map[string]string{recordsName: records, "deps.json": chain[:50]}, analyzer.Options{})
	if err == nil || !slices.Equal(overheads(results), []string{"-"}) || results[0].Metrics[0].Value != 60 {
		t.Errorf("with a cut graph, want an error and the makespan: %v, %+v", err, results)
	}
}

func TestAQuestionAboutTheGraphGetsOnlyItsAnswer(t *testing.T) {
	files := map[string]string{recordsName: records, "deps.json": chain}
	results, err := analyzeFiles(t, files, analyzer.Options{Flags: map[string]string{"task": "t1"}})
	if err != nil || len(results) != 1 || results[0].Findings[0].Code != "task_dependencies" {
		t.Errorf("got %+v and %v", results, err)
	}
	_, err = analyzeFiles(t, files, analyzer.Options{Flags: map[string]string{"task": "t2"}})
	if _, isUsage := errors.AsType[analyzer.UsageError](err); !isUsage {
		t.Errorf("an unknown task gives %v", err)
	}
}

func TestThePictureOfTheGraphShowsTheCriticalPath(t *testing.T) {
	results, err := analyzeFiles(t, map[string]string{recordsName: records, "deps.json": chain}, analyzer.Options{Charts: true})
	testenv.Must(t, err)
	picture, _ := chart.As[chart.Graph](results[len(results)-1].Charts[0])
	if !picture.Nodes[0].Critical || !picture.Nodes[1].Critical || !picture.Edges[0].Critical {
		t.Errorf("got %+v", picture)
	}
}
