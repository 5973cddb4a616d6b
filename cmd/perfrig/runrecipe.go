package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner"
)

// run carries a recipe out and prints its report. It is where run, bench and profile meet.
func (f *runFlags) run(recipe *recipes.Recipe, overrides recipes.Overrides) error {
	away, err := elsewhere(f.hosts)
	if err != nil {
		return err
	}
	if !away && len(f.send) > 0 {
		return errors.New("--send needs --on ssh:HOST or --on slurm:PARTITION")
	}
	resolved, err := f.resolve(recipe, overrides, away)
	if err != nil {
		return err
	}
	options := runner.Options{Out: f.out, Seed: f.seed, Stdin: os.Stdin, Host: hostOptions(f.cmd)}
	if away {
		spread, err := runner.NewSpread(resolved, *f.hosts, options)
		if err != nil {
			return err
		}
		return f.runSpread(spread)
	}
	if isTerminal(os.Stderr) {
		options.Terminal = os.Stderr
	}
	plan, err := runner.NewPlan(resolved, options)
	if err != nil {
		return err
	}
	if f.dryRun {
		return plan.Describe(os.Stdout)
	}
	return f.carryOut(plan)
}

// runnable is a plan for this machine, or a spread over others.
type runnable interface {
	Executions() int
	Run(context.Context, runner.Watcher) (runner.Result, error)
}

func (f *runFlags) carryOut(plan runnable) error {
	ctx := f.cmd.Context()
	live := f.live || !f.cmd.Flags().Changed("live") && !f.output.quiet && plan.Executions() == 1
	progress := showRunProgress(f.output.quiet, live)
	watcher := runner.Watcher{Progress: progress.update, Message: progress.say, Precise: analyze.Precise}
	if live {
		watcher.Live = os.Stderr
	}
	// A reader of stderr that goes away, such as head, must not cut the run short.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	result, runErr := plan.Run(ctx, watcher)
	progress.close()
	signal.Stop(brokenPipes)
	if result.Dir == "" {
		return runErr
	}
	// What had finished is worth a report after Ctrl-C too.
	r, err := f.explain(context.WithoutCancel(ctx), result.Dir)
	if runErr != nil || err != nil {
		return cmp.Or(runErr, err) // a full disk fails both
	}
	status := f.gate.status(r)
	if result.Failed && !errors.Is(status, exitStatus(exitUsage)) {
		return exitStatus(exitFailed)
	}
	return status
}

func (f *runFlags) resolve(recipe *recipes.Recipe, overrides recipes.Overrides, away bool) (*recipes.Resolved, error) {
	overrides, err := f.overrides(overrides)
	if err != nil {
		return nil, err
	}
	resolve := recipe.Resolve
	if away {
		resolve = recipe.Outline
	}
	resolved, err := resolve(f.cmd.Context(), overrides)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(resolved)
	if err != nil {
		return nil, err
	}
	return resolved, f.gate.Check(encoded)
}

// explain analyzes the run once, for stdout and for the reports that it keeps.
func (f *runFlags) explain(ctx context.Context, dir string) (*report.Report, error) {
	options := f.gate.options(f.output.options())
	if options.Charts = true; options.Top > 0 {
		options.Top = max(options.Top, rowsToKeep)
	}
	r, err := analyze.Paths(ctx, []string{dir}, options)
	if err != nil {
		return nil, err
	}
	stored := analyze.Store(r) // first, since a reader of stdout may go away
	return r, cmp.Or(f.output.write(r), stored)
}
