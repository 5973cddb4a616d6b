package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/launch"
)

// HostOptions say how the host is set up.
type HostOptions struct {
	// Root holds the sys/ and proc/ to read and tune. The default is /.
	Root string
	// Guard is the arguments with which this program calls hostsetup.Guard.
	Guard []string
}

// host is this machine for the length of a run.
type host struct {
	record rundir.Host
	root   string
	setup  *hostsetup.Host

	tunings  []*tuning
	tuningOf map[*resolved.Series]*tuning
	current  *tuning
	standing []hostsetup.Outcome // of host setup, when last read
}

// tuning is one request for knobs, and the series that share it.
type tuning struct {
	request hostsetup.Request
	series  []string
	result  *hostsetup.Result // nil until it was first applied
}

// surveyHost groups the series by their knobs. It changes nothing.
func (p *Plan) surveyHost() (*host, error) {
	h := &host{
		record: rundir.Host{Name: rundir.LocalHost}, root: cmp.Or(p.options.Host.Root, "/"),
		tuningOf: map[*resolved.Series]*tuning{},
	}
	var err error
	if h.setup, err = hostsetup.Open(h.root, p.options.Host.Guard...); err != nil {
		return nil, err
	}
	h.readStanding()
	byRequest := map[string]*tuning{}
	for i := range p.recipe.Series {
		series := &p.recipe.Series[i]
		request := h.requestOf(series)
		key := fmt.Sprint(request)
		if byRequest[key] == nil {
			byRequest[key] = &tuning{request: request}
			h.tunings = append(h.tunings, byRequest[key])
		}
		h.tuningOf[series] = byRequest[key]
		byRequest[key].series = append(byRequest[key].series, series.Label())
	}
	return h, nil
}

func (h *host) requestOf(series *resolved.Series) hostsetup.Request {
	request := hostsetup.Request{Workload: series.Attach == nil}
	// A standing shield is there for the workload. A recipe's own comes later, and wins.
	if at := slices.IndexFunc(h.standing, func(o hostsetup.Outcome) bool { return o.Name == "shield" }); at >= 0 && request.Workload {
		request.Settings = append(request.Settings, hostsetup.Setting{Name: "shield", Value: h.standing[at].Effective, Optional: true})
	}
	for _, knob := range series.Host {
		request.Settings = append(request.Settings, hostsetup.Setting(knob))
	}
	return request
}

// eachRequest calls visit for every tuning that asks for anything.
func (h *host) eachRequest(visit func(*tuning) error) error {
	for _, t := range h.tunings {
		if len(t.request.Settings) == 0 {
			continue
		}
		if err := visit(t); err != nil && len(h.tunings) > 1 {
			return fmt.Errorf("%s: %w", t.series[0], err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkHost finds the knobs that this host lacks. Rights are checked only when
// the run starts, so that anyone can see a plan.
func (p *Plan) checkHost() error {
	h, err := p.surveyHost()
	if err != nil {
		return err
	}
	defer h.setup.Close()
	return h.eachRequest(func(t *tuning) error {
		_, err := h.setup.Plan(t.request)
		return err
	})
}

// openHost sets the host up and takes its fingerprint, before the run directory exists.
func (p *Plan) openHost(_ context.Context, watcher Watcher) (*host, error) {
	h, err := p.surveyHost()
	if err != nil {
		return nil, err
	}
	first := &p.recipe.Series[0]
	if err = h.eachRequest(func(t *tuning) error { return h.setup.Reserve(t.request) }); err == nil {
		err = h.enter(first)
	}
	if err != nil {
		return nil, errors.Join(err, h.setup.Close())
	}
	if h.root != "/" {
		h.note(rundir.Note{
			Code: "host_rehearsed", Warning: true,
			Message: "The host's facts and settings are those of the tree given with --root, not of the machine that was measured.",
		})
	}
	h.record.Fingerprint, h.record.Unreadable = capture.Fingerprint(h.root, first.Dir)
	h.record.Before = capture.Conditions(h.root, h.pinned()...)
	h.recordKnobs()
	for _, note := range h.record.Notes {
		watcher.say(note.Message)
	}
	return h, nil
}

// enter makes the series' knobs hold, just before one of its executions.
func (h *host) enter(series *resolved.Series) error {
	next := h.tuningOf[series]
	if next == h.current {
		return nil
	}
	h.recheck()
	h.current = nil
	result, err := h.setup.Apply(next.request)
	if err != nil {
		return err
	}
	if next.result == nil {
		next.result = result
	}
	h.current = next
	return nil
}

// confine applies the knobs that belong to the workload's process.
func (h *host) confine(series *resolved.Series, request *launch.Request) {
	process := h.tuningOf[series].result.Process
	request.MemoryNodes, request.NoASLR, request.NoHugePages = process.MemoryNodes, process.NoASLR, process.NoTHP
	if !process.Grouped {
		request.CPUs = process.CPUs
	}
}

// adopt gets the workload's process while it is held before its exec.
func (h *host) adopt(pid int) error { return h.setup.Admit(pid) }

// pinned returns the workload's CPUs, if the whole run has the same knobs.
func (h *host) pinned() []int {
	if len(h.tunings) > 1 {
		return nil
	}
	return h.tunings[0].result.Process.CPUs
}

// close reads the conditions and the knobs again, and puts the host back.
func (h *host) close() error {
	h.record.After = capture.Conditions(h.root, h.pinned()...)
	h.recheck()
	h.readStanding()
	h.recordKnobs()
	return h.setup.Close()
}
