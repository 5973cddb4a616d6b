package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner/internal/bisection"
	"github.com/perfrig/perfrig/runner/internal/remote"
)

// Server is the far side of a run on other hosts.
type Server struct {
	Precise Precise
	Steer   Steer
}

// Work does what a visit asks for.
func (s Server) Work(ctx context.Context, visit *remote.Visit) error {
	if len(visit.Args) > 0 {
		return runCommand(ctx, visit)
	}
	plan, err := s.plan(ctx, visit)
	if err != nil {
		return err
	}
	if visit.DryRun {
		return plan.Describe(ctx, visit)
	}
	if err := visit.Started(Workloads(&plan.recipe)); err != nil {
		return err
	}
	watcher := Watcher{Message: visit.Say, Progress: func(p Progress) { visit.Progress(remote.Progress(p)) }}
	if visit.Live {
		watcher.Live = visit
	}
	if plan.options.Stdin, err = visit.OpenInput(ctx); err != nil {
		return err
	}
	plan.courier = &courier{visit: visit, series: plan.recipe.Series}
	result, err := plan.Run(ctx, watcher)
	if result.Dir == "" {
		return err
	}
	if err == nil && ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	return errors.Join(err, plan.courier.deliverRest(result.Dir, Workloads(&plan.recipe), err))
}

// plan resolves the recipe on this host, and keeps the workloads that are asked for.
func (s Server) plan(ctx context.Context, visit *remote.Visit) (*Plan, error) {
	content, err := resolveHere(ctx, visit)
	if err != nil {
		return nil, err
	}
	if err := bisection.Lay(ctx, &content); err != nil {
		return nil, err
	}
	visit.Secrets = secret.Of(&content, os.Environ())
	among := len(Workloads(&content))
	content.Series = slices.DeleteFunc(content.Series, func(series resolved.Series) bool {
		id := series.WorkloadID()
		return slices.Contains(visit.Skip, id) || visit.Only != nil && !slices.Contains(visit.Only, id)
	})
	if len(content.Series) == 0 ||
		visit.Only != nil && (among != visit.Among || len(Workloads(&content)) != len(visit.Only)) {
		return nil, errors.New("the recipe has other workloads on this host than were planned; " +
			"give the matrix its values with --set")
	}
	if err := visit.Check(&content); err != nil {
		return nil, err
	}
	return NewPlan(content, Options{
		Done: visit.Done, Out: visit.Out, Seed: visit.Seed, Root: visit.Root, Precise: s.Precise, Steer: s.Steer,
	})
}

func resolveHere(ctx context.Context, visit *remote.Visit) (content resolved.Recipe, err error) {
	var recipe *recipes.Recipe
	text, err := json.Marshal(visit.Recipe)
	if err == nil {
		recipe, err = recipes.ParseResolved(text, recipes.Known{})
	}
	if err != nil {
		return content, fmt.Errorf("the recipe arrived damaged: %w", err)
	}
	if text, err = recipe.Resolve(ctx, recipes.Overrides{Base: visit.Dir}); err == nil {
		err = json.Unmarshal(text, &content)
	}
	return content, err
}

// Workloads lists a recipe's workloads in its order.
func Workloads(recipe *resolved.Recipe) []remote.Workload {
	var workloads []remote.Workload
	index := map[string]int{}
	for i := range recipe.Series {
		series := &recipe.Series[i]
		id := series.WorkloadID()
		if _, known := index[id]; !known {
			index[id] = len(workloads)
			workloads = append(workloads, remote.Workload{ID: id})
		}
		workloads[index[id]].Planned += planned(series) * max(1, series.Copies)
	}
	return workloads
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
