package local

import (
	"context"
	"fmt"
	"time"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// attach lets the captures watch what already runs. The process is not
// perfrig's, so it is never signalled, and only the time watched is recorded.
func (e *execution) attach(ctx context.Context, captures *capture.Recorder) error {
	target := e.series.Attach
	if !target.All && !launch.Alive(target.PID) {
		return &refusal{cause: fmt.Sprintf("cannot attach: there is no process %d", target.PID)}
	}
	if err := e.attachCaptures(captures, capture.Target{PID: target.PID, Running: true}); err != nil {
		return err
	}
	halt := e.watch(captures, launch.Family{Main: target.PID})
	e.record.Clock = new(rundir.Instant(launch.Now()))
	started := time.Now()
	early := watchAttached(ctx, target.PID, target.Duration)
	e.record.Started, e.record.Times = started.UTC(), &rundir.Times{Wall: time.Since(started)}
	halt()
	// The window was the user's choice, so a shorter one is still worth reading.
	e.record.Outcome = rundir.OK
	if early != "" {
		e.note(rundir.Note{
			Code: "attach_ended_early",
			Message: fmt.Sprintf("%s after %s of the %s to be watched",
				early, units.Duration(e.record.Times.Wall), target.Duration),
		})
	}
	return nil
}

// watchAttached waits for the duration, or says what came before its end.
func watchAttached(ctx context.Context, pid int, duration time.Duration) string {
	over, look := time.After(duration), time.Tick(lookEvery)
	for {
		select {
		case <-over:
			return ""
		case <-ctx.Done():
			return "perfrig was interrupted"
		case <-look:
			if pid != 0 && !launch.Alive(pid) {
				return fmt.Sprintf("process %d exited", pid)
			}
		}
	}
}
