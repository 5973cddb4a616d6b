package tools

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestOnlyAnAnswerCountsAsAVersion(t *testing.T) {
	testenv.Program(t, "sh")
	command := func(ctx context.Context, args ...string) *exec.Cmd { return exec.CommandContext(ctx, "sh", args...) }
	for _, test := range []struct{ program, script, want string }{
		{"valgrind", "echo valgrind-3.1; echo more", "valgrind-3.1"},
		{"strace", "echo no such flag; exit 1", "unknown"},
		{"tracy-capture", "echo tracy-capture 0.12.2; exit 1", "tracy-capture 0.12.2"},
		{"tracy-csvexport", "echo Extract statistics", "unknown"},
	} {
		path := filepath.Join(t.TempDir(), test.program)
		if err := os.WriteFile(path, []byte(test.script), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := Version(t.Context(), command, path); got != test.want {
			t.Errorf("%s: got %q, want %q", test.program, got, test.want)
		}
	}
}
