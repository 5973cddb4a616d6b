package local

import (
	"context"
	"syscall"
	"time"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/streams"
)

// lookEvery is how often perfrig looks for a stop file, or for an attached process.
const lookEvery = 50 * time.Millisecond

// endings are the reasons for which perfrig ends a workload.
type endings struct {
	series  *resolved.Series
	streams *streams.Streams
	files   *fresh.Listing // what stop's glob matched at the start, if it has one
	// serviceFailed is nil without services. Their own failure is what gets reported.
	serviceFailed <-chan struct{}
	// A stop calls stopping just ahead of its signal, and halt right after it.
	stopping, halt func()
}

// watch ends the tree for the first reason that comes, and returns its outcome.
// It returns nothing when over is closed before.
func (n endings) watch(ctx context.Context, launcher *launch.Launcher, over <-chan struct{}) rundir.Outcome {
	var elapsed, look <-chan time.Time
	timeout := after(n.series.Timeout)
	if n.series.Stop != nil {
		elapsed = after(n.series.Stop.Elapsed)
	}
	if n.files != nil {
		look = time.Tick(lookEvery)
	}
	for {
		select {
		case <-over:
			return ""
		case <-ctx.Done():
			launcher.End(launch.Ending{Signal: syscall.SIGINT, Grace: endGrace})
			return rundir.Cancelled
		case <-n.streams.Broken:
			launcher.End(launch.Ending{Signal: syscall.SIGTERM, Grace: endGrace})
			return rundir.Cancelled
		case <-n.serviceFailed:
			launcher.End(launch.Ending{Signal: syscall.SIGTERM, Grace: endGrace})
			return rundir.Failed
		case <-timeout:
			launcher.End(launch.Ending{Signal: syscall.SIGTERM, Grace: endGrace})
			return rundir.TimedOut
		case <-look:
			if written, _ := n.files.Written(); len(written) == 0 {
				continue
			}
		case <-elapsed:
		case <-n.streams.Seen:
		}
		return n.stop(ctx, launcher, over)
	}
}

// stop ends the measurement, and gives the workload its grace, unless Ctrl-C cuts that short.
func (n endings) stop(ctx context.Context, launcher *launch.Launcher, over <-chan struct{}) rundir.Outcome {
	stop := n.series.Stop
	n.stopping()
	launcher.End(launch.Ending{
		Signal: launch.SignalNamed(stop.Signal), MainFirst: true, Cutoff: true, Grace: stop.Grace,
	})
	n.halt()
	select {
	case <-over:
		return rundir.Stopped
	case <-ctx.Done():
		launcher.End(launch.Ending{Signal: syscall.SIGKILL})
		return rundir.Cancelled
	}
}

// after is time.After, with 0 meaning never.
func after(duration time.Duration) <-chan time.Time {
	if duration == 0 {
		return nil
	}
	return time.After(duration)
}
