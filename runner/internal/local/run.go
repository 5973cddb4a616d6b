package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/version"
	"github.com/perfrig/perfrig/runner/internal/builds"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
	"github.com/perfrig/perfrig/runner/internal/schedule"
	"github.com/perfrig/perfrig/runner/internal/stdin"
)

// Result is runner.Result.
type Result struct {
	Dir    string
	Failed bool
}

// run is a plan that is being carried out.
type run struct {
	*Plan
	watcher Watcher
	host    *host
	store   *rundir.Writer
	pace    *pace
	input   *stdin.Source

	seats []*seat // one for each copy that has run at once
	// Hooks have a launcher of their own, so that a server which one of them
	// starts lives on, and is not counted as part of the workload.
	hooks launch.Launcher

	kept []*service // those that serve all executions of their series, in the order of their start

	builds     *builds.Set
	sites      map[*resolved.Series]*site
	cleanups   cleanups
	hookCounts map[string]int // of builds and cleanups
	trees      map[revision]workTree
	abandoned  map[*resolved.Series]bool
	clean      cleanPasses
	failures   map[*resolved.Series]int // in a row
	versions   map[string]string        // of tools, by name
	expected   expectedOutputs
	stage      string // of a bisection
	lastID     int
	failed     bool
}

// Run carries the plan out, as runner.Plan.Run describes.
func (p *Plan) Run(ctx context.Context, watcher Watcher) (Result, error) {
	if p.wentToItsEnd() {
		return Result{Dir: p.resumed.Dir, Failed: p.resumed.Status != rundir.Complete}, nil
	}
	r := &run{
		Plan: p, watcher: watcher, pace: newPace(p.phases), sites: map[*resolved.Series]*site{},
		versions: map[string]string{}, hookCounts: map[string]int{}, expected: expectedOutputs{},
		trees: map[revision]workTree{}, abandoned: map[*resolved.Series]bool{}, failures: map[*resolved.Series]int{},
		clean: cleanPasses{}, seats: []*seat{{}},
	}
	if p.recipe.Series[0].Attach == nil {
		r.seats[0].workload.Warm()
		defer r.seats[0].workload.Close()
	}
	checkout := make(chan *rundir.Git, 1)
	go func() { checkout <- git().State(ctx, p.recipe.Series[0].Dir) }()
	var err error
	if r.input, err = p.openInput(ctx, watcher); err != nil {
		return Result{}, err
	}
	defer r.input.Close()
	if p.resumed != nil {
		err = r.reopen(checkout)
	} else {
		err = r.create(checkout)
	}
	if err != nil {
		return Result{}, err
	}
	r.builds = r.newBuilds()
	err = r.allPhases(ctx)
	r.store.Stdin = r.input.Name()
	err = r.finish(ctx, errors.Join(err, r.cleanUp(ctx, func(cleanup) bool { return true })))
	return Result{Dir: r.store.Dir, Failed: r.failed}, err
}

// create sets the host up, and starts the run directory.
func (r *run) create(checkout <-chan *rundir.Git) (err error) {
	if r.host, err = r.openHost(r.watcher); err != nil {
		return err
	}
	manifest := rundir.Manifest{
		Perfrig: version.String(), Started: time.Now().UTC(), Seed: r.options.Seed, Planned: r.Executions(),
		Git: <-checkout, Stdin: r.input.Name(), Recipe: r.recipe, Hosts: []rundir.Host{r.host.record},
	}
	if r.options.Root != "" && r.options.Root != "/" {
		manifest.Root, _ = filepath.Abs(r.options.Root) // the host was read through it a moment ago
	}
	if r.store, err = rundir.Create(r.options.Out, manifest); err != nil {
		return errors.Join(err, r.host.close())
	}
	return nil
}

