package buildtrace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/rundir"
)

// keepNinjaRun stores what this build added to a log, and the graph that goes with it.
func (c *capture) keepNinjaRun(ctx context.Context, log, base string, captured *rundir.Captured) error {
	after, err := os.ReadFile(log)
	if err != nil {
		return err
	}
	header, lines := addedLines(c.logs[log], after)
	if len(lines) == 0 {
		return nil
	}
	// With the builddir variable the log is below the manifest, from whose folder
	// the outputs are named.
	manifest, dir := cmp.Or(c.command.manifest, "build.ninja"), filepath.Dir(log)
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(inDir(above, manifest)); err == nil {
			dir = above
			break
		}
	}
	folder := filepath.Join(c.execution.Folder, rundir.CapturedDir, fresh.StoredName(base, dir))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, buildtree.NinjaLog), []byte(header+strings.Join(lines, "")), 0o666); err != nil {
		return err
	}
	graph, err := c.drawGraph(ctx, dir, manifest, lines)
	if err != nil {
		captured.Notes = append(captured.Notes, rundir.Note{Code: "no_build_graph", Message: fmt.Sprintf("There is no critical path for %s: %v.", dir, err)})
		return nil
	}
	return os.WriteFile(filepath.Join(folder, buildtree.NinjaGraph), graph, 0o666)
}

// addedLines compares by line, since ninja may rewrite a log in another order
// before it appends to it.
func addedLines(before, after []byte) (header string, added []string) {
	known := map[string]bool{}
	for line := range strings.Lines(string(before)) {
		known[line] = true
	}
	for line := range strings.Lines(string(after)) {
		if strings.HasPrefix(line, "#") {
			header = cmp.Or(header, line)
		} else if !known[line] {
			added = append(added, line)
		}
	}
	return header, added
}

// drawGraph asks for the default targets, and then for any output they lack.
func (c *capture) drawGraph(ctx context.Context, dir, manifest string, lines []string) ([]byte, error) {
	const targetsPerCall = 500
	command := []string{c.ninjaOf(dir), "-C", dir, "-f", manifest, "-t", "graph"}
	graph, err := c.execution.Tool(ctx, command...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	drawn := map[string]bool{}
	for line := range bytes.Lines(graph) {
		_, label, _ := bytes.Cut(line, []byte(`[label="`))
		drawn[string(bytes.TrimSuffix(label, []byte("\"]\n")))] = true
	}
	var missing []string
	for _, line := range lines {
		if fields := strings.Split(line, "\t"); len(fields) > 3 && !drawn[fields[3]] {
			missing = append(missing, fields[3])
		}
	}
	for targets := range slices.Chunk(missing, targetsPerCall) {
		// The analyzer says so if steps are still missing.
		more, _ := c.execution.Tool(ctx, slices.Concat(command, targets)...).Output()
		graph = append(graph, more...)
	}
	return graph, nil
}

// ninjaOf finds the ninja that built a tree. Another version may not read its manifest.
func (c *capture) ninjaOf(dir string) string {
	if c.command.ninja != "" {
		return c.command.ninja
	}
	cache, _ := os.ReadFile(filepath.Join(dir, "CMakeCache.txt"))
	for line := range strings.Lines(string(cache)) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), "="); strings.HasPrefix(name, "CMAKE_MAKE_PROGRAM:") && value != "" {
			return value
		}
	}
	return "ninja"
}
