// Package counters is the counters capture.
package counters

import (
	"context"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{Name: "counters", New: func(probe.Options) (probe.Capture, error) { return capture{}, nil }}
}

type capture struct{ probe.Idle }

func (capture) Collect(context.Context, *rundir.Captured) error { return nil }
