package recipes

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/expand"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// Overrides is what the command line adds to a recipe.
type Overrides struct {
	Command   []string // the words after --
	Workloads []string // names or globs; none means all
	Passes    []string // NAME turns a pass on, -NAME off
	Set, Env  []string // NAME=VALUE
	// Keys holds any other key of a recipe, as values that encode to JSON.
	// Errors name the flag of the same name.
	Keys map[string]any
}

// origin is all that it takes to resolve a recipe again. It is stored in
// run.json, so its JSON names stay.
type origin struct {
	Source      string            `json:"source"`
	Text        string            `json:"text"`
	Base        string            `json:"base"`
	Flags       []expand.Flags    `json:"flags,omitempty"`
	Pins        map[string]string `json:"pins,omitempty"`
	EnvPatterns []string          `json:"env_patterns,omitempty"`
}

// Resolved is a recipe with nothing left to decide. Its JSON is what run.json
// holds under "recipe".
type Resolved struct{ recipe *resolved.Recipe }

// MarshalJSON implements json.Marshaler.
func (r *Resolved) MarshalJSON() ([]byte, error) { return json.Marshal(r.recipe) }

// Resolve applies the layers, fills in the params and expands the matrix. It
// runs the commands of {from: …} params, and git to pin revisions.
func (r *Recipe) Resolve(ctx context.Context, o Overrides) (*Resolved, error) {
	in, err := r.input(o)
	if err != nil {
		return nil, err
	}
	recipe, err := expand.Expand(ctx, in)
	if err != nil {
		return nil, err
	}
	again := r.origin
	again.Flags, again.Pins = in.Flags, in.Pins
	recipe.RecordedEnv, again.EnvPatterns = in.Env.Recorded()
	if recipe.Origin, err = json.Marshal(again); err != nil {
		return nil, err
	}
	return &Resolved{recipe}, nil
}

// Check finds the faults that Resolve would find in any pass, but runs nothing.
// It accepts that required params and the command are still to be given.
func (r *Recipe) Check(ctx context.Context, o Overrides) error {
	in, err := r.input(o)
	if err != nil {
		return err
	}
	in.CheckOnly = true
	_, err = expand.Expand(ctx, in)
	return err
}

func (r *Recipe) input(o Overrides) (expand.Input, error) {
	here, err := os.Getwd()
	if err != nil {
		return expand.Input{}, err
	}
	flags := expand.Flags{
		Dir: here, Command: o.Command, Workloads: o.Workloads, Passes: o.Passes, Set: o.Set, Env: o.Env,
		IsString: expand.IsString(o.Command, here, r.origin.Base, filepath.Join(r.origin.Base, r.root.Get("dir").Or("."))),
		Keys:     map[string]json.RawMessage{},
	}
	for key, value := range o.Keys {
		if flags.Keys[key], err = json.Marshal(value); err != nil {
			return expand.Input{}, fmt.Errorf("--%s: %w", key, err)
		}
	}
	pins := map[string]string{}
	maps.Copy(pins, r.origin.Pins)
	return expand.Input{
		Root: r.root, Known: grammar.Known(r.known), Name: stem(r.origin.Source), Base: r.origin.Base,
		Flags: append(slices.Clip(r.origin.Flags), flags), Pins: pins,
		Env: expand.NewInherited(os.Environ(), r.recorded, r.origin.EnvPatterns),
	}, nil
}

func stem(source string) string {
	name := filepath.Base(source)
	if short := strings.TrimSuffix(name, filepath.Ext(name)); short != "" {
		return short
	}
	return name
}
