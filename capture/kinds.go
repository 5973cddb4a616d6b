package capture

import (
	"github.com/perfrig/perfrig/capture/internal/buildtrace"
	"github.com/perfrig/perfrig/capture/internal/counters"
	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/capture/internal/sampler"
)

// kinds lists the captures.
func kinds() []probe.Kind {
	return []probe.Kind{
		counters.Kind(),
		sampler.Kind(),
		buildtrace.Kind(),
	}
}
