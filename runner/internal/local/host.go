package local

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

// host is this machine for the length of a run.
type host struct {
	record     rundir.Host
	machine    capture.Host
	session    *hostsetup.Session
	request    map[*resolved.Series]int
	process    hostsetup.Process // of the series that was entered last
	alike      bool              // all series ask for the same knobs
	cgroupHome string
}

// beginSession makes a request of each series, in their order.
func (p *Plan) beginSession(dryRun bool) (*hostsetup.Session, error) {
	requests := make([]hostsetup.Request, len(p.recipe.Series))
	for i := range requests {
		series := &p.recipe.Series[i]
		requests[i] = hostsetup.Request{Series: series.Label(), Workload: series.Attach == nil}
		for _, knob := range series.Host {
			requests[i].Settings = append(requests[i].Settings, hostsetup.Setting(knob))
		}
	}
	return hostsetup.Begin(requests, hostsetup.Options{Root: p.options.Root, DryRun: dryRun})
}

// checkHost finds the knobs that this host lacks. Rights are checked only when
// the run starts, so that anyone can see a plan.
func (p *Plan) checkHost() error {
	session, err := p.beginSession(true)
	if err != nil {
		return err
	}
	return session.Close()
}

// openHost sets the host up and takes its fingerprint, before the run directory exists.
func (p *Plan) openHost(watcher Watcher) (*host, error) {
	session, err := p.beginSession(false)
	if err != nil {
		return nil, err
	}
	first := &p.recipe.Series[0]
	h := &host{
		record: rundir.Host{Name: rundir.LocalHost}, machine: capture.Host{Root: cmp.Or(p.options.Root, "/"), Dir: first.Dir},
		session: session, request: map[*resolved.Series]int{}, alike: true,
	}
	for i := range p.recipe.Series {
		series := &p.recipe.Series[i]
		h.request[series] = i
		h.alike = h.alike && slices.Equal(series.Host, first.Host) && (series.Attach == nil) == (first.Attach == nil)
	}
	if err := h.enter(first); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	if h.machine.Root == "/" {
		h.cgroupHome = launch.CgroupHome(os.DirFS("/"), os.Geteuid())
	} else {
		h.note(rundir.Note{
			Code: "host_rehearsed", Warning: true,
			Message: "The host's facts and settings are those of the tree given with --root, not of the machine that " +
				"was measured.",
		})
	}
	h.record.Fingerprint, h.record.Unreadable = h.machine.Fingerprint()
	h.recordAffinity()
	h.recordKnobs()
	h.record.Before = h.machine.Conditions()
	for _, note := range h.record.Notes {
		watcher.Say(note.Message)
	}
	return h, nil
}

// enter makes the series' knobs hold, just before one of its executions.
func (h *host) enter(series *resolved.Series) (err error) {
	_, h.process, err = h.session.Enter(h.request[series])
	return err
}

// confine applies the knobs that belong to the workload's process.
func (h *host) confine(request *launch.Request) {
	request.MemoryNodes, request.NoASLR, request.NoHugePages = h.process.MemoryNodes, h.process.NoASLR, h.process.NoHugePages
	if !h.process.Grouped {
		request.CPUs = h.process.CPUs
	}
}

// close reads the conditions and the knobs again, and puts the host back.
func (h *host) close() error {
	h.record.After = h.machine.Conditions()
	h.recordKnobs()
	return h.session.Close()
}

func (h *host) note(note rundir.Note) {
	if !slices.Contains(h.record.Notes, note) {
		h.record.Notes = append(h.record.Notes, note)
	}
}

// recordAffinity corrects the fingerprint, which was read in perfrig's own
// process. That is not confined.
func (h *host) recordAffinity() {
	if h.alike && len(h.process.CPUs) > 0 {
		h.machine.CPUs = h.process.CPUs
		h.record.Fingerprint[rundir.FactCPUAffinity] = topology.Set(h.process.CPUs).String()
	}
	if h.alike && len(h.process.MemoryNodes) > 0 {
		h.record.Fingerprint[rundir.FactMemoryAffinity] = topology.Set(h.process.MemoryNodes).String()
	}
}

// recordKnobs stores each knob as requested and as effective. The effective
// values also become facts, so that a comparison sees them.
func (h *host) recordKnobs() {
	knobs, otherRun := h.session.Review()
	if otherRun != 0 {
		h.note(rundir.Note{
			Code: "host_tuned_by_another_run", Warning: true,
			Message: fmt.Sprintf("Another perfrig (pid %d) has tuned this host for its own run, "+
				"and puts it back when that ends.", otherRun),
			Next: "Run again when it has ended.",
		})
	}
	h.record.Knobs = nil
	values := map[string][]string{}
	for _, knob := range knobs {
		h.record.Knobs = append(h.record.Knobs, rundir.Knob(knob))
		switch {
		case knob.Effective == "":
		case len(knob.Series) > 0:
			values[knob.Name] = append(values[knob.Name], knob.Effective+" for "+strings.Join(knob.Series, ", "))
		default:
			values[knob.Name] = append(values[knob.Name], knob.Effective)
		}
	}
	for name, all := range values {
		h.record.Fingerprint[rundir.FactKnobPrefix+name] = strings.Join(all, "; ")
	}
}
