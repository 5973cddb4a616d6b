package local

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/pipefail"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// execution is one process tree, from its before hook to its after hook.
type execution struct {
	run *run
	// planned is the series as the plan has it, and series as it runs. They differ for a revision.
	planned, series *resolved.Series

	record *rundir.Execution
	dir    string // where it runs
	folder string // where it is stored
	given  resolved.Given
	seat   *seat

	services []*attendant // those that have started, in order
	// serviceFailed is closed when one of them ends that should not have.
	serviceFailed <-chan struct{}

	script           *pipefail.Watch
	failedBeforeStop *pipefail.Failure
	again            bool // it was set aside, and its step is to be repeated
}

func (r *run) newExecution(step schedule.Step, dir string, copyNumber int) *execution {
	r.lastID++
	record := &rundir.Execution{
		ID: r.lastID, Key: step.Series.Key, Host: rundir.LocalHost, Round: step.Round, Copy: copyNumber,
		Warmup:  step.Warmup,
		Started: time.Now().UTC(), Folder: rundir.Folder(r.lastID, step.Series.Key), Stage: r.stage,
	}
	folder := filepath.Join(r.store.Abs, record.Folder)
	return &execution{
		run: r, planned: step.Series, series: r.sites[step.Series].series, record: record, dir: dir, folder: folder,
		given: resolved.Given{Out: filepath.Join(folder, rundir.OutDir), Perfrig: r.self},
	}
}

// perform fills in the record, up to the after hook. It returns an error only when the run cannot go on.
func (e *execution) perform(ctx context.Context) error {
	if err := os.MkdirAll(e.given.Out, 0o777); err != nil {
		return err
	}
	if err := e.choosePorts(); err != nil {
		return err
	}
	err := e.hook(ctx, "before", e.series.Before)
	if err == nil {
		err = e.measure(ctx)
	}
	if err != nil {
		return e.refuse(ctx, err)
	}
	return e.checkOutput()
}

// conclude runs the after hook, however the execution ended, since the hook cleans up.
// It reports whether the hook has turned a success into a failure.
func (e *execution) conclude(ctx context.Context) (failed bool, err error) {
	err = e.hook(context.WithoutCancel(ctx), "after", e.series.After)
	var refused *refusal
	if !errors.As(err, &refused) {
		return false, err
	}
	if !e.record.Outcome.Succeeded() {
		return false, nil
	}
	e.fail(rundir.Failed, refused.cause)
	e.record.StderrTail = refused.tail
	return true, nil
}

func (e *execution) hook(ctx context.Context, what string, command resolved.Command) error {
	if len(command) == 0 {
		return nil
	}
	return e.run.hook(ctx, hook{
		what: "the " + what + " hook", log: rundir.HookLog(e.record.ID, what), dir: e.dir,
		args: command.Expand(e.given), env: e.run.environment(e.series.Env, e.dir, e.given), timeout: e.series.Timeout,
		tidies: what == "after",
	})
}

// refuse records why the execution never started, unless err is one that ends the run.
func (e *execution) refuse(ctx context.Context, err error) error {
	var refused *refusal
	switch {
	case ctx.Err() != nil:
		e.fail(rundir.Cancelled, "interrupted")
	case errors.As(err, &refused):
		e.fail(rundir.NotStarted, refused.cause)
		e.record.StderrTail = refused.tail
	default:
		return err
	}
	return os.MkdirAll(e.folder, 0o777)
}

func (e *execution) fail(outcome rundir.Outcome, cause string) {
	e.record.Outcome, e.record.Cause = outcome, cause
}

func (e *execution) note(note rundir.Note) { e.record.Notes = append(e.record.Notes, note) }

// measure runs the workload under its captures, and gathers what it left.
func (e *execution) measure(ctx context.Context) error {
	captures, err := capturesOf(e.series)
	if err != nil {
		return err
	}
	defer captures.Close()
	env := e.run.environment(e.series.Env, e.dir, e.given)
	e.script = e.run.watchScript(e.run.command(e.series).Expand(e.given), e.record.Folder)
	planned := &capture.Execution{
		Command: slices.Concat(e.series.Wrap.Expand(e.given), e.script.Args), Env: slices.Concat(env, e.script.Env),
		Dir: e.dir, Folder: e.folder, Tool: tool(env, e.dir), Root: e.run.options.Root,
	}
	if err := captures.Prepare(ctx, planned); err != nil {
		return refuseCapture(err)
	}
	files, err := e.listFiles()
	if err != nil {
		return err
	}
	defer files.earlier.Close()
	if err := e.run.host.enter(e.planned); err != nil {
		return err
	}
	e.recordTools(ctx, planned)
	defer e.closeServiceCaptures()
	err = e.withServices(ctx, func() error {
		if e.series.Attach != nil {
			return e.attach(ctx, captures)
		}
		return e.launch(ctx, planned, captures, files.stop)
	})
	if err != nil {
		return err
	}
	if err := e.collectCaptures(context.WithoutCancel(ctx), captures); err != nil {
		return err
	}
	if err := e.collectServices(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return e.collectFiles(files)
}

func (e *execution) collectCaptures(ctx context.Context, captures *capture.Recorder) error {
	err := collect(ctx, captures, &e.record.Captured)
	dropDetachedCounts(e.record)
	return err
}

// collect adds to what is recorded already. Only a full disk is an error; any other fault is missing data.
func collect(ctx context.Context, captures *capture.Recorder, into *rundir.Captured) error {
	fields, err := captures.Collect(ctx)
	if isDiskFull(err) {
		return err
	}
	notes, unavailable := into.Notes, into.Unavailable
	into.Notes, into.Unavailable = nil, nil
	if err := json.Unmarshal(fields, into); err != nil {
		return err
	}
	into.Notes = append(notes, into.Notes...)
	into.Unavailable = append(unavailable, into.Unavailable...)
	if err != nil {
		into.Missing = append(into.Missing, err.Error())
	}
	return nil
}

// recordTools notes the versions of the wrapping tool and the companion. Each is asked once in a run.
func (e *execution) recordTools(ctx context.Context, planned *capture.Execution) {
	commands := []resolved.Command{e.series.Wrap}
	if e.series.Companion != nil {
		commands = append(commands, e.series.Companion.Command)
	}
	for _, command := range commands {
		if len(command) == 0 || command[0] == "/bin/sh" {
			continue
		}
		program := command[0].Expand(e.given)
		if e.run.versions[program] == "" {
			e.run.versions[program] = tools.Version(ctx, planned.Tool, program)
		}
		if e.record.Tools == nil {
			e.record.Tools = map[string]string{}
		}
		e.record.Tools[filepath.Base(program)] = e.run.versions[program]
	}
}

func refuseCapture(err error) error {
	if isDiskFull(err) {
		return err
	}
	return &refusal{cause: err.Error()}
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
