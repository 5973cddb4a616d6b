package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner/internal/remote"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// Server is the far side of a Spread. The program must call Serve when it gets
// the argument "remote", and ServeTask for "remote task".
type Server struct {
	Known recipes.Known
	// Guard and Precise are those of HostOptions and Watcher.
	Guard   []string
	Precise func(ctx context.Context, runDir, workload string, percent float64) (bool, error)
}

// Serve answers a connection. The end of stdin stops the workload.
func (s Server) Serve(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	return remote.Serve(ctx, stdin, stdout, s.work)
}

// ServeTask runs a task of a Slurm job.
func (s Server) ServeTask(ctx context.Context) error { return remote.ServeTask(ctx, s.work) }

func (s Server) work(ctx context.Context, visit *remote.Visit) error {
	if len(visit.Args) > 0 {
		return runCommand(ctx, visit)
	}
	plan, err := s.plan(ctx, visit)
	if err != nil {
		return err
	}
	if visit.DryRun {
		return plan.Describe(visit)
	}
	if err := visit.Started(workloadsOf(&plan.recipe)); err != nil {
		return err
	}
	watcher := Watcher{Message: visit.Say, Precise: s.Precise, Progress: func(p Progress) { visit.Progress(remote.Progress(p)) }}
	if visit.Live {
		watcher.Live = visit
	}
	c := &courier{visit: visit, last: map[string]*schedule.Phase{}, series: plan.recipe.Series}
	for _, phase := range plan.phases {
		c.last[phase.Series[0].WorkloadID()] = phase
	}
	plan.afterPhase = c.afterPhase
	result, err := plan.Run(ctx, watcher)
	if result.Dir == "" {
		return err
	}
	manifest, readErr := rundir.ReadManifest(result.Dir)
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	if err == nil && ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	return errors.Join(err, c.deliver(manifest, manifest.Hosts[0], err))
}

// plan resolves the recipe on this host, and keeps the workloads that are asked for.
func (s Server) plan(ctx context.Context, visit *remote.Visit) (*Plan, error) {
	outline, err := json.Marshal(visit.Recipe)
	if err != nil {
		return nil, err
	}
	recipe, err := recipes.FromOutline(outline, visit.Base, s.Known)
	if err != nil {
		return nil, err
	}
	whole, err := recipe.Resolve(ctx, recipes.Overrides{})
	if err != nil {
		return nil, err
	}
	content, err := contentOf(whole)
	if err != nil {
		return nil, err
	}
	among := len(workloadsOf(&content))
	content.Series = slices.DeleteFunc(content.Series, func(series resolved.Series) bool {
		id := series.WorkloadID()
		return slices.Contains(visit.Skip, id) || visit.Only != nil && !slices.Contains(visit.Only, id)
	})
	if len(content.Series) == 0 || visit.Only != nil && (among != visit.Among || len(workloadsOf(&content)) != len(visit.Only)) {
		return nil, errors.New("the recipe has other workloads on this host than were planned; give the matrix its values with --set")
	}
	return newPlan(content, Options{Out: visit.Out, Seed: visit.Seed, Host: HostOptions{Root: visit.Root, Guard: s.Guard}})
}

// workloadsOf lists a recipe's workloads in its order.
func workloadsOf(recipe *resolved.Recipe) []remote.Workload {
	var workloads []remote.Workload
	index := map[string]int{}
	for i := range recipe.Series {
		series := &recipe.Series[i]
		id := series.WorkloadID()
		if _, known := index[id]; !known {
			index[id], workloads = len(workloads), append(workloads, remote.Workload{ID: id})
		}
		workloads[index[id]].Planned += planned(series) * max(1, series.Copies)
	}
	return workloads
}

// courier hands a host's results over, a workload at a time.
type courier struct {
	visit  *remote.Visit
	last   map[string]*schedule.Phase // of each workload
	series []resolved.Series          // until they are delivered
	done   []string                   // likewise
}

func (c *courier) afterPhase(ctx context.Context, r *run, phase *schedule.Phase) error {
	workload := phase.Series[0].WorkloadID()
	if c.last[workload] != phase {
		return nil
	}
	if r.failed && !c.visit.Travels() {
		// Slurm signals a job's processes one by one. A workload that it has
		// ended must not pass for one that ran and failed.
		time.Sleep(time.Second / 2)
	}
	if ctx.Err() != nil {
		return nil
	}
	if c.done = append(c.done, workload); !c.visit.Travels() || phase == r.phases[len(r.phases)-1] {
		return nil
	}
	r.host.recheck()
	r.host.recordKnobs()
	return c.deliver(&r.store.Manifest, r.host.record, nil)
}

func (c *courier) deliver(manifest *rundir.Manifest, host rundir.Host, ended error) error {
	host.Git, host.RecordedEnv = manifest.Git, manifest.Recipe.RecordedEnv
	delivery := &remote.Delivery{Host: host, Series: c.series, Notes: slices.Clone(manifest.Notes), Done: c.done}
	if ended != nil {
		delivery.Cause = ended.Error()
	}
	c.series, c.done = nil, nil
	return c.visit.Deliver(delivery)
}

// runCommand runs another command of this program, and passes its output on.
func runCommand(ctx context.Context, visit *remote.Visit) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, self, visit.Args...)
	cmd.Stdout, cmd.Stderr = visit, &complaints
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	err = cmd.Run()
	said := strings.TrimPrefix(strings.TrimSpace(complaints.String()), "perfrig: ")
	switch {
	case said != "" && err != nil:
		return errors.New(said)
	case said != "":
		visit.Say(said)
	}
	return err
}
