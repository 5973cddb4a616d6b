// Package tracy runs the user's tracy-capture beside the workload, and exports
// its zones.
//
// Each execution gets a loopback port of its own, so the capture cannot connect
// to some other instrumented program on the host.
package tracy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/tools"
)

const (
	captureProgram = "tracy-capture"
	exportProgram  = "tracy-csvexport"
)

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{
		Name: "tracy",
		New: func(options probe.Options) (probe.Capture, error) {
			c := &capture{}
			if err := options.Decode(map[string]any{"port": &c.port}); err != nil {
				return nil, err
			}
			if _, given := options["port"]; given && (c.port < 1 || c.port > 65535) {
				return nil, fmt.Errorf(`option "port": %d is not from 1 to 65535`, c.port)
			}
			return c, nil
		},
	}
}

type capture struct {
	port      int
	execution *probe.Execution
	recorder  *recorder
}

func (c *capture) Check(e *probe.Execution) error {
	if len(e.Command) == 0 && c.port == 0 {
		return errors.New("to attach, name the port on which the program listens, as in {tracy: {port: 8086}}")
	}
	return errors.Join(e.Tool(context.Background(), captureProgram).Err,
		e.Tool(context.Background(), exportProgram).Err)
}

func (c *capture) Prepare(_ context.Context, e *probe.Execution) (err error) {
	c.execution = e
	if len(e.Command) > 0 {
		if c.port, err = freePort(c.port); err != nil {
			return err
		}
	}
	e.SetEnv("TRACY_PORT", strconv.Itoa(c.port))
	e.SetEnv("TRACY_ONLY_LOCALHOST", "1")
	// Without it a short program is gone before the capture has connected.
	if _, isSet := e.LookupEnv("TRACY_NO_EXIT"); !isSet {
		e.SetEnv("TRACY_NO_EXIT", "1")
	}
	return os.MkdirAll(filepath.Join(e.Folder, rundir.CapturedDir), 0o777)
}

func (c *capture) Attach(target probe.Target) (err error) {
	var workload *os.Process
	if !target.Running && target.PID != 0 {
		if workload, err = os.FindProcess(target.PID); err != nil {
			return err
		}
	}
	c.recorder = startRecorder(c.execution, c.port, workload)
	return nil
}

// Halt leaves a workload that perfrig started alone: one that is being stopped still sends its last zones.
func (c *capture) Halt() {
	if c.recorder != nil && c.recorder.workload == nil {
		c.recorder.halt()
	}
}

func (c *capture) Collect(ctx context.Context, captured *rundir.Captured) error {
	if c.recorder == nil {
		return nil
	}
	c.recorder.halt()
	<-c.recorder.over
	captured.Tools = tools.WithVersions(ctx, c.execution.Tool, captured.Tools, captureProgram, exportProgram)
	warn := func(code, message, next string) {
		captured.Notes = append(captured.Notes, rundir.Note{
			Code: code, Warning: true, Message: strings.TrimSuffix(message, ".") + ".", Next: next,
		})
	}
	for i, s := range c.recorder.sessions {
		said := c.said(s.stem + logSuffix)
		info, err := os.Stat(filepath.Join(c.execution.Folder, s.stem+traceSuffix))
		switch {
		case s.err != nil && !s.interrupted:
			message := fmt.Sprintf("%s failed (%v), so there is no %s: %s",
				captureProgram, s.err, s.stem+traceSuffix, said)
			if s.endedWorkload {
				message += "; perfrig ended the workload, which would have waited for it for ever"
			}
			warn("tracy_capture_failed", message,
				"build "+captureProgram+" from the version of Tracy that the program uses")
		case err != nil && i > 0: // the listener was the last program, on its way out
		case err != nil || info.Size() == 0:
			warn("tracy_no_trace",
				fmt.Sprintf("No Tracy client answered %s, so there is no %s", captureProgram, s.stem+traceSuffix),
				"compile the program and TracyClient.cpp with -DTRACY_ENABLE")
		default:
			if _, failure, found := strings.Cut(said, "Instrumentation failure"); found {
				warn("tracy_instrumentation", s.stem+traceSuffix+" ends early, at an instrumentation failure"+failure,
					"")
			}
			if err := c.export(ctx, s.stem); errors.As(err, new(*os.PathError)) {
				return err
			} else if err != nil {
				warn("tracy_export_failed",
					fmt.Sprintf("%s could not read %s: %v", exportProgram, s.stem+traceSuffix, err), "")
			}
		}
	}
	return nil
}

// said is the start of a log, on one line.
func (c *capture) said(log string) string {
	return strings.Join(strings.Fields(string(input.Plain(input.Head(filepath.Join(c.execution.Folder, log), 1024)))),
		" ")
}

// export writes a row for each zone, since totals alone cannot be nested.
func (c *capture) export(ctx context.Context, stem string) error {
	base := filepath.Join(c.execution.Folder, stem)
	out, err := os.Create(base + ".csv")
	if err != nil {
		return err
	}
	var said tools.Complaints
	cmd := c.execution.Tool(ctx, exportProgram, "-u", base+traceSuffix)
	cmd.Stdout, cmd.Stderr = out, &said
	if err := errors.Join(cmd.Run(), out.Close()); err != nil {
		_ = os.Remove(out.Name()) // a part would pass for the whole
		return fmt.Errorf("%w: %s", err, &said)
	}
	return nil
}

func (c *capture) Close() {
	if c.recorder != nil {
		c.recorder.kill()
	}
}

// stemOf names the files of the nth program that connected, from the execution's folder.
func stemOf(n int) string {
	if n == 1 {
		return path.Join(rundir.CapturedDir, "tracy")
	}
	return path.Join(rundir.CapturedDir, "tracy-"+strconv.Itoa(n))
}
