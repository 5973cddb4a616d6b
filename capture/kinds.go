package capture

import (
	"github.com/perfrig/perfrig/capture/internal/buildtrace"
	"github.com/perfrig/perfrig/capture/internal/counters"
	"github.com/perfrig/perfrig/capture/internal/energy"
	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/capture/internal/sampler"
	"github.com/perfrig/perfrig/capture/internal/topdown"
)

// kinds lists the captures.
func kinds() []probe.Kind {
	return []probe.Kind{
		counters.Kind(),
		sampler.Kind(),
		buildtrace.Kind(),
		topdown.Kind(),
		energy.Kind(),
	}
}
