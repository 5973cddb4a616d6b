package recipes

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/expand"
)

// Outline is Resolve for a run on other hosts. It leaves out what each of them
// must answer for itself: folders, {from: …} params, revisions and recorded variables.
func (r *Recipe) Outline(ctx context.Context, o Overrides) (*Resolved, error) {
	in, err := r.input(o)
	if err != nil {
		return nil, err
	}
	in.CheckOnly, in.Elsewhere, in.Pins = true, true, map[string]string{}
	recipe, err := expand.Expand(ctx, in)
	if err != nil {
		return nil, err
	}
	portable := origin{Source: r.origin.Source, Text: r.origin.Text, Base: r.origin.Base, Flags: in.Flags}
	if recipe.Origin, err = json.Marshal(portable); err != nil {
		return nil, err
	}
	return &Resolved{recipe}, nil
}

// FromOutline gives the recipe of an outline's JSON, with its flags, on the host
// that runs it. Unless it is empty, base stands in for the recipe's folder.
func FromOutline(outline []byte, base string, known Known) (*Recipe, error) {
	var stored resolved.Recipe
	var o origin
	err := json.Unmarshal(outline, &stored)
	if err == nil {
		err = json.Unmarshal(stored.Origin, &o)
	}
	if err != nil {
		return nil, fmt.Errorf("the recipe arrived damaged: %w", err)
	}
	if base != "" {
		o.Base = base
		for i := range o.Flags {
			o.Flags[i].Dir = base
		}
	}
	return fromOrigin(o, known)
}
