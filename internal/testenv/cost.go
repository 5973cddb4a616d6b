package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Cost is what a command took: the least seconds of its executions, and the highest peak.
type Cost struct {
	Wall, CPU, PeakMiB float64
	Stdout             []byte // of the last execution
}

// Measure executes a command so many times.
func Measure(t testing.TB, times int, command ...string) (c Cost) {
	t.Helper()
	for range times {
		c.Add(t, command...)
	}
	return c
}

// Add executes the command once more. It leaves the peak to GNU time, since a
// child of the test would inherit the test's own.
func (c *Cost) Add(t testing.TB, command ...string) {
	t.Helper()
	figure := filepath.Join(t.TempDir(), "peak")
	cmd := exec.Command(Program(t, "time"), append([]string{"-o", figure, "-f", "%M"}, command...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	stdout, err := cmd.Output()
	wall := time.Since(start).Seconds()
	text, _ := os.ReadFile(figure)
	var kibibytes float64
	if _, scanErr := fmt.Sscan(string(text), &kibibytes); err != nil || scanErr != nil {
		t.Fatalf("%q: %v, %v\n%.2000s", command, err, scanErr, &stderr)
	}
	cpu := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if c.Wall > 0 {
		wall, cpu = min(wall, c.Wall), min(cpu, c.CPU)
	}
	*c = Cost{Wall: wall, CPU: cpu, PeakMiB: max(c.PeakMiB, kibibytes/1024), Stdout: stdout}
}

// Perfrig builds the static binary, and returns its path.
func Perfrig(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "perfrig")
	build := exec.Command(Program(t, "go"), "build", "-o", path, "github.com/perfrig/perfrig/cmd/perfrig")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}
