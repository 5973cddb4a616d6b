// Package expand turns a checked recipe into its series.
//
// Layers are never merged into a new document. A series is a stack of them, and
// each key is looked up from the top of the stack, so every value keeps the line
// that an error must name.
package expand

import (
	"context"
	"slices"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// Input is a recipe and all that it is resolved against.
type Input struct {
	Root  *document.Node
	Known grammar.Known
	Name  string // unless the recipe has its own
	Base  string // the folder from which dir starts
	Flags []Flags
	Env   *Inherited
	// Secrets has the values that a stored recipe leaves out.
	Secrets *Secrets
	Goal    resolved.Goal
	// Pins holds the answers of outside commands. It gains the new ones.
	Pins map[string]string
	// CheckOnly runs nothing, turns every pass on, and lets values and the
	// command be missing.
	CheckOnly bool
	// Elsewhere goes with CheckOnly, for a run on another host. Only what that
	// host will answer may be missing, and the passes are those that will run.
	Elsewhere bool
}

// unfinished reports whether the user has yet to say how the recipe will be run.
func (in *Input) unfinished() bool { return in.CheckOnly && !in.Elsewhere }

// layer is a part of the recipe, with the kind of place where it was written.
type layer struct {
	*document.Node
	level grammar.Level
}

// stack is layers in the order in which they apply.
type stack []layer

// last returns the value of a key that later layers replace.
func (s stack) last(key string) *document.Node {
	for _, l := range slices.Backward(s) {
		if value := l.Get(key); value != nil {
			return value
		}
	}
	return nil
}

type planner struct {
	Input
	ctx      context.Context
	problems *document.Problems
	checker  *grammar.Checker
	flags    stack
	choices  choices
	text     int
	hooked   bool // some series so far has a hook, which may make folders
	series   []resolved.Series
	counted  map[string]bool // by label, the series whose runs are a given number
}

// Expand resolves a recipe.
func Expand(ctx context.Context, in Input) (*resolved.Recipe, error) {
	p := &planner{Input: in, ctx: ctx, problems: &document.Problems{}, counted: map[string]bool{}}
	p.checker = grammar.NewChecker(in.Known, p.problems)
	if err := p.readFlags(); err != nil {
		return nil, err
	}
	top := stack{{in.Root, grammar.Top}}
	p.Name = p.with(top).last("name").Or(in.Name)
	workloads := p.chosenWorkloads(top)
	p.checkSize(workloads)
	p.checkPassNames(workloads)
	for _, w := range workloads {
		if !p.problems.Any() || in.CheckOnly && len(p.series) > 0 {
			p.expandWorkload(w)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.openForLimits()
	p.checkExecutions()
	return &resolved.Recipe{Name: p.Name, Goal: in.Goal, Series: p.series}, p.problems.Err()
}

// with returns the stack with the command line on top.
func (p *planner) with(s stack) stack { return slices.Concat(s, p.flags) }

type workload struct {
	name   string
	layers stack
}

// branch is a variant or a pass.
type branch struct {
	name   string
	layers stack // from the top level down to it
}

func (p *planner) branches(under stack, key string, level grammar.Level) []branch {
	var branches []branch
	for _, entry := range p.with(under).last(key).Pairs() {
		branches = append(branches, branch{entry.Name, append(slices.Clip(under), layer{entry.Value, level})})
	}
	return branches
}

func (p *planner) variants(w workload) []branch {
	if variants := p.branches(w.layers, "variants", grammar.Variant); variants != nil {
		return variants
	}
	return []branch{{"", w.layers}}
}

// passes leaves out those that are off whatever the params are.
func (p *planner) passes(variant branch) []branch {
	passes := slices.DeleteFunc(p.branches(variant.layers, "passes", grammar.Pass), func(pass branch) bool {
		on, chosen := p.choices.passes[pass.name]
		if !chosen {
			on, chosen = pass.layers.last("enabled").Bool()
		}
		return chosen && !on && !p.unfinished()
	})
	return append([]branch{{resolved.CleanPass, variant.layers}}, passes...)
}

// axis is a key of the matrix.
type axis struct {
	name   string
	values []*document.Node
}

func (p *planner) matrix(w workload) []axis {
	var axes []axis
	for _, entry := range p.with(w.layers).last("matrix").Pairs() {
		values := entry.Value.Each()
		if set, ok := p.choices.set[entry.Name]; ok {
			values = p.setList(set).Items
			p.checker.CheckFilled("matrix", single(entry.Name, p.setList(set)))
		}
		axes = append(axes, axis{entry.Name, values})
	}
	return axes
}

func (p *planner) expandWorkload(w workload) {
	variants := p.variants(w)
	for _, combination := range combinations(p.matrix(w)) {
		for _, variant := range variants {
			for _, pass := range p.passes(variant) {
				if p.problems.Full() || p.text > maxText || p.ctx.Err() != nil {
					return
				}
				key := resolved.Key{Workload: w.name, Variant: variant.name, Pass: pass.name}
				if s := p.newScope(key, p.with(pass.layers), combination); s.fits() && s.enabled() {
					p.series = append(p.series, s.series())
				}
			}
		}
	}
}

// combinations varies the last key fastest.
func combinations(axes []axis) [][]document.Entry {
	all := [][]document.Entry{nil}
	for _, a := range axes {
		var longer [][]document.Entry
		for _, combination := range all {
			for _, value := range a.values {
				longer = append(longer, append(slices.Clip(combination), document.Entry{
					At: value.At, Name: a.name, Value: value,
				}))
			}
		}
		all = longer
	}
	return all
}

func single(name string, value *document.Node) *document.Node {
	return &document.Node{
		At: value.At, Kind: document.Map, Entries: []document.Entry{{At: value.At, Name: name, Value: value}},
	}
}
