// Package allocations records the workload's heap with heaptrack.
//
// It preloads heaptrack's library itself. The heaptrack script would print into
// the workload's output, keep signals from it, open a window where the GUI is
// installed, and wait for ever on a statically linked program.
package allocations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/tools"
)

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{
		Name: "allocations",
		New: func(options probe.Options) (probe.Capture, error) {
			return &capture{}, options.Decode(nil)
		},
	}
}

type capture struct {
	probe.Idle
	installation
	plain  probe.Execution // without the library, for the tools
	rawDir string
}

func (c *capture) Check(e *probe.Execution) error {
	if len(e.Command) == 0 {
		return errors.New("heaptrack must start the program, and cannot attach to a running one")
	}
	_, err := locate(e)
	return err
}

func (c *capture) Prepare(_ context.Context, e *probe.Execution) (err error) {
	if c.installation, err = locate(e); err != nil {
		return err
	}
	c.plain, c.rawDir = *e, filepath.Join(e.Folder, rundir.CapturedDir, "heaptrack-raw")
	preload := c.library
	if own, _ := e.LookupEnv("LD_PRELOAD"); own != "" {
		preload += ":" + own
	}
	// heaptrack puts the pid in place of $$.
	e.SetEnv("DUMP_HEAPTRACK_OUTPUT", filepath.Join(c.rawDir, "$$"))
	if len(e.Command) >= 3 && e.Command[0] == "/bin/sh" && e.Command[1] == "-c" {
		// The library follows only the first process that loads it, which must not be the shell.
		e.SetEnv("PERFRIG_PRELOAD", preload)
		e.Command = slices.Clone(e.Command)
		e.Command[2] = `export LD_PRELOAD="$PERFRIG_PRELOAD"; ` + e.Command[2]
	} else {
		e.SetEnv("LD_PRELOAD", preload)
	}
	return os.MkdirAll(c.rawDir, 0o777)
}

func (c *capture) Collect(ctx context.Context, captured *rundir.Captured) error {
	captured.Tools = tools.WithVersions(ctx, c.plain.Tool, captured.Tools, "heaptrack")
	raws, err := os.ReadDir(c.rawDir)
	if err != nil {
		return err
	}
	if len(raws) == 0 {
		captured.Notes = append(captured.Notes, rundir.Note{
			Code: "allocations_no_recording", Warning: true,
			Message: "heaptrack recorded nothing: there is no " +
				path.Join(rundir.CapturedDir, "heaptrack.*.zst") + ".",
			Next: "it sees only dynamically linked programs that call malloc; " +
				"for Go, take a heap profile with pprof",
		})
	}
	slices.SortStableFunc(raws, func(a, b os.DirEntry) int { return cmp.Compare(len(a.Name()), len(b.Name())) }) // by pid
	seen := map[string]int{}
	for _, entry := range raws {
		raw := filepath.Join(c.rawDir, entry.Name())
		program := programOf(input.Head(raw, 16<<10))
		if seen[program]++; seen[program] > 1 {
			program = fmt.Sprintf("%s.%d", program, seen[program])
		}
		name := path.Join(rundir.CapturedDir, "heaptrack."+program+".zst")
		err := c.interpret(ctx, raw, filepath.Join(c.plain.Folder, name))
		if errors.As(err, new(*os.PathError)) {
			return err
		}
		if err != nil {
			captured.Notes = append(captured.Notes, rundir.Note{
				Code: "allocations_not_interpreted", Warning: true,
				Message: fmt.Sprintf("There is no %s: %v.", name, err),
			})
		}
	}
	return nil
}

// programOf names a recording by its program, which unlike the pid is the same in every execution.
func programOf(head []byte) string {
	command := regexp.MustCompile(`(?m)^X (?:\S*/)?([\w.+-]{1,100})`).FindSubmatch(head)
	if command == nil {
		return "program"
	}
	return string(command[1])
}

// interpret turns addresses into names, while the program's files are at hand.
func (c *capture) interpret(ctx context.Context, raw, to string) (err error) {
	in, err := os.Open(raw)
	if err != nil {
		return err
	}
	defer in.Close()
	if info, err := in.Stat(); err == nil && info.Size() == 0 {
		return errors.New("the program ended before heaptrack wrote anything, as after a signal or an exec; " +
			"if it is a script, give this pass the program itself")
	}
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, out.Close()); err != nil {
			_ = os.Remove(to)
		}
	}()
	packed, err := zstd.NewWriter(out, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	var said tools.Complaints
	cmd := c.plain.Tool(ctx, c.interpreter)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, packed, &said
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("heaptrack_interpret failed (%w): %s", err, &said)
	}
	return errors.Join(err, packed.Close())
}

func (c *capture) Close() {
	if c.rawDir != "" {
		_ = os.RemoveAll(c.rawDir)
	}
}
