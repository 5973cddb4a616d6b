package fresh

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/testenv"
)

func write(t *testing.T, dir, content string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWrittenIsWhatChangedOutsideRuns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd [name]")
	write(t, dir, "old", "stale.json", "again.json", "logs/stale.txt")
	listing, err := List(dir, "**/*.json", Escape(dir)+"/logs")
	if err != nil {
		t.Fatal(err)
	}
	write(t, dir, "new", "again.json", "deep/er/new.json", "new.txt", "logs/a/new.txt",
		"perfrig-runs/x/a.json", ".git/a.json", "kept/run.json", "kept/executions.jsonl", "kept/executions/a.json")
	got, err := listing.Written()
	want := []string{filepath.Join(dir, "again.json"), filepath.Join(dir, "deep/er/new.json"), filepath.Join(dir, "logs/a/new.txt")}
	if !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestStoreKeepsPathsAndCompressesLargeFiles(t *testing.T) {
	dir, elsewhere, folder := t.TempDir(), t.TempDir(), t.TempDir()
	large := strings.Repeat("data ", 100)
	write(t, dir, "small", "a/small.txt")
	write(t, elsewhere, large, "large.txt")
	if err := Store(folder, dir, []string{filepath.Join(dir, "a/small.txt"), filepath.Join(elsewhere, "large.txt")}, 100); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a/small.txt": "small", filepath.Join("_root", elsewhere, "large.txt.zst"): large} {
		if got, err := input.ReadFile(filepath.Join(folder, "collected", name), 1000); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestAFileAndItsCompressedNamesakeAreBothKept(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	files := map[string]string{"data": "plain", "data.zst": "\x28\xb5\x2f\xfd the workload's own"}
	var paths []string
	for name, content := range files {
		paths = append(paths, filepath.Join(dir, name))
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	testenv.Must(t, Store(folder, dir, paths, 0))
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(folder, "collected", name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}
