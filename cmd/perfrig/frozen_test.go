package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/rundir"
)

// A field that was renamed or dropped would read as absent, and no figure need show it.
func TestAFrozenRunIsReadWhole(t *testing.T) {
	const dir = "testdata/frozen/run-format-1"
	run, err := rundir.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	stored := map[string]any{contentOf(dir, rundir.ManifestFile): run.Manifest}
	for i, line := range strings.Split(strings.TrimSpace(contentOf(dir, rundir.ExecutionsFile)), "\n") {
		stored[line] = run.Executions[i]
	}
	for text, read := range stored {
		again, _ := json.Marshal(read)
		kept := leaves(t, string(again))
		for path, value := range leaves(t, text) {
			if kept[path] != value {
				t.Errorf("%s was stored as %v, and is read as %v", path, value, kept[path])
			}
		}
	}
}

// leaves gives every plain value of a JSON text by its path.
func leaves(t *testing.T, text string) map[string]any {
	var root any
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	found := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				walk(path+"."+name, member)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			found[path] = value
		}
	}
	walk("", root)
	return found
}

func contentOf(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return string(content)
}
