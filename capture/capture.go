// Package capture records what happens around an execution, and on what host.
//
// A capture attaches while the new process is held before its exec, and
// collects after it has exited, so none of its own work is timed.
package capture

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/sudo"
	"github.com/perfrig/perfrig/internal/suggest"
)

// Names lists the captures that a recipe can ask for.
func Names() []string {
	var names []string
	for _, kind := range kinds() {
		names = append(names, kind.Name)
	}
	return names
}

// Execution is what captures may see and change of the process to come.
type Execution struct {
	Command []string // empty when attaching
	Env     []string // complete, as NAME=VALUE
	Dir     string   // the workload's working directory
	Folder  string   // the execution's absolute folder in the run
	// Tool prepares an outside program to run as the workload does. Without it,
	// one runs in Dir, with Env as it was before Prepare.
	Tool func(ctx context.Context, args ...string) *exec.Cmd
	// Root holds the sys/ in which devices are read. It is / by default.
	Root string
}

func (e *Execution) forProbes() *probe.Execution {
	if env, dir := slices.Clone(e.Env), e.Dir; e.Tool == nil {
		e.Tool = func(ctx context.Context, args ...string) *exec.Cmd {
			cmd := exec.CommandContext(ctx, args[0], args[1:]...)
			cmd.Env, cmd.Dir = env, dir
			return cmd
		}
	}
	return (*probe.Execution)(e)
}

// Capture is one that a recipe asks for.
type Capture struct {
	Name    string
	Options map[string]any // JSON values
}

// Target is the process that captures attach to.
type Target struct {
	PID int // 0 is the whole system
	// Running is false for a process that is held before its exec.
	Running bool
}

// Recorder is the captures of one execution. Either Check it, or go through
// Prepare, Attach, Halt and Collect. Close it in both cases.
type Recorder struct {
	names    []string
	captures []probe.Capture
}

// NewRecorder checks the captures' names and options, without looking at the host.
func NewRecorder(captures []Capture) (*Recorder, error) {
	r, all := &Recorder{}, kinds()
	for _, wanted := range captures {
		at := slices.IndexFunc(all, func(kind probe.Kind) bool { return kind.Name == wanted.Name })
		if at < 0 {
			return nil, fmt.Errorf("unknown capture %q%s", wanted.Name, suggest.Hint(wanted.Name, Names()))
		}
		capture, err := all[at].New(wanted.Options)
		if err != nil {
			return nil, fmt.Errorf("capture %s: %w", wanted.Name, err)
		}
		place := len(r.captures)
		if all[at].Early {
			place = 0
		}
		r.names = slices.Insert(r.names, place, wanted.Name)
		r.captures = slices.Insert(r.captures, place, capture)
	}
	return r, nil
}

// Check finds what would make a capture fail on this host.
func (r *Recorder) Check(e *Execution) error {
	return r.each(func(c probe.Capture) error { return c.Check(e.forProbes()) })
}

// Prepare lets the captures change the command and its environment.
func (r *Recorder) Prepare(ctx context.Context, e *Execution) error {
	return r.each(func(c probe.Capture) error { return c.Prepare(ctx, e.forProbes()) })
}

// Attach starts recording, for a held process at its exec.
func (r *Recorder) Attach(target Target) error {
	return r.each(func(c probe.Capture) error {
		return c.Attach(probe.Target{PID: target.PID, Running: target.Running})
	})
}

// Halt stops recording.
func (r *Recorder) Halt() {
	for _, capture := range r.captures {
		capture.Halt()
	}
}

// Collect stores the captures' files, and returns the fields that they add to
// the execution's line in executions.jsonl. Those stand even beside an error.
func (r *Recorder) Collect(ctx context.Context) (json.RawMessage, error) {
	var captured rundir.Captured
	err := r.each(func(c probe.Capture) error { return c.Collect(ctx, &captured) })
	fields, encodeErr := json.Marshal(captured)
	return fields, errors.Join(err, encodeErr)
}

// Close releases all that the captures hold.
func (r *Recorder) Close() {
	for _, capture := range r.captures {
		capture.Close()
	}
}

func (r *Recorder) each(step func(probe.Capture) error) error {
	var failures error
	for i, capture := range r.captures {
		// Under sudo perfrig is the invoking user, and the kernel may let only root count.
		if err := sudo.Observing(func() error { return step(capture) }); err != nil {
			failures = errors.Join(failures, fmt.Errorf("capture %s: %w", r.names[i], err))
		}
	}
	return failures
}
