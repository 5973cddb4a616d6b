package buildtrace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/rundir"
)

// ninjaRun is what was added to a log during the build.
type ninjaRun struct {
	header string
	lines  []string
	dir    string // of the manifest, from which the outputs are named
}

func (c *capture) manifest() string { return cmp.Or(c.command.manifest, "build.ninja") }

func (c *capture) readNinjaRun(log string) (ninjaRun, error) {
	after, err := os.ReadFile(log)
	run := ninjaRun{dir: filepath.Dir(log)}
	run.header, run.lines = addedLines(c.logs[log], after)
	// With the builddir variable the log is below the manifest.
	for above := run.dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(inDir(above, c.manifest())); err == nil {
			run.dir = above
			break
		}
	}
	return run, err
}

func (r ninjaRun) outputs() (outputs []string) {
	for _, line := range r.lines {
		if fields := strings.Split(line, "\t"); len(fields) > 3 {
			outputs = append(outputs, fields[3])
		}
	}
	return outputs
}

// isOwn tells the build's run from another's that went on meanwhile. It is the
// build's if the command names its folder, or if it left traces. Those prove nothing
// if its manifest asks for them itself, outside the folders that the command names.
func (c *capture) isOwn(run ninjaRun, written []string) bool {
	if slices.ContainsFunc(c.command.ninjaDirs, func(dir string) bool { return resolve(dir) == run.dir }) {
		return true
	}
	holds := func(dir string) bool { return fresh.IsWithin(resolve(dir), run.dir) }
	isNamed := slices.ContainsFunc(c.command.dirs, holds) ||
		c.extraDir != "" && holds(inDir(c.execution.Dir, c.extraDir))
	if len(c.command.dirs) > 0 && !isNamed {
		manifest, _ := os.ReadFile(inDir(run.dir, c.manifest()))
		if bytes.Contains(manifest, []byte("-ftime-trace")) {
			return false
		}
	}
	// A run without objects of its own may have built a project below it.
	outputs := run.outputs()
	if !slices.ContainsFunc(outputs, buildtree.IsObject) {
		isBelow := func(path string) bool { return fresh.IsWithin(run.dir, path) && isTrace(path) }
		return (isNamed || len(c.command.dirs) == 0) && slices.ContainsFunc(written, isBelow)
	}
	return slices.ContainsFunc(outputs, func(output string) bool {
		_, isTraced := slices.BinarySearch(written, buildtree.TraceOf(inDir(run.dir, output)))
		return isTraced
	})
}

// ownNinjaRuns also takes what other runs made out of the sorted list of written files.
func (c *capture) ownNinjaRuns(written []string) (own []ninjaRun, rest []string, err error) {
	foreign := map[string]bool{}
	for _, log := range slices.DeleteFunc(slices.Clone(written), isNotNinjaLog) {
		run, readErr := c.readNinjaRun(log)
		err = errors.Join(err, readErr)
		if len(run.lines) > 0 && c.isOwn(run, written) {
			own = append(own, run)
			continue
		}
		for _, output := range run.outputs() {
			output = inDir(run.dir, output)
			foreign[output] = true
			foreign[buildtree.TraceOf(output)] = true
		}
	}
	if !slices.ContainsFunc(written, isTrace) {
		return own, written, err // any object may tell why there is no trace
	}
	return own, slices.DeleteFunc(written, func(path string) bool { return foreign[path] }), err
}

// keepNinjaRun stores a run, and the graph that goes with it.
func (c *capture) keepNinjaRun(ctx context.Context, run ninjaRun, base string, captured *rundir.Captured) error {
	folder := filepath.Join(c.execution.Folder, rundir.CapturedDir, fresh.StoredName(base, run.dir))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	log := run.header + strings.Join(run.lines, "")
	if err := os.WriteFile(filepath.Join(folder, buildtree.NinjaLog), []byte(log), 0o666); err != nil {
		return err
	}
	graph, err := c.drawGraph(ctx, run)
	if err != nil {
		captured.Notes = append(captured.Notes, rundir.Note{
			Code: "no_build_graph", Message: fmt.Sprintf("There is no critical path for %s: %v.", run.dir, err),
		})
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
func (c *capture) drawGraph(ctx context.Context, run ninjaRun) ([]byte, error) {
	const targetsPerCall = 500
	command := []string{c.ninjaOf(run.dir), "-C", run.dir, "-f", c.manifest(), "-t", "graph"}
	graph, err := c.execution.Tool(ctx, command...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	drawn := map[string]bool{}
	for line := range bytes.Lines(graph) {
		_, label, _ := bytes.Cut(line, []byte(`[label="`))
		drawn[string(bytes.TrimSuffix(label, []byte("\"]\n")))] = true
	}
	missing := slices.DeleteFunc(run.outputs(), func(output string) bool { return drawn[output] })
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
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if strings.HasPrefix(name, "CMAKE_MAKE_PROGRAM:") && value != "" {
			return value
		}
	}
	return "ninja"
}
