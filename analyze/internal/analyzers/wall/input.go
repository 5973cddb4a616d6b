package wall

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/recording"
	"github.com/perfrig/perfrig/analyze/internal/read/switches"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// input is a schedule with what belongs to it.
type input struct {
	*switches.Reading
	execution *analyzer.Execution
	options   analyzer.Options
	wakers    *observed.Wakers
	services  []*input
	// samples is the recording that tells what running threads did, or nil.
	samples *analyzer.File
	naming  recording.Options
	lost    uint64
	// aligned says that the schedule starts at the exec.
	aligned bool
}

// read gives nil for a recording without switches. The profile tells of the faults of such a one.
func read(
	ctx context.Context, execution *analyzer.Execution, file *analyzer.File, options analyzer.Options,
) (*input, error) {
	own := file.Format == switches.Format
	if !own && !mayHaveSwitches(file) {
		return nil, nil
	}
	in := &input{execution: execution, options: options, samples: file, naming: recording.Options{
		Symbols: options.Flags[analyzer.SymbolsFlag.Name], Lines: own, Progress: options.Progress,
	}}
	var lines io.ReadCloser
	if own {
		in.samples = beside(execution, file, rundir.SamplesFile)
		text := beside(execution, file, rundir.WallFile)
		if text == nil {
			return nil, fmt.Errorf("%s is missing beside it", rundir.WallFile)
		}
		var err error
		if lines, err = text.Open(); err != nil {
			return nil, err
		}
		defer lines.Close()
	}
	r, err := recording.Open(file.Disk(), in.naming)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	in.Reading, err = switches.Read(ctx, r, lines)
	if err != nil || len(in.Lives) == 0 || !own && in.Switches == 0 {
		return nil, err
	}
	in.lost = r.Lost
	if r.Cut != nil {
		in.Cut = r.Cut
	}
	if clock := execution.Clock(); own && clock != nil {
		in.fitTo(clock)
	}
	if execution.Series != nil {
		in.restoreScript(execution.Series)
	}
	in.joinServices(ctx, file)
	return in, nil
}

func mayHaveSwitches(file *analyzer.File) bool {
	r, err := perfdata.Open(file.Disk())
	if err != nil {
		return false
	}
	defer r.Close()
	// A stream names its events only as it goes.
	return r.Pipe || slices.ContainsFunc(r.Events, func(e *perfdata.Event) bool { return e.Switches })
}

// beside finds an execution's file of a name in the folder of another file. It gives nil if there is none.
func beside(execution *analyzer.Execution, file *analyzer.File, name string) *analyzer.File {
	name = path.Join(path.Dir(file.Name), name)
	found, _ := lists.Find(execution.All, func(other *analyzer.File) bool { return other.Name == name })
	return found
}

// refusals gives those of the named captures, or parts of one, that the host denied.
func refusals(execution *analyzer.Execution, names ...string) []report.Unavailable {
	if execution.Record == nil {
		return nil
	}
	all := analyzer.Unavailable(execution.Record.Unavailable...)
	return lists.Filter(all, func(u report.Unavailable) bool { return slices.Contains(names, u.Name) })
}

// fitTo makes the schedule's window the one that was timed. The records start a little after the exec,
// and end a little before the exit. Those of a workload that was told to stop end at that moment.
func (in *input) fitTo(clock *observed.Clock) {
	in.Start, in.aligned = clock.Monotonic, true
	if end := clock.Monotonic + clock.Elapsed; in.Processes[0].Exited || end < in.End {
		in.End = end
	}
}

// restoreScript shows a shell's script as the user wrote it. The runner
// rewrites one that could hide a failure, and leaves the arguments after it.
func (in *input) restoreScript(series *resolved.Series) {
	written := series.Command.Expand(resolved.Given{Out: "$PERFRIG_OUT", Perfrig: "perfrig"})
	isRewritten := func(word string) bool { return strings.Contains(word, `"$PERFRIG_FAULTS"`) }
	for _, process := range in.Processes {
		for _, program := range process.Programs {
			at := slices.IndexFunc(program.Command, isRewritten)
			if original := len(written) - len(program.Command) + at; at >= 0 && original >= 0 {
				program.Command[at] = written[original]
			}
		}
	}
}

// joinServices finds the wakers among the command's threads and those of its services, so that the
// path can cross a loopback socket.
func (in *input) joinServices(ctx context.Context, file *analyzer.File) {
	schedules := []*observed.Schedule{in.Schedule}
	for _, service := range in.execution.Services {
		same := beside(service, file, path.Base(file.Name))
		if same == nil {
			continue
		}
		// The service's own section tells of a recording that cannot be read.
		if joined, _ := read(ctx, service, same, in.options); joined != nil && joined.isWhole() {
			in.services = append(in.services, joined)
			schedules = append(schedules, joined.Schedule)
		}
	}
	in.wakers = observed.NewWakers(schedules...)
}

// unrecordedCPU is the CPU time that the kernel has charged to the workload beyond what its records show. It is
// not known if they show more, as they do when a process was never waited for or a hypervisor took the CPU.
func (in *input) unrecordedCPU() (cpu int64, known bool) {
	if !in.aligned || !in.Processes[0].Exited || !in.isWhole() || in.services != nil {
		return 0, false
	}
	charged, known := in.execution.Record.Times.CPU()
	cpu = int64(charged)
	for _, life := range in.Lives {
		cpu -= life.TimeIn(observed.Running, observed.Always())
	}
	return cpu, known && cpu >= 0
}

// isWhole reports whether the schedule is complete enough for its times to be compared.
func (in *input) isWhole() bool {
	const tolerated = 100 // one lost record in so many
	return in.Cut == nil && !in.Full && in.lost <= uint64(in.Switches/tolerated)
}

func (in *input) tellFlaws(result *analyzer.Result) {
	if in.lost > 0 {
		result.Say(switchesLost.Dropped(int(in.lost), in.Switches, "record", ""))
	}
	if in.Cut != nil {
		result.Say(switchesCut.Cut("The recording of switches", in.Cut.Error()))
	}
	if in.Grain > 0 {
		result.Say(switchesMerged.Sayf(
			"There were so many switches that those of a thread are summed over stretches of up to %s.",
			units.Duration(in.Grain)))
	}
	if in.Full {
		result.Say(switchesCut.Try("give it less work").Sayf(
			"There were too many switches to keep, so the waits are those of the first %s.",
			units.Duration(in.Duration())))
	}
}
