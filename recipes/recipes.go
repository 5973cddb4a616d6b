// Package recipes loads recipes, checks them, and resolves them for the runner.
//
// Whatever can be known before a run is checked before it starts, and a fault
// is reported with its line and its cure. A resolved recipe carries its own
// source, so a run can be repeated when the file is long gone.
package recipes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// Known is what the other parts of perfrig offer to a recipe. A nil list or
// function checks nothing. The runner still refuses an unknown capture or knob,
// but cannot name its line.
type Known struct {
	// Captures, Knobs and Metrics are names. Metrics may hold * wildcards.
	Captures, Knobs, Metrics []string
	// CheckCapture and CheckKnob find a fault in the options or the value.
	CheckCapture func(name string, options map[string]any) error
	CheckKnob    func(name, value string) error
}

// Recipe is a recipe whose form has been checked.
type Recipe struct {
	origin   origin
	runDir   string             // of the run that is repeated
	recorded map[string]*string // by that run
	secrets  map[string]string  // that came with a resolved recipe
	goal     resolved.Goal      // of the resolved recipe that this was parsed from
	root     *document.Node
	known    Known
}

// Load reads a built-in recipe, a file, or the recipe of an earlier run. The
// name of a built-in always means the built-in, and ./NAME a file of that name.
func Load(name string, known Known) (*Recipe, error) {
	if text, err := builtins.ReadFile(builtinPath(name)); err == nil {
		return Parse(name, text, known)
	}
	path, err := rundir.Locate(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, notFound(name)
	case err != nil:
		return nil, err
	case rundir.IsRun(path):
		return loadRun(path, known)
	case pack.Is(path):
		return nil, fmt.Errorf("%s is a pack; to repeat its run, unzip it into a folder and give that", name)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, but no run; name a recipe file, or see perfrig recipes list", name)
	}
	text, err := input.ReadFile(path, document.MaxBytes)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(path)
	if !info.Mode().IsRegular() || dir == "/dev" {
		dir = "." // a pipe lies in no folder
	}
	return parse(path, text, dir, known)
}

// Parse reads a recipe in YAML or JSON, whose dir starts at the current folder.
// Source names it in errors, and gives its default name.
func Parse(source string, text []byte, known Known) (*Recipe, error) {
	decoded, err := input.Decode(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if text, err = io.ReadAll(io.LimitReader(decoded, document.MaxBytes+1)); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return parse(source, text, ".", known)
}

func parse(source string, text []byte, dir string, known Known) (*Recipe, error) {
	base, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return fromOrigin(origin{Source: source, Text: string(text), Base: base}, known)
}

func fromOrigin(o origin, known Known) (*Recipe, error) {
	root, err := document.Parse(o.Source, []byte(o.Text))
	if err != nil {
		return nil, o.hideIn(err, nil)
	}
	var problems document.Problems
	grammar.NewChecker(grammar.Known(known), &problems).Check(root)
	if problems.Any() {
		return nil, o.hideIn(problems.Err(), nil)
	}
	return &Recipe{origin: o, root: root, known: known}, nil
}

func loadRun(dir string, known Known) (*Recipe, error) {
	manifest, err := rundir.ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	r, err := fromResolved(&manifest.Recipe, known)
	if errors.Is(err, errNoSource) {
		return nil, fmt.Errorf("%s does not hold the source of its recipe, so the run cannot be repeated; "+
			"run the recipe itself", filepath.Join(dir, rundir.ManifestFile))
	} else if err != nil {
		return nil, fmt.Errorf("the recipe stored in %s: %w", dir, err)
	}
	r.runDir = dir
	return r, nil
}

func notFound(name string) error {
	candidates := Builtins()
	for _, extension := range []string{".yaml", ".yml"} {
		if _, err := os.Stat(name + extension); err == nil {
			return fmt.Errorf("no recipe or run %q; did you mean %q?", name, name+extension)
		}
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(name), "*"+extension))
		candidates = append(candidates, files...)
	}
	if nearest, ok := suggest.Nearest(name, candidates); ok {
		return fmt.Errorf("no recipe or run %q; did you mean %q?", name, nearest)
	}
	return fmt.Errorf("no recipe or run %q; the built-in recipes are %s", name, strings.Join(Builtins(), ", "))
}

// Text is the recipe as it was written.
func (r *Recipe) Text() string { return r.origin.Text }

// Description is what the recipe says it is for.
func (r *Recipe) Description() string { return strings.TrimSpace(r.root.Get("description").Or("")) }

// RunDir is the run from which it was loaded, and empty for any other recipe.
func (r *Recipe) RunDir() string { return r.runDir }

// Schema returns a JSON Schema of recipe files, for editors.
func Schema() ([]byte, error) { return json.MarshalIndent(grammar.Schema(), "", "  ") }
