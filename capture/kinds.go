package capture

import (
	"github.com/perfrig/perfrig/capture/internal/buildtrace"
	"github.com/perfrig/perfrig/capture/internal/counters"
	"github.com/perfrig/perfrig/capture/internal/probe"
)

// kinds lists the captures.
func kinds() []probe.Kind {
	return []probe.Kind{
		counters.Kind(),
		buildtrace.Kind(),
	}
}
