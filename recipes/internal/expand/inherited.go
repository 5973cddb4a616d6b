package expand

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// speedVariables change how fast programs run, by the manuals of OpenMP, the
// BLAS libraries, glibc, the allocators, the language runtimes and the device
// drivers, or how they are compiled.
const speedVariables = "OMP_* GOMP_* KMP_* MKL_NUM_THREADS MKL_DYNAMIC OPENBLAS_NUM_THREADS BLIS_NUM_THREADS RAYON_NUM_THREADS " +
	"LD_PRELOAD LD_LIBRARY_PATH LD_BIND_NOW GLIBC_TUNABLES MALLOC_* TCMALLOC_* MIMALLOC_* " +
	"GOMAXPROCS GOGC GOMEMLIMIT GODEBUG PYTHONHASHSEED PYTHONMALLOC PYTHONOPTIMIZE JAVA_TOOL_OPTIONS NODE_OPTIONS " +
	"*_VISIBLE_DEVICES CUDA_LAUNCH_BLOCKING ASCEND_LAUNCH_BLOCKING " +
	"CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS GOFLAGS RUSTFLAGS"

// Inherited is the environment that a run starts from, and the part of it that
// the run records.
type Inherited struct {
	current  map[string]string
	recorded map[string]*string
	patterns map[string]bool
	// repeated holds the patterns of the run that is repeated. What matches
	// them and is not recorded was unset then.
	repeated []string
}

// NewInherited starts from NAME=VALUE pairs. In a repeat, what the earlier run
// recorded, by those patterns, takes their place.
func NewInherited(environ []string, recorded map[string]*string, patterns []string) *Inherited {
	e := &Inherited{
		current: map[string]string{}, recorded: map[string]*string{}, patterns: map[string]bool{}, repeated: patterns,
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		e.current[name] = value
	}
	maps.Copy(e.recorded, recorded)
	for _, pattern := range slices.Concat(strings.Fields(speedVariables), patterns) {
		e.sweep(pattern)
	}
	return e
}

// Recorded returns the recorded variables, and the patterns that chose them.
func (e *Inherited) Recorded() (map[string]*string, []string) {
	return e.recorded, slices.Sorted(maps.Keys(e.patterns))
}

// AffectingSpeed returns the recorded variables that are set, and are known to affect speed.
func (e *Inherited) AffectingSpeed() map[string]*string {
	variables := maps.Clone(e.recorded)
	maps.DeleteFunc(variables, func(name string, value *string) bool {
		return value == nil || !matchesAny(strings.Fields(speedVariables), name)
	})
	return variables
}

// record takes an entry of record_env.
func (e *Inherited) record(pattern string) {
	if strings.ContainsAny(pattern, "*?") {
		e.sweep(pattern)
	} else {
		e.lookUp(pattern)
	}
}

// sweep records the matches of a pattern.
func (e *Inherited) sweep(pattern string) {
	if e.patterns[pattern] {
		return
	}
	e.patterns[pattern] = true
	for name := range e.current {
		if grammar.Matches(pattern, name) {
			if _, known := e.recorded[name]; !known && matchesAny(e.repeated, name) {
				e.recorded[name] = nil
			}
			e.lookUp(name)
		}
	}
}

// lookUp returns a variable, and records it.
func (e *Inherited) lookUp(name string) (string, bool) {
	if _, known := e.recorded[name]; !known {
		value, isSet := e.current[name]
		if !utf8.ValidString(value) {
			return value, true // JSON would change it, and the run with it
		}
		e.recorded[name] = nil
		if isSet {
			e.recorded[name] = &value
		}
	}
	if value := e.recorded[name]; value != nil {
		return *value, true
	}
	return "", false
}

// environ is the environment of an outside command, which has no {{out}}.
func (e *Inherited) environ(changes resolved.Env, given resolved.Given) []string {
	env := maps.Clone(e.current)
	for name, value := range e.recorded {
		if delete(env, name); value != nil {
			env[name] = *value
		}
	}
	for name, value := range changes {
		if value == nil {
			delete(env, name)
		} else if !usesOut(*value) {
			env[name] = value.Expand(given)
		}
	}
	env[resolved.PerfrigVariable] = given.Perfrig
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return grammar.Matches(pattern, name) })
}
