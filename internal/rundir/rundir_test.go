package rundir

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/resolved"
)

func create(t *testing.T, started time.Time) *Writer {
	t.Helper()
	w, err := Create("", Manifest{Started: started, Recipe: resolved.Recipe{Name: "../my test"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func TestRunsOfOneSecondGetFoldersOfTheirOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	noon := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	first, second := create(t, noon), create(t, noon.Add(time.Millisecond))
	if want := filepath.Join("perfrig-runs", "20260304T120000Z-my-test"); first.Dir != want || second.Dir != want+"-2" {
		t.Errorf("got %s and %s", first.Dir, second.Dir)
	}
	for name, want := range map[string]string{"latest": second.Dir, "latest~1": first.Dir, filepath.Base(first.Dir): first.Dir, "other": "other"} {
		if got, err := Locate(name); got != want {
			t.Errorf("%s is %q, %v; want %q", name, got, err, want)
		}
	}
	if _, err := Locate("latest~2"); err == nil {
		t.Error("latest~2 was found")
	}
	if _, err := Create(first.Dir, Manifest{}); err == nil || !strings.Contains(err.Error(), "never overwritten") {
		t.Errorf("creating a run twice gave %v", err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ManifestFile), []byte(`{"seed": "abc", "format": 99}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade perfrig") {
		t.Errorf("got %v", err)
	}
}

func TestACutLogLosesOnlyTheLastExecution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var written []*Execution
		var log []byte
		for id, name := range rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "workloads") {
			e := &Execution{ID: id, Key: resolved.Key{Workload: name}, Outcome: OK, Times: &Times{Wall: time.Duration(rapid.Int64().Draw(t, "wall"))}}
			e.Folder = Folder(id, e.Key)
			line, _ := encode(e, "")
			written, log = append(written, e), append(log, line...)
		}
		cut := rapid.IntRange(0, len(log)-1).Draw(t, "cut")
		whole := bytes.Count(log[:cut+1], []byte("\n"))
		run := &Run{Executions: []*Execution{}}
		if err := run.readExecutions(bytes.NewReader(log[:cut])); err != nil || !reflect.DeepEqual(run.Executions, written[:whole]) || len(run.Damaged) > 1 {
			t.Fatalf("read %d of %d, damaged %q, error %v", len(run.Executions), whole, run.Damaged, err)
		}
	})
}

func FuzzExecutions(f *testing.F) {
	f.Add([]byte(`{"outcome":"ok","times":{"wall":1},"folder":"executions/1"}` + "\n" + `{"outcome":"failed","folder":"../up"}`))
	f.Fuzz(func(t *testing.T, log []byte) {
		var run Run
		_ = run.readExecutions(bytes.NewReader(log))
		for _, e := range run.Executions {
			if !strings.HasPrefix(filepath.Join("/run", e.Folder)+"/", "/run/") || e.Outcome.Succeeded() && e.Times == nil {
				t.Fatalf("accepted %+v", e)
			}
		}
	})
}

func TestALineOfAnyLengthCostsOnlyItself(t *testing.T) {
	const line = `{"outcome":"ok","times":{"wall":1}}` + "\n"
	var run Run
	err := run.readExecutions(strings.NewReader(line + "\n" + strings.Repeat("\x00", maxRecord+1<<17) + "\n" + line))
	if err != nil || len(run.Executions) != 2 || len(run.Damaged) != 1 || !strings.HasPrefix(run.Damaged[0], "executions.jsonl:3: ") {
		t.Errorf("read %d, damaged %q, error %v", len(run.Executions), run.Damaged, err)
	}
}
