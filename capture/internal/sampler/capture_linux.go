package sampler

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/symbols"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/unwind"
)

type capture struct {
	options
	arch *unwind.Arch
	path string
	// program is the command's first word, if there is a command.
	program string

	// refusals are of the events that were tried in vain, in order.
	refusals   []*perfevent.Refusal
	noBranches *perfevent.Refusal // why the branch records that were wished for are missing
	streams    streams
	features   map[int]fields
	recorder   *recorder
	pinned     *pinned
	converter  *converter
	converted  chan struct{}
	compilers  compilers
}

func newCapture(o options) (probe.Capture, error) {
	if o.event != "" {
		if err := perfevent.Local().CheckName(o.event); err != nil {
			return nil, err
		}
	}
	return &capture{options: o, arch: unwind.ArchOf(runtime.GOARCH)}, nil
}

func (c *capture) Check(*probe.Execution) error {
	_, err := c.plan(perfevent.Local(), c.eventNames(perfevent.Target{})[0], perfevent.Target{}, c.arch)
	if errors.As(err, new(*perfevent.Refusal)) {
		return nil
	}
	return err
}

func (c *capture) Prepare(ctx context.Context, e *probe.Execution) error {
	c.compilers.prepare(ctx, e)
	c.path = filepath.Join(e.Folder, rundir.CapturedDir, rundir.SamplesFile)
	if len(e.Command) > 0 {
		c.program = e.Command[0]
	}
	return nil
}

func (c *capture) Attach(given probe.Target) error {
	host, target := perfevent.Local(), perfevent.Target(given)
	if len(host.OnlineCPUs()) == 0 {
		return errors.New("cannot tell which CPUs are online: is /sys mounted?")
	}
	if c.wantsBranches {
		c.streams, c.noBranches = c.openWithBranches(host, target)
		if c.streams != nil {
			return c.start(host, target)
		}
	}
	for _, name := range c.eventNames(target) {
		sources, err := c.plan(host, name, target, c.arch)
		var refusal *perfevent.Refusal
		if err == nil {
			c.streams, refusal = c.open(host, sources, target)
		} else if !errors.As(err, &refusal) {
			return err
		}
		if refusal == nil {
			return c.start(host, target)
		}
		c.refusals = append(c.refusals, refusal)
	}
	return nil
}

// openWithBranches gives neither streams nor a refusal for a fault in the options, which the plain attempt reports.
func (c *capture) openWithBranches(host *perfevent.Host, target perfevent.Target) (streams, *perfevent.Refusal) {
	with := c.options
	with.branches = branchKinds["any"]
	sources, err := with.plan(host, with.eventNames(target)[0], target, c.arch)
	if err != nil {
		var refusal *perfevent.Refusal
		errors.As(err, &refusal)
		return nil, refusal
	}
	return with.open(host, sources, target)
}

func (c *capture) start(host *perfevent.Host, target perfevent.Target) error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
		return err
	}
	file, err := createDataFile(c.path, c.streams, c.samplesKernel())
	if err != nil {
		return err
	}
	if c.recorder, err = startRecorder(c.streams); err != nil {
		return errors.Join(err, file.finish(nil))
	}
	c.features = hostFeatures(host, c.streams)
	c.converter = newConverter(c.arch, file)

	// What exists is read on this goroutine, which has the rights, and after
	// the start, so that nothing can be mapped unseen in between.
	first := c.streams[0]
	before := existing{root: os.DirFS("/"), id: first.ids[0], data: first.attr.Bits&unix.PerfBitMmapData != 0}
	var records []record
	if c.samplesKernel() {
		records = before.kernel()
	}
	if target.Running || target.PID == 0 {
		c.streams.each(perfevent.Descriptor.Start)
		pids := topology.Numbered(before.root, "proc", "")
		if target.PID != 0 {
			pids = host.Family(target.PID)
		}
		for _, pid := range pids {
			records = append(records, before.process(uint32(pid))...)
		}
		c.converter.begin = monotonicNow()
	}
	c.pinned = newPinned(c.streams, c.program)
	c.pinned.scout(records)
	c.converted = make(chan struct{})
	go func() {
		defer close(c.converted)
		c.converter.addRound(records)
		c.recorder.deliver(func(records []record) {
			c.pinned.scout(records)
			c.converter.addRound(records)
			c.compilers.follow(c.converter.machine.Modules())
		})
	}()
	return nil
}

func (c *capture) samplesKernel() bool { return c.streams[0].attr.Bits&unix.PerfBitExcludeKernel == 0 }

func (c *capture) Halt() {
	if c.recorder != nil {
		c.streams.each(perfevent.Descriptor.Stop)
		c.recorder.stop()
		c.pinned.stop()
	}
}

// finish completes the file, once.
func (c *capture) finish() error {
	if c.recorder == nil {
		return nil
	}
	c.Halt()
	<-c.converted
	c.pinned.running.Wait()
	c.recorder.close()
	c.recorder = nil
	c.converter.finish(c.streams.lost(), c.streams[0].ids[0])
	c.compilers.follow(c.converter.machine.Modules())
	var kernelNotes []byte
	if c.samplesKernel() {
		kernelNotes, _ = os.ReadFile("/sys/kernel/notes")
	}
	if ids := buildIDs(c.converter.modules, elfimage.BuildIDIn(kernelNotes)); len(ids) > 0 {
		c.features[featureBuildIDs] = ids
	}
	return c.converter.file.finish(c.features)
}

func (c *capture) Collect(ctx context.Context, captured *rundir.Captured) error {
	if c.converter == nil {
		if len(c.refusals) > 0 {
			last := c.refusals[len(c.refusals)-1]
			captured.Unavailable = append(captured.Unavailable, rundir.Unavailable{
				Name: "samples", State: last.State, Reason: last.Error(), Remedy: last.Remedy,
			})
		}
		return nil
	}
	if err := c.finish(); err != nil {
		return err
	}
	if refusal := c.noBranches; refusal != nil {
		captured.Unavailable = append(captured.Unavailable, rundir.Unavailable{
			Name: "branch records", State: refusal.State, Reason: refusal.Reason, Remedy: refusal.Remedy,
		})
	}
	captured.Notes = append(captured.Notes, c.notes()...)
	captured.Notes = append(captured.Notes, c.compilers.collect(ctx, filepath.Dir(c.path))...)
	// The recording stands without the symbols, as long as the binaries do.
	if err := symbols.Store(ctx, c.path, c.converter.modules.held(), c.pinned.logs()); err != nil {
		captured.Notes = append(captured.Notes, symbolsNotStored(err))
	}
	return nil
}

func symbolsNotStored(err error) rundir.Note {
	return rundir.Note{
		Code: "symbols_not_stored", Warning: true,
		Message: "The profile's symbols were not stored: " + err.Error() + ".",
		Next:    "analyze the run on this host, before the programs are built again",
	}
}

func (c *capture) Close() {
	_ = c.finish() // Collect reports it
	if c.converter != nil {
		c.converter.modules.close()
	}
	c.compilers.close()
	c.streams.close()
	c.streams = nil
}
