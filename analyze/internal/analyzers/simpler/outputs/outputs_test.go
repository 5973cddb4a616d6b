package outputs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

// treeOf writes files under a new folder. A name that ends in ! is an empty file, and one that ends in / a folder.
// The execution is what analyze makes of some folders in it.
func treeOf(t *testing.T, given []string, names ...string) (*analyzer.Execution, string) {
	root := filepath.Join(t.TempDir(), "before, after")
	execution := &analyzer.Execution{Given: lists.Map(given, func(path string) string { return filepath.Join(root, path) })}
	for _, name := range names {
		name, isEmpty := strings.CutSuffix(name, "!")
		folder, base := path.Split(name)
		testenv.Must(t, os.MkdirAll(filepath.Join(root, folder), 0o755))
		if base == "" {
			continue
		}
		file := &analyzer.File{Path: filepath.Join(root, name), Name: name, Format: simpler.ByName(name)}
		text := ""
		if !isEmpty {
			text, file.Size = name, int64(len(name))
			execution.Files = append(execution.Files, file)
		}
		testenv.Must(t, os.WriteFile(file.Path, []byte(text), 0o600))
		execution.All = append(execution.All, file)
	}
	return execution, root
}

func TestAPathTellsTheCaseAndTheRank(t *testing.T) {
	for name, want := range map[string]string{
		"outputs/TestA_x_y_20260101_000100/deps.json":                    "map[case:TestA_x_y]",
		"TestA_x_20260101_000100_9f3a/scope_stats/scope_stats.jsonl":     "map[case:TestA_x]",
		"_jit_f_20260101_000100/dfx_outputs/rank1/d2/args_dump/args.bin": "map[case:_jit_f dispatch:2 rank:1]",
		"build_output/_jit_f/dfx_outputs/rank10/deps.json":               "map[case:_jit_f rank:10]",
		"rank3/TestA_x_20260101_000100/deps.json":                        "map[case:TestA_x]",
		"TestA_x_20260101_000100/copies/deps.json":                       "map[]",
	} {
		execution, _ := treeOf(t, []string{"."}, name)
		if got := fmt.Sprint(Locate(execution, execution.All[0]).Result(analyzer.Result{}).Labels); got != want {
			t.Errorf("%s has the labels %s, want %s", name, got, want)
		}
	}
}

func TestNewestPicksByTheStampsInTheFoldersNames(t *testing.T) {
	const a1, a2, a3, b4 = "x/A_20260101_000100/", "x/A_20260101_000200/", "x/A_20260101_000300/", "x/B_20260101_000400/"
	const other = "y/A_20250101_000000/"
	for name, test := range map[string]struct {
		given, files, want []string
		empty              string
	}{
		"the newest":         {files: []string{a2 + "deps.json", a1 + "deps.json"}, want: []string{a2}},
		"the newest with it": {files: []string{a1 + "deps.json", a2 + "deps.json", a3 + "pmu.csv"}, want: []string{a2}},
		"another case":       {files: []string{a1 + "deps.json", b4 + "pmu.csv"}},
		"all its ranks":      {files: []string{a2 + "rank0/deps.json", a2 + "rank1/deps.json", a1 + "deps.json"}, want: []string{a2 + "rank0/", a2 + "rank1/"}},
		"outside the layout": {files: []string{"x/deps.json", a1 + "deps.json"}, want: []string{"x/", a1}},
		"each tree its own":  {given: []string{"x", "y"}, files: []string{a1 + "deps.json", other + "deps.json"}, want: []string{a1, other}},
		"named folders":      {given: []string{a1, a2}, files: []string{a1 + "deps.json", a2 + "deps.json", a3}, want: []string{a1, a2}},
		"an empty file":      {files: []string{a1 + "deps.json", a2 + "deps.json!"}, empty: a2 + "deps.json"},
		"an empty folder":    {files: []string{a1 + "deps.json", a2 + "args_dump/"}, empty: a2},
		"older empty ones":   {files: []string{a1, a2 + "deps.json!", a3 + "deps.json"}, want: []string{a3}},
	} {
		if test.given == nil {
			test.given = []string{"x"}
		}
		execution, root := treeOf(t, test.given, test.files...)
		files, err := Newest(execution, simpler.Deps)
		got := lists.Map(files, func(f File) string { return strings.TrimSuffix(f.Name, "deps.json") })
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		fault, failed := errors.AsType[*analyzer.FileError](err)
		if failed != (test.empty != "") || failed && fault.Path != filepath.Join(root, test.empty) {
			t.Errorf("%s: got the error %v, want one about %q", name, err, test.empty)
		}

		execution.Record = &rundir.Execution{}
		isGraph := func(file *analyzer.File) bool { return file.Format == simpler.Deps }
		if files, err := Newest(execution, simpler.Deps); err != nil || len(files) != len(lists.Filter(execution.Files, isGraph)) {
			t.Errorf("%s: a run gives %d files and %v, want all", name, len(files), err)
		}
	}
}

func TestEachTellsResultsApartAndOutlivesABadFile(t *testing.T) {
	execution, _ := treeOf(t, []string{"a", "b", "c"},
		"a/T_20260101_000100/pmu.csv", "a/T_20260101_000200/pmu.csv", "b/T_20260101_000100/pmu.csv", "c/pmu.csv")
	errBad := errors.New("bad")
	parse := func(r io.Reader) (string, error) {
		text, _ := io.ReadAll(r)
		if text[0] == 'c' {
			return "", errBad
		}
		return string(text), nil
	}
	subject := &analyzer.Subject{Executions: []*analyzer.Execution{execution}}
	results, err := Each(t.Context(), subject, simpler.PMU, parse, func(text string, _ File) []analyzer.Result {
		return []analyzer.Result{{Method: text}}
	})
	if len(results) != 2 || !errors.Is(err, errBad) {
		t.Fatalf("got %+v and %v", results, err)
	}
	for i, want := range []string{"a/T_20260101_000200/pmu.csv", "b/T_20260101_000100/pmu.csv"} {
		// Only the first tree had a choice to tell of.
		if r := results[i]; r.Method != want || r.Labels["input"] != filepath.FromSlash(want) || len(r.Findings) != 1-i {
			t.Errorf("got %+v, want %s", r, want)
		}
	}
}
