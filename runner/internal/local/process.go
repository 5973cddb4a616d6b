package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/runner/internal/streams"
)

// launch starts the workload, and returns when its whole tree is gone.
func (e *execution) launch(ctx context.Context, planned *capture.Execution, captures *capture.Recorder, stopFiles *fresh.Listing) error {
	request, err := launch.Command(planned.Command, planned.Env, planned.Dir)
	if err != nil {
		return &refusal{cause: err.Error()}
	}
	request.Terminal, request.Patient = e.series.PTY, e.series.Stop != nil
	e.run.host.confine(request)
	request.Cgroup = e.cgroupHome()
	if err := e.place(request); err != nil {
		return err
	}
	input, err := e.feed(ctx)
	if err != nil {
		return err
	}
	open, err := e.openStreams(ctx, input.File)
	if err != nil {
		input.Close()
		return err
	}
	request.Files = open.Files

	suspended := watchForSuspension()
	result, endedAs, err := e.supervise(ctx, request, captures, endings{
		series: e.series, streams: open, files: stopFiles, serviceFailed: e.serviceFailed,
	})
	wasSuspended := suspended()
	lost := open.Close()
	inputCameLate := input.Close()
	if lost != nil {
		return fmt.Errorf("cannot store its output: %w", lost)
	}
	if err != nil {
		return refuseExec(err)
	}
	e.recordUsage(result)
	e.recordEnd(result, endedAs)
	// A workload runs on while perfrig is suspended, unless it needs perfrig for its streams or its end.
	neededPerfrig := open.Backlogged() || e.run.input.Streams() || e.series.Stop != nil ||
		e.series.Timeout > 0 && result.Ended
	if inputCameLate {
		e.setAside("its input arrived only after it had started")
	} else if wasSuspended && neededPerfrig {
		e.afterSuspension()
	}
	return nil
}

// briefExecution is about as long as the kernel may take to move a process into a cgroup.
const briefExecution = 20 * time.Millisecond

// cgroupHome is empty where there is none, where a knob chooses the workload's group, and for brief executions.
func (e *execution) cgroupHome() string {
	if e.run.host.cgroupHome == "" || e.run.host.process.Grouped || e.run.sites[e.planned].brief {
		return ""
	}
	return "/" + e.run.host.cgroupHome
}

func (e *execution) openStreams(ctx context.Context, input *os.File) (*streams.Streams, error) {
	config := streams.Config{
		Folder: e.folder, PTY: e.series.PTY, Input: input, Terminal: e.run.terminal(), Live: e.run.watcher.Live,
	}
	config.Secrets = e.run.store.Secrets
	if stop := e.series.Stop; stop != nil && stop.Output != "" {
		var err error
		if config.Watch, err = e.outputPattern(stop.Output); err != nil {
			return nil, err
		}
	}
	return streams.Open(ctx, config)
}

// supervise also returns the outcome for which perfrig ended the tree, if it did.
func (e *execution) supervise(ctx context.Context, request *launch.Request, captures *capture.Recorder, endings endings) (launch.Result, rundir.Outcome, error) {
	launcher := &e.seat.workload
	pid, err := launcher.Start(request)
	if err != nil {
		return launch.Result{}, "", err
	}
	if err = e.run.host.session.Admit(pid); err == nil {
		err = e.attachCaptures(captures, capture.Target{PID: pid})
	}
	if err != nil {
		launcher.End(launch.Ending{Signal: syscall.SIGKILL})
		_, _ = launcher.Wait()
		return launch.Result{}, "", err
	}
	endings.stopping = func() { e.failedBeforeStop = e.script.Failure() }
	over, endedAs := make(chan struct{}), make(chan rundir.Outcome, 1)
	e.seat.awaitStart()
	defer e.seat.awaitEnd()
	endings.halt = e.watch(captures, launcher.Family())
	e.record.Started = time.Now().UTC()
	launcher.Release()
	go func() { endedAs <- endings.watch(ctx, launcher, over) }()
	result, err := launcher.Wait()
	endings.halt()
	close(over)
	return result, <-endedAs, err
}

