package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perfrig/perfrig/internal/testenv"
)

const analyzerPage = "docs/add-an-analyzer.md"

// The page's files and changes are laid over the checkout, which stays as it is.
func TestDocsWorkedAnalyzer(t *testing.T) {
	t.Parallel()
	page, bin := pagesByPath(t)[analyzerPage], t.TempDir()
	build := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayOf(t, page), "-o", bin, ".")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	r := newReader(t, page, filepath.Join(bin, "perfrig"))
	shown, printed := r.follow(page)
	if len(shown) == 0 || !slices.Equal(shown, printed) {
		t.Errorf("the page shows:\n%s\nand perfrig prints:\n%s", strings.Join(shown, ""), strings.Join(printed, ""))
	}
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join(r.dir, "cmd/perfrig/testdata/script"),
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"metric": metric},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin)
			return nil
		},
	})
}

// overlayOf writes the page's Go files, and returns the file that go build -overlay takes.
func overlayOf(t *testing.T, page docPage) string {
	dir, files, replace := t.TempDir(), map[string]string{}, map[string]string{}
	for _, e := range page.examples {
		switch e.language {
		case "go":
			files[e.file] = e.text
		case "diff":
			if files[e.file] == "" {
				text, err := os.ReadFile(filepath.Join(repository, e.file))
				if err != nil {
					t.Fatal(err)
				}
				files[e.file] = string(text)
			}
			files[e.file] = withAddedLines(t, files[e.file], e.text)
		}
	}
	for name := range files {
		path, err := filepath.Abs(filepath.Join(repository, name))
		if err != nil {
			t.Fatal(err)
		}
		replace[path] = filepath.Join(dir, name)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	files["overlay.json"] = string(overlay)
	writeFiles(t, dir, files)
	return filepath.Join(dir, "overlay.json")
}

func withAddedLines(t *testing.T, text, diff string) string {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] == ' ' {
			before += line[1:]
		}
		after += line[1:]
	}
	if strings.Count(text, before) != 1 {
		t.Fatalf("this change has no single place in its file:\n%s", diff)
	}
	return strings.Replace(text, before, after, 1)
}
