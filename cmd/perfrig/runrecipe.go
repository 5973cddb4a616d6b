package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner"
)

// run carries a recipe out and prints its report. It is where run, bench and profile meet.
func (f *runFlags) run(recipe *recipes.Recipe, overrides recipes.Overrides) error {
	overrides, err := f.overrides(overrides)
	if err != nil {
		return err
	}
	if overrides.Goal, err = analyze.Goal(f.cmd.Context(), f.gate.options(f.output.options())); err != nil {
		return err
	}
	options := f.options()
	options.Overrides = overrides
	plan, err := runner.NewPlan(f.cmd.Context(), recipe, options)
	if err != nil {
		return err
	}
	return f.carryOut(plan)
}

func (f *runFlags) options() runner.Options {
	options := runner.Options{
		Out: f.out, Seed: f.seed, Hosts: *f.hosts, Root: *f.root, Stdin: os.Stdin, Precise: analyze.Precise,
		Bisect: f.bisect, Steer: analyze.Steer,
	}
	if isTerminal(os.Stderr) {
		options.Terminal = os.Stderr
	}
	return options
}

func (f *runFlags) carryOut(plan *runner.Plan) error {
	ctx := f.cmd.Context()
	if err := f.gate.Check(plan.Recipe()); err != nil {
		return err
	}
	if f.dryRun {
		var text strings.Builder
		err := plan.Describe(ctx, &text)
		_, writeErr := fmt.Print(printable(text.String()))
		return errors.Join(err, writeErr)
	}
	if f.history != "" {
		if err := analyze.BeginHistory(f.history); err != nil {
			return fmt.Errorf("--history: %w", err)
		}
	}
	live := f.live || !f.cmd.Flags().Changed("live") && !f.output.quiet && executesOnce(plan)
	progress := showRunProgress(f.output.quiet, live)
	watcher := runner.Watcher{Progress: progress.update, Message: progress.say}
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
	if ctx.Err() != nil { // what had finished is worth a report
		ctx = context.WithoutCancel(ctx)
		f.history = ""
	}
	var r *report.Report
	err := promptly(ctx, func() (err error) {
		r, err = f.explain(ctx, result.Dir)
		return err
	})
	if ctx.Err() != nil {
		say("the run is stored; for its report: perfrig analyze %s", resolved.Quote(result.Dir))
	}
	if runErr != nil || err != nil {
		return cmp.Or(runErr, err) // a full disk fails both
	}
	status := f.gate.status(r)
	if result.Failed && !errors.Is(status, exitStatus(exitUsage)) {
		return exitStatus(exitFailed)
	}
	return status
}

// executesOnce is false for a min_runs of 1, which plans one execution and may make more.
func executesOnce(plan *runner.Plan) bool {
	var recipe resolved.Recipe
	return plan.Executions() == 1 && json.Unmarshal(plan.Recipe(), &recipe) == nil &&
		!slices.ContainsFunc(recipe.Series, func(s resolved.Series) bool { return s.MayRepeat() })
}

// explain analyzes the run once, for stdout and for the reports that it keeps.
func (f *runFlags) explain(ctx context.Context, dir string) (*report.Report, error) {
	options := f.gate.options(f.output.options())
	options.Charts = true
	if options.Top > 0 {
		options.Top = max(options.Top, rowsToKeep)
	}
	options.History = f.history
	r, err := analyze.Paths(ctx, []string{dir}, options)
	if err != nil {
		return nil, err
	}
	stored := analyze.Store(r) // first, since a reader of stdout may go away
	return r, cmp.Or(f.output.write(r), stored)
}
