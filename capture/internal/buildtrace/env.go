package buildtrace

import (
	"slices"
	"strings"
)

const (
	overrideVariable = "CCC_OVERRIDE_OPTIONS"
	// Each ^ inserts at the front, hence the reverse order. At the end of the
	// command the flag would fail after a "--", and without the two around it,
	// on assembly under -Werror.
	addFlag = "^--end-no-unused-arguments ^-ftime-trace ^--start-no-unused-arguments"
)

// tracingEnv turns tracing on and compiler caches off. A cache cannot see the
// flag, and a hit writes no trace.
func tracingEnv(env []string, scratch string) []string {
	// A leading # stops clang from describing each edit on stderr.
	edits := strings.TrimSpace(strings.TrimPrefix(valueOf(env, overrideVariable), "#") + " " + addFlag)
	settings := []string{overrideVariable + "=#" + edits, "TMPDIR=" + scratch, "CCACHE_DISABLE=1", "SCCACHE_RECACHE=1", "BUILDCACHE_DISABLE=1"}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "CCACHE_NODISABLE" || valueOf(settings, name) != ""
	})
	return append(env, settings...)
}

func valueOf(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
