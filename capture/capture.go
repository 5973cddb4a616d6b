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
	// Tool prepares an outside program to run as the workload does.
	Tool func(ctx context.Context, args ...string) *exec.Cmd
}

// Set is the captures of one execution. The zero value is empty. After Add,
// either Check it, or go through Prepare, Attach, Halt, Collect and Close.
type Set struct {
	names    []string
	captures []probe.Capture
}

// Add checks a capture's options, which are JSON values, and adds it.
func (s *Set) Add(name string, options map[string]any) error {
	for _, kind := range kinds() {
		if kind.Name != name {
			continue
		}
		capture, err := kind.New(options)
		if err != nil {
			return fmt.Errorf("capture %s: %w", name, err)
		}
		s.names, s.captures = append(s.names, name), append(s.captures, capture)
		return nil
	}
	return fmt.Errorf("unknown capture %q%s", name, suggest.Hint(name, Names()))
}

// Check finds what would make a capture fail on this host.
func (s *Set) Check(e *Execution) error {
	return s.each(func(c probe.Capture) error { return c.Check((*probe.Execution)(e)) })
}

// Prepare lets the captures change the command and its environment.
func (s *Set) Prepare(ctx context.Context, e *Execution) error {
	return s.each(func(c probe.Capture) error { return c.Prepare(ctx, (*probe.Execution)(e)) })
}

// Attach gives the captures a process that is held before its exec, or one
// that is running. Pid 0 is the whole system.
func (s *Set) Attach(pid int, running bool) error {
	return s.each(func(c probe.Capture) error { return c.Attach(probe.Target{PID: pid, Running: running}) })
}

// Halt stops recording.
func (s *Set) Halt() {
	for _, capture := range s.captures {
		capture.Halt()
	}
}

// Collect stores the captures' files, and returns the fields that they add to
// the execution's line in executions.jsonl. Those stand even beside an error.
func (s *Set) Collect(ctx context.Context) (json.RawMessage, error) {
	var captured rundir.Captured
	err := s.each(func(c probe.Capture) error { return c.Collect(ctx, &captured) })
	fields, encodeErr := json.Marshal(captured)
	return fields, errors.Join(err, encodeErr)
}

// Close releases all that the captures hold.
func (s *Set) Close() {
	for _, capture := range s.captures {
		capture.Close()
	}
}

func (s *Set) each(step func(probe.Capture) error) error {
	var failures error
	for i, capture := range s.captures {
		// Under sudo perfrig is the invoking user, and the kernel may let only root count.
		if err := sudo.Observing(func() error { return step(capture) }); err != nil {
			failures = errors.Join(failures, fmt.Errorf("capture %s: %w", s.names[i], err))
		}
	}
	return failures
}
