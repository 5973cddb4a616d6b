// Package runner turns a resolved recipe into executions, and stores them in a
// run directory.
//
// It knows nothing of any particular workload. Whatever can be checked is
// checked when the plan is made, so that a run does not fail after an hour on
// something that was plain at the start.
package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"golang.org/x/term"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner/internal/launch"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// Options are what belongs to one run rather than to its recipe.
type Options struct {
	// Out is the run directory. It must be missing or empty. The default is a
	// new folder under ./perfrig-runs.
	Out string
	// Seed decides the order within rounds; 0 draws one.
	Seed uint32
	// Stdin is perfrig's own. A terminal is passed on to a pty, and a pipe or
	// file to the execution of a run that has just one.
	Stdin *os.File
	// Terminal gives a pty its size, if Stdin is no terminal.
	Terminal *os.File
	Host     HostOptions
}

// Plan is a run that has been checked and is ready to start.
type Plan struct {
	recipe  resolved.Recipe
	phases  []*schedule.Phase
	options Options
	self    string // this program's path
	// afterPhase, if set, is called between phases, while nothing is being measured.
	afterPhase func(context.Context, *run, *schedule.Phase) error
}

// NewPlan orders the recipe's executions, and checks it against this host.
// It starts and changes nothing.
func NewPlan(recipe *recipes.Resolved, options Options) (*Plan, error) {
	content, err := contentOf(recipe)
	if err != nil {
		return nil, err
	}
	return newPlan(content, options)
}

func contentOf(recipe *recipes.Resolved) (content resolved.Recipe, err error) {
	text, err := json.Marshal(recipe)
	if err == nil {
		err = json.Unmarshal(text, &content)
	}
	return content, err
}

func newPlan(recipe resolved.Recipe, options Options) (*Plan, error) {
	if launch.ErrUnsupported != nil {
		return nil, launch.ErrUnsupported
	}
	p := &Plan{recipe: recipe, options: options}
	var err error
	if p.self, err = os.Executable(); err != nil {
		return nil, fmt.Errorf("cannot find perfrig's own program: %w", err)
	}
	for p.options.Seed == 0 {
		p.options.Seed = rand.Uint32()
	}
	p.phases = schedule.Phases(&p.recipe)
	if options.Out != "" {
		err = rundir.CheckTarget(options.Out)
	}
	if err := errors.Join(err, p.check()); err != nil {
		return nil, err
	}
	return p, nil
}

// Executions is how many are planned, warm-ups included. Where the runner
// chooses the number of rounds, it is the least.
func (p *Plan) Executions() int {
	count := 0
	for i := range p.recipe.Series {
		count += planned(&p.recipe.Series[i]) * max(1, p.recipe.Series[i].Copies)
	}
	return count
}

// planned counts a series' rounds, warm-ups included.
func planned(series *resolved.Series) int { return series.Warmup + schedule.Rounds(series) }

// ownStreams says what of perfrig's own input and terminal an execution gets.
func (p *Plan) ownStreams() (input, terminal *os.File) {
	stdin := p.options.Stdin
	if stdin == nil {
		return nil, p.options.Terminal
	}
	if term.IsTerminal(int(stdin.Fd())) {
		return nil, stdin
	}
	if len(p.recipe.Series) == 1 && p.Executions() == 1 {
		return stdin, p.options.Terminal
	}
	return nil, p.options.Terminal
}
