package spread

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/internal/version"
	"github.com/perfrig/perfrig/runner/internal/local"
	"github.com/perfrig/perfrig/runner/internal/remote"
	"github.com/perfrig/perfrig/runner/internal/stdin"
)

// spreadRun is a spread that is being carried out.
type spreadRun struct {
	*Spread
	store  *rundir.Writer
	merger *remote.Merger
	board  *board

	input      *stdin.Source
	inputState remote.InputState
}

// Run carries the spread out, and merges the results into one run. A host that
// is lost is no error, unless no host ran anything: its parts are stored as missing.
func (s *Spread) Run(ctx context.Context, watcher local.Watcher) (local.Result, error) {
	r := &spreadRun{Spread: s, board: &board{ctx: ctx, watcher: watcher}}
	var err error
	if r.input, err = s.openInput(ctx, watcher); err != nil {
		return local.Result{}, err
	}
	defer r.input.Close()
	if r.inputState, err = remote.InputStateOf(ctx, r.input); err != nil {
		return local.Result{}, err
	}
	remove, err := s.prepareBisection(ctx)
	defer remove()
	if err != nil {
		return local.Result{}, err
	}
	if err := r.open(); err != nil {
		return local.Result{}, err
	}
	err = r.takeUpJob(ctx)
	switch {
	case err != nil || ctx.Err() != nil:
	case s.targets[0].Slurm:
		err = r.onSlurm(ctx, s.targets[0])
	default:
		r.overSSH(ctx)
	}
	return r.finish(ctx, err)
}

// openInput leaves perfrig's own input alone unless some command would read it.
func (s *Spread) openInput(ctx context.Context, watcher local.Watcher) (*stdin.Source, error) {
	if !s.recipe.WantsInput() {
		return &stdin.Source{}, nil
	}
	return stdin.Open(ctx, s.options.Stdin, stdin.Options{Earlier: s.options.EarlierStdin, Say: watcher.Say})
}

func (r *spreadRun) open() (err error) {
	if r.resumed != nil {
		if err := local.CheckInput(r.resumed, r.input.Name()); err != nil {
			return err
		}
		if r.store, err = r.resumed.Reopen(); err == nil {
			r.store.Status, r.store.Error = rundir.Running, ""
			r.store.Secrets = secret.Of(&r.recipe, os.Environ(), r.manifest.Spread.Sbatch...)
		}
	} else {
		r.manifest.Perfrig, r.manifest.Started, r.manifest.Planned = version.String(), time.Now().UTC(), r.Executions()
		r.manifest.Stdin = r.input.Name()
		r.store, err = rundir.Create(r.out, r.manifest)
	}
	if err != nil {
		return err
	}
	if r.merger, err = remote.NewMerger(r.store, r.continued); err != nil {
		return errors.Join(err, r.store.Close())
	}
	return nil
}

func (r *spreadRun) overSSH(ctx context.Context) {
	ssh := remote.SSH{Binaries: r.binaries, Files: r.files, Input: r.input, Turns: new(remote.Turns)}
	var visits []func()
	for _, target := range r.targets {
		request, workloads, executions := r.request(target)
		if len(workloads) == 0 {
			continue
		}
		request.Live, request.Input = r.board.watcher.Live != nil, r.inputState
		folder := filepath.Join(r.store.Abs, rundir.ShardsDir, rand.Text())
		listener := r.board.follow(r.merger.Shard(target, workloads, folder), target.Host(), executions)
		visits = append(visits, func() { listener.Ended(ssh.Ask(ctx, target, request, listener)) })
	}
	var all sync.WaitGroup
	for _, visit := range visits { // only now, since they change the parts
		all.Go(visit)
	}
	all.Wait()
	r.merger.Pause()
}

func (r *spreadRun) finish(ctx context.Context, err error) (local.Result, error) {
	store, missing := r.store, false
	store.Stdin = cmp.Or(store.Stdin, r.input.Name())
	workloads := map[string]bool{}
	for _, part := range store.Spread.Parts {
		workloads[part.Workload], missing = true, missing || !part.Done
	}
	store.Recipe.Series = slices.DeleteFunc(store.Recipe.Series, func(s resolved.Series) bool {
		return !workloads[s.WorkloadID()]
	})
	slices.SortStableFunc(store.Hosts, func(a, b rundir.Host) int { return r.compareHosts(a.Name, b.Name) })
	result := local.Result{Dir: store.Dir, Failed: missing || r.merger.Failed()}
	switch store.Finished = time.Now().UTC(); {
	case ctx.Err() != nil && missing:
		store.Status = rundir.Interrupted
	case err != nil:
		store.Status, store.Error = rundir.Aborted, err.Error()
	case result.Failed:
		store.Status = rundir.Incomplete
	default:
		store.Status = rundir.Complete
	}
	if store.Spread.Job == "" {
		_ = os.RemoveAll(filepath.Join(store.Abs, rundir.ShardsDir))
	}
	err = errors.Join(err, store.Close())
	if r.resumed == nil && !r.board.began && store.Spread.Job == "" && ctx.Err() == nil {
		// As when this machine refuses a plan, there is no run.
		_, _, _ = os.Remove(filepath.Join(store.Abs, rundir.ManifestFile)), os.Remove(filepath.Join(store.Abs, rundir.ExecutionsFile)), os.Remove(store.Abs)
		return local.Result{}, errors.Join(append(r.board.faults, err)...)
	}
	return result, err
}

// compareHosts puts hosts in the order of --on, and nodes in that of their names.
func (r *spreadRun) compareHosts(a, b string) int {
	at := func(name string) int {
		return slices.IndexFunc(r.targets, func(t remote.Target) bool { return t.Host() == remote.Unnumbered(name) })
	}
	if order := at(a) - at(b); order != 0 {
		return order
	}
	return strings.Compare(a, b)
}
