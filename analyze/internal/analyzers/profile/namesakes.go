package profile

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
)

// dominant is the share from which a function keeps its plain name among its
// namesakes. So a stray sample in another main renames nothing.
const dominant = 0.9

// renameNamesakes gives each function its shortest spelling that leaves no doubt.
// One name may be overloaded, or in several modules.
func renameNamesakes(functions []*function) {
	named := lists.Filter(functions, func(f *function) bool { return f.Function != "" && f.Kind != stacks.Inlined })
	claims := map[string]float64{}
	for _, f := range named {
		for _, name := range f.spellings() {
			claims[name] += float64(f.total.weight)
		}
	}
	for _, f := range named {
		for _, name := range f.spellings() {
			f.Function = name
			if float64(f.total.weight) >= dominant*claims[name] {
				break
			}
		}
	}
}

// spellings go from the shortest to the one that no other function has.
func (f *function) spellings() []string {
	signature := cmp.Or(f.Signature, f.Function)
	module := " " + f.Module.Bracketed()
	if f.Kind.OfInterpreter() { // its signature has a line, which an edit would move
		return slices.Compact([]string{f.Function, f.Function + module, cmp.Or(f.Signature, f.Function+module)})
	}
	return slices.Compact([]string{f.Function, signature, f.Function + module, signature + module})
}