func (e *execution) recordUsage(result launch.Result) {
	if result.Started.Monotonic > 0 {
		e.record.Clock = new(rundir.Instant(result.Started))
	}
	e.record.Times = &rundir.Times{Wall: result.Wall, User: &result.User, System: &result.System}
	e.record.Resources = resourcesOf(result.Usage)
	e.record.Memory.Include(result.PeakRSS)
	e.record.Memory.IncludeCgroup(result.CgroupPeak, result.PeakRSS)
	e.run.sites[e.planned].brief = result.Wall < briefExecution
	if result.Survivors > 0 {
		e.note(rundir.Note{
			Code: "surviving_processes", Warning: true,
			Message: units.Plural(result.Survivors, "process") +
				" could not be killed: another user's, or stuck in the kernel",
			Next: "end them by hand, since they disturb what runs next",
		})
	}
}

func resourcesOf(usage launch.Usage) *rundir.Resources {
	return &rundir.Resources{
		PeakRSS: usage.PeakRSS, MinorFaults: usage.MinorFaults, MajorFaults: usage.MajorFaults,
		VoluntarySwitches: usage.VoluntarySwitches, InvoluntarySwitches: usage.InvoluntarySwitches,
		ReadBytes: usage.ReadBytes, WrittenBytes: usage.WrittenBytes,
	}
}

func (e *execution) recordEnd(result launch.Result, endedAs rundir.Outcome) {
	e.record.Signal = result.Signal
	if result.Signal == "" {
		e.record.ExitCode = &result.ExitCode
	}
	if !result.Ended {
		endedAs = "" // it had exited by itself before the signal came
	}
	hidden := cmp.Or(e.failedBeforeStop, e.script.Failure())
	if endedAs == rundir.Stopped {
		hidden = e.failedBeforeStop // the signal makes others fail
	}
	if hidden != nil && result.Signal == "" && result.ExitCode == 0 {
		e.record.ExitCode = &hidden.Status
	}
	switch {
	case endedAs == rundir.TimedOut:
		e.fail(endedAs, fmt.Sprintf("timed out after %s", e.series.Timeout))
	case endedAs == rundir.Cancelled:
		e.fail(endedAs, "interrupted")
	case endedAs == rundir.Stopped && (hidden == nil || e.series.IgnoreFailure):
		e.record.Outcome = endedAs
		e.noteKill(result)
	case hidden != nil && !e.series.IgnoreFailure:
		e.fail(rundir.Failed, hiddenFailure(hidden))
	case result.Signal != "" || result.ExitCode != 0 && !e.series.IgnoreFailure:
		e.fail(rundir.Failed, howEnded(result))
	case len(result.Leftovers) > 0:
		const cutShort = "left %s running, which perfrig ended %s later; " +
			"make the command wait for its work, and start a server under services: (bench: --setup)"
		e.fail(rundir.Failed, fmt.Sprintf(cutShort, strings.Join(result.Leftovers, ", "), launch.Linger))
	default:
		e.record.Outcome = rundir.OK
	}
}

// noteKill tells of a workload that ignored its stop, and so may not have written its files.
func (e *execution) noteKill(result launch.Result) {
	if stop := e.series.Stop; result.Killed {
		e.note(rundir.Note{
			Code: "killed_after_grace", Warning: true,
			Message: fmt.Sprintf("the workload did not exit on SIG%s and was killed %s later", stop.Signal, stop.Grace),
			Next:    "name another signal under stop:, or if the command is a wrapper script, let it exec the program",
		})
	}
}

// keepTail stores the end of what a failed workload said. Many test runners
// and every pty say it on stdout.
func (e *execution) keepTail() {
	for _, log := range streams.Logs(e.folder) {
		if e.record.StderrTail == "" {
			e.record.StderrTail = streams.Tail(log)
		}
	}
}
