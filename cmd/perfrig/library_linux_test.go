package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

// buildLibraryPage makes the page's program in a module of its own, so that it is not perfrig.
// It is also given the tree in $TREE as its host.
func buildLibraryPage(t *testing.T) string {
	root, err := filepath.Abs("../..")
	testenv.Must(t, err)
	source := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(contentOf(root, "docs/library.md"))[1]
	version := regexp.MustCompile(`(?m)^go .*\n`).FindString(contentOf(root, "go.mod"))
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"main.go": strings.Replace(source, "runner.Options{", `runner.Options{Root: os.Getenv("TREE"), `, 1),
		"go.mod":  "module example.com/user\n" + version,
		"go.work": version + "use .\nuse \"" + root + "\"\n",
	})
	build := exec.Command(testenv.Program(t, "go"), "build", "-mod=readonly", "-o", "user", ".")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return filepath.Join(dir, "user")
}

func TestTheProgramOfTheLibraryPageNeedsNoOtherSetUp(t *testing.T) {
	t.Parallel()
	program := buildLibraryPage(t)
	perfrig, err := exec.LookPath("perfrig")
	testenv.Must(t, err)
	const usesPerfrig = `command: ["{{perfrig}}", workloads, run, permute, "1"]`
	for name, c := range map[string]struct {
		recipe, path, want string
		status             int
	}{
		"a guarded knob":   {"host: {smt: off}\ncommand: [/bin/true]", "", "smt +off +off", 0},
		"a limit":          {"command: [/bin/true]\nlimits: {peak_rss: {max: 1KiB}}", "", "exceeded", 3},
		"perfrig in PATH":  {usesPerfrig, filepath.Dir(perfrig), "wall_time", 0},
		"perfrig nowhere":  {usesPerfrig, "", "perfrig.*not.*PATH|perfrig.*not found", 1},
		"an unknown thing": {"command: [/bin/true]\ncapture: [sample]", "", `did you mean "samples"`, 1},
	} {
		tree := hosttest.Tree(t, hosttest.Workstation())
		before := hosttest.Read(tree)
		cmd := exec.Command(program, "r.yaml")
		cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "TREE="+tree, "PATH="+c.path)
		writeFiles(t, cmd.Dir, map[string]string{"r.yaml": c.recipe})
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.status || !regexp.MustCompile(c.want).Match(output) || len(before.Changes(tree)) > 0 {
			t.Errorf("%s: %v, want %d and %q, with the host as it was:\n%s", name, cmd.ProcessState, c.status, c.want, output)
		}
	}
}
