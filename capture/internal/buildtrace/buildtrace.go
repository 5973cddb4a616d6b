// Package buildtrace is the time-trace capture.
package buildtrace

import (
	"context"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{Name: "time-trace", New: func(probe.Options) (probe.Capture, error) { return capture{}, nil }}
}

type capture struct{ probe.Idle }

func (capture) Collect(context.Context, *rundir.Captured) error { return nil }