func (r *run) allPhases(ctx context.Context) error {
	if err := r.courier.begin(r); err != nil {
		return err
	}
	if r.recipe.Goal.Bisect != nil {
		return r.bisect(ctx)
	}
	// Each build must know of those with which it could be confused, so all sites come first.
	for i := range r.recipe.Series {
		if err := r.findSite(ctx, &r.recipe.Series[i]); err != nil {
			return err
		}
	}
	for _, phase := range r.phases {
		err := errors.Join(r.onePhase(ctx, phase), r.stopKept(ctx, nil))
		if err = errors.Join(err, r.putBuildsBack(ctx, phase)); err != nil || ctx.Err() != nil {
			return err
		}
		if len(phase.Completes) == 0 {
			continue
		}
		if err = r.cleanUp(ctx, completedBy(phase)); err == nil {
			err = r.courier.completed(ctx, r, phase.Completes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) onePhase(ctx context.Context, phase *schedule.Phase) error {
	if !r.dropHopeless(phase) {
		return nil
	}
	if err := r.buildAhead(ctx, phase); err != nil {
		return err
	}
	extra := newExtraRounds(r, phase)
	for step := range phase.Steps(r.options.Seed, func(rounds int) bool { return extra.wanted(ctx, rounds) }) {
		if ctx.Err() != nil {
			break
		}
		if r.abandoned[step.Series] {
			continue
		}
		if step.Series.Order == resolved.Fixed {
			if err := r.stopKept(ctx, step.Series); err != nil {
				return err
			}
		}
		if err := r.oneStep(ctx, step); err != nil {
			return err
		}
	}
	return extra.err
}

// oneStep returns an error only when the run cannot go on.
func (r *run) oneStep(ctx context.Context, step schedule.Step) error {
	started := time.Now()
	var records []*rundir.Execution
	dir, err := r.ready(ctx, step.Series)
	if err != nil {
		records, err = r.refuseStep(ctx, step, dir, err)
	} else {
		r.report(stepLabel(step))
		records, err = r.execute(ctx, step, dir)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", stepLabel(step), err)
	}
	r.pace.finished(step.Series, time.Since(started))
	for _, record := range records {
		r.account(step, record)
	}
	return nil
}

// refuseStep stores why the series could not be made ready, and gives it up.
func (r *run) refuseStep(ctx context.Context, step schedule.Step, dir string, cause error) ([]*rundir.Execution, error) {
	r.abandon(step.Series)
	e := r.newExecution(step, dir, 0)
	if err := e.refuse(ctx, cause); err != nil {
		return nil, err
	}
	return []*rundir.Execution{e.record}, errors.Join(r.store.Append(e.record), r.courier.stored(true))
}

// execute stores a step's executions ahead of their after hooks, so that a hook that hangs or a kill loses none.
func (r *run) execute(ctx context.Context, step schedule.Step, dir string) ([]*rundir.Execution, error) {
	executions, err := r.together(ctx, step, dir)
	held := slices.IndexFunc(executions, func(e *execution) bool { return e.again })
	var records []*rundir.Execution
	for _, e := range executions {
		if held >= 0 { // copies count only together
			e.fail(rundir.Cancelled, executions[held].record.Cause)
		}
		records = append(records, e.record)
	}
	if err == nil {
		err = errors.Join(r.keepInputName(), r.store.Append(records...))
	}
	if err == nil && len(step.Series.After) > 0 {
		err = r.courier.stored(false)
	}
	for _, e := range executions {
		failed, hookErr := e.conclude(ctx)
		err = errors.Join(err, hookErr)
		if failed && err == nil {
			err = r.store.Amend(records...)
		}
		err = errors.Join(err, r.store.HideInFolder(e.record.Folder))
	}
	if err == nil {
		err = r.courier.stored(true)
	}
	if held >= 0 && err == nil && ctx.Err() == nil {
		r.watcher.Say(stepLabel(step) + ": " + executions[held].record.Cause)
		return r.execute(ctx, step, dir)
	}
	return records, err
}

// account tells the user of a failure. One that repeats is only counted.
func (r *run) account(step schedule.Step, record *rundir.Execution) {
	r.clean.add(record)
	if record.Outcome.Succeeded() || record.Outcome == rundir.Cancelled {
		r.failures[step.Series] = 0
		return
	}
	r.failed = true
	if r.failures[step.Series]++; r.failures[step.Series] == 1 {
		r.watcher.Say(stepLabel(step) + ": " + record.Cause)
	}
	const hopeless = 3
	if step.Series.OpenEnded() && r.failures[step.Series] >= hopeless {
		r.abandon(step.Series)
	}
}

func (r *run) abandon(series *resolved.Series) {
	r.abandoned[series] = true
	r.pace.expect(series, 0)
}

func (r *run) finish(ctx context.Context, err error) error {
	for _, seat := range r.seats {
		seat.workload.Close()
	}
	r.hooks.Close()
	err = errors.Join(err, r.closeBuilds())
	r.expected.close()
	if len(r.trees) > 0 {
		_ = os.RemoveAll(filepath.Join(r.store.Abs, treesDir))
	}
	err = errors.Join(err, r.host.close())
	r.store.Hosts, r.store.Finished = []rundir.Host{r.hostRecord()}, time.Now().UTC()
	switch {
	case ctx.Err() != nil:
		r.store.Status = rundir.Interrupted
	case err != nil:
		r.store.Status, r.store.Error = rundir.Aborted, err.Error()
	case r.failed:
		r.store.Status = rundir.Incomplete
	default:
		r.store.Status = rundir.Complete
	}
	if closeErr := r.store.Close(); err == nil {
		err = closeErr
	}
	return err
}

// note adds a finding about the run as a whole, once, and says it now.
func (r *run) note(note rundir.Note) {
	if !slices.Contains(r.store.Notes, note) {
		r.store.Notes = append(r.store.Notes, note)
		r.watcher.Say(note.Message)
	}
}

func (r *run) report(doing string) {
	if r.watcher.Progress != nil {
		r.watcher.Progress(r.pace.progress(doing))
	}
}

func git() gitstate.Git { return tool(os.Environ(), "/") }

func stepLabel(step schedule.Step) string {
	switch {
	case step.Warmup:
		return fmt.Sprintf("%s, warm-up %d", step.Series.Label(), step.Round)
	case schedule.Rounds(step.Series) > 1 || step.Series.MayRepeat():
		return fmt.Sprintf("%s, round %d", step.Series.Label(), step.Round)
	}
	return step.Series.Label()
}
