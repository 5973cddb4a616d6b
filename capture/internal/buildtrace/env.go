package buildtrace

import (
	"strings"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

const (
	overrideVariable = "CCC_OVERRIDE_OPTIONS"
	// Each ^ inserts at the front, hence the reverse order. At the end of the
	// command the flag would fail after a "--", and without the two around it,
	// on assembly under -Werror.
	addFlag = "^--end-no-unused-arguments ^-ftime-trace ^--start-no-unused-arguments"
)

// turnTracingOn also turns compiler caches off. A cache cannot see the
// flag, and a hit writes no trace.
func turnTracingOn(e *probe.Execution, scratch string) {
	own, _ := e.LookupEnv(overrideVariable)
	// A leading # stops clang from describing each edit on stderr.
	e.SetEnv(overrideVariable, "#"+strings.TrimSpace(strings.TrimPrefix(own, "#")+" "+addFlag))
	e.SetEnv("TMPDIR", scratch)
	for _, name := range []string{"CCACHE_DISABLE", "SCCACHE_RECACHE", "BUILDCACHE_DISABLE"} {
		e.SetEnv(name, "1")
	}
	e.UnsetEnv("CCACHE_NODISABLE")
}
