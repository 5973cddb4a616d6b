package buildtrace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
)

func TestTheCommandShowsWhereItBuilds(t *testing.T) {
	script := func(text string) []string { return []string{"/bin/sh", "-ec", text} }
	tests := []struct {
		command     []string
		dirs, ninja string
	}{
		{strings.Fields("make -j8 -C ../a -Cb all"), "/p/a/b", ""},
		{strings.Fields("nice gmake --directory=/b"), "/b", ""},
		{strings.Fields("tools/ninja -C ../build"), "/p/build", "/p/src/tools/ninja"},
		{strings.Fields("cmake --build ../build --target make"), "/p/build", ""},
		{strings.Fields("cmake --build --preset fast"), "/p/src", ""},
		{strings.Fields("meson compile -C ../m"), "/p/m", ""},
		{strings.Fields("clang -C ../x.c"), "", ""},
		{script(`cd "$OUT" && ninja -j$(nproc) -C 'a b'`), "/out /out/a b", "ninja"},
		{script(`make -C (`), "", ""},
	}
	for _, test := range tests {
		got := readCommand(test.command, "/p/src", []string{"OUT=/out"})
		if strings.Join(got.dirs, " ") != test.dirs || got.ninja != test.ninja {
			t.Errorf("%q: got %q and %q", test.command, got.dirs, got.ninja)
		}
	}
}

func TestTheUsersEditsAreKept(t *testing.T) {
	e := &probe.Execution{Env: []string{"A=1", "CCACHE_NODISABLE=1", "CCC_OVERRIDE_OPTIONS=#+-g", "TMPDIR=/t"}}
	turnTracingOn(e, "/t/own")
	got := e.Env
	for _, want := range []string{"A=1", "CCC_OVERRIDE_OPTIONS=#+-g " + addFlag, "CCACHE_DISABLE=1", "TMPDIR=/t/own"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q lacks %s", got, want)
		}
	}
	if slices.Contains(got, "CCACHE_NODISABLE=1") || slices.Contains(got, "TMPDIR=/t") {
		t.Errorf("%q keeps what it replaces", got)
	}
}

func TestARewrittenLogGivesOnlyItsNewLines(t *testing.T) {
	header, added := addedLines([]byte("# ninja log v7\na\nb\n"), []byte("# ninja log v7\nb\na\nc\n"))
	if header != "# ninja log v7\n" || !slices.Equal(added, []string{"c\n"}) {
		t.Errorf("got %q and %q", header, added)
	}
}

func TestOnlyNewTracesAreKept(t *testing.T) {
	const trace = `{"traceEvents":[{"pid":1}]}`
	write := func(dir, name, content string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	dir, temporary := t.TempDir(), t.TempDir()
	write(dir, "old.json", trace)
	execution := &probe.Execution{Command: []string{"make"}, Dir: dir, Folder: t.TempDir(), Env: []string{"TMPDIR=" + temporary}}
	c := &capture{}
	if err := c.Prepare(t.Context(), execution); err != nil {
		t.Fatal(err)
	}
	write(dir, "sub/new.json", trace)
	write(dir, "settings.json", "{}")
	write(dir, "CMakeFiles/3.25.1/CompilerIdC/a.json", trace)
	scratch, _ := execution.LookupEnv("TMPDIR")
	write(scratch, "k-0a1b2c/k-gfx90a.json", trace)
	write(scratch, "a-0a1b2c.json", trace)
	write(scratch, "a-ffffff.json", trace)
	var captured rundir.Captured
	if err := c.Collect(t.Context(), &captured); err != nil {
		t.Fatal(err)
	}
	c.Close()

	var kept []string
	collected := filepath.Join(execution.Folder, rundir.CollectedDir)
	_ = filepath.WalkDir(collected, func(path string, _ os.DirEntry, _ error) error {
		if text, _ := input.ReadFile(path, 100); len(text) > 0 {
			kept = append(kept, filepath.ToSlash(path[len(collected)+1:]))
		}
		return nil
	})
	if got := strings.Join(kept, " "); got != "sub/new.json.zst tmpdir/2/a.json.zst tmpdir/a.json.zst tmpdir/k-gfx90a.json.zst" {
		t.Errorf("kept %s", got)
	}
	if len(captured.Notes) != 1 || !strings.Contains(captured.Notes[0].Message, "1 older trace") || captured.Missing != nil {
		t.Errorf("captured %+v", captured)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}
