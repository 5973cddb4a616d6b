// Package causal runs the workload under coz.
//
// The profile goes to the execution's own folder: coz appends to its output,
// so a shared profile.coz would mix the experiments of different variants.
package causal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/tools"
)

const profileFile = "profile.coz"

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{
		Name: "causal",
		New:  newCapture,
	}
}

type capture struct {
	probe.Idle
	flags     []string
	execution *probe.Execution
}

func newCapture(options probe.Options) (probe.Capture, error) {
	var sources, binaries []string
	var line string
	var endToEnd bool
	err := options.Decode(map[string]any{
		"sources": &sources, "binaries": &binaries, "line": &line, "end_to_end": &endToEnd,
	})
	if err != nil {
		return nil, err
	}
	c := &capture{}
	for _, pattern := range sources {
		c.flags = append(c.flags, "--source-scope="+pattern)
	}
	for _, pattern := range binaries {
		c.flags = append(c.flags, "--binary-scope="+pattern)
	}
	if line != "" {
		if !regexp.MustCompile(`^.+:[0-9]+$`).MatchString(line) {
			return nil, fmt.Errorf(`option "line": %q is not FILE:LINE`, line)
		}
		c.flags = append(c.flags, "--fixed-line="+line)
	}
	if endToEnd {
		c.flags = append(c.flags, "--end-to-end")
	}
	return c, nil
}

func (c *capture) Check(e *probe.Execution) error {
	if len(e.Command) == 0 {
		return errors.New("coz must start the program, and cannot attach to a running one")
	}
	return e.Tool(context.Background(), "coz").Err
}

func (c *capture) Prepare(_ context.Context, e *probe.Execution) error {
	c.execution = e
	e.Command = slices.Concat([]string{"coz", "run", "--output=" + c.profile()}, c.flags, []string{"---"}, e.Command)
	return os.MkdirAll(filepath.Dir(c.profile()), 0o777)
}

func (c *capture) profile() string {
	return filepath.Join(c.execution.Folder, rundir.CapturedDir, profileFile)
}

func (c *capture) Collect(ctx context.Context, captured *rundir.Captured) error {
	captured.Tools = tools.WithVersions(ctx, c.execution.Tool, captured.Tools, "coz")
	if _, err := os.Stat(c.profile()); err != nil {
		captured.Notes = append(captured.Notes, rundir.Note{
			Code: "causal_no_profile", Warning: true,
			Message: "coz recorded no experiment: it did not write " + path.Join(rundir.CapturedDir, profileFile) + ".",
			Next: "build with -gdwarf-3 -gno-variable-location-views, since Debian's coz aborts on newer debug information; " +
				"it also needs a dynamically linked program, and the right to use perf events",
		})
	}
	return nil
}
