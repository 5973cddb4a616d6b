package energy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

// pollInterval is far below the minute or more that a meter takes to wrap at full load.
const pollInterval = 5 * time.Second

// eventDomains are the events of the PMU "power", from Linux's arch/x86/events/rapl.c.
var eventDomains = map[string]string{
	"energy-pkg": "package", "energy-cores": "cores", "energy-ram": "dram", "energy-gpu": "gpu",
	"energy-psys": "platform",
}

type capture struct {
	probe.Idle
	root   fs.FS
	folder string
	amd    []topology.Package
	record metrics.Energy

	counting *perfevent.Counting
	zones    []*zone
	started  time.Time
	stop     func() // ends the polling, and waits for it
}

func newCapture() (probe.Capture, error) { return &capture{root: os.DirFS("/"), stop: func() {}}, nil }

func (c *capture) Prepare(_ context.Context, e *probe.Execution) error {
	c.folder, c.amd = e.Folder, amdPackages(c.root)
	return nil
}

// planEvents names each event after its domain.
func planEvents(host *perfevent.Host, amd []topology.Package) (perfevent.Plan, error) {
	pmu, found := host.PMU("power")
	if !found {
		return perfevent.Plan{}, nil
	}
	var groups [][]string
	for _, event := range pmu.Events() {
		if domain := eventDomains[event]; domain != "" {
			groups = append(groups, []string{"power/" + event + ",name=" + domain + "/"})
		}
	}
	plan, err := host.Plan(groups)
	if len(amd) == 0 {
		return plan, err
	}
	var oneForEach []int
	for _, socket := range amd {
		listed := socket.CPUs.Intersect(pmu.CPUs)
		oneForEach = append(oneForEach, listed[:min(1, len(listed))]...)
	}
	for _, group := range plan.Groups {
		group.Events[0].CPUs = oneForEach
	}
	return plan, err
}

func (c *capture) Attach(probe.Target) error {
	host := perfevent.At(c.root)
	plan, _ := planEvents(host, c.amd) // if sysfs makes no sense, powercap is left
	c.counting = host.Count(plan, perfevent.Target{})
	var err error
	if len(c.counting.Counters) == 0 {
		c.zones, err = openZones(c.root, len(c.amd) > 0)
	}
	c.started = time.Now()
	switch {
	case len(c.counting.Counters) > 0:
		c.record.Source = "perf"
	case len(c.zones) > 0:
		c.record.Source = "powercap"
		c.poll()
	case len(c.counting.Refused) > 0:
		refusal := c.counting.Refused[0]
		c.lacks("energy", refusal.State, refusal.Reason, refusal.Remedy)
	case errors.Is(err, fs.ErrPermission):
		c.lacks("energy", perfevent.Denied, "only root may read the meters in /sys/class/powercap",
			"run perfrig with sudo")
	case err != nil:
		c.lacks("energy", perfevent.NotCounted, err.Error(), "")
	default:
		c.lacks("energy", perfevent.Unsupported, "this host has no energy meters (RAPL)",
			"use Intel or AMD bare metal, with the module rapl or intel_rapl_msr")
	}
	return nil
}

func (c *capture) lacks(name, state, reason, remedy string) {
	c.record.Unavailable = append(c.record.Unavailable, rundir.Unavailable{
		Name: name, State: state, Reason: reason, Remedy: remedy,
	})
}

func (c *capture) poll() {
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for halted := false; !halted; {
			select {
			case <-done:
				halted = true
			case <-time.After(pollInterval):
			}
			for _, z := range c.zones {
				z.advance()
			}
		}
	})
	c.stop = sync.OnceFunc(func() { close(done); polling.Wait() })
}

func (c *capture) Halt() {
	if c.counting != nil {
		c.counting.Stop()
		c.stop()
		c.record.Duration = time.Since(c.started)
	}
}

func (c *capture) Collect(context.Context, *rundir.Captured) error {
	if c.counting == nil {
		return nil
	}
	c.total()
	return probe.StoreJSON(c.folder, metrics.EnergyFile, c.record)
}

// total drops a whole domain when one of its meters failed.
func (c *capture) total() {
	c.record.Joules = map[string]float64{}
	var failed []string
	add := func(domain string, joules float64, err error) {
		if c.record.Joules[domain] += joules; err != nil {
			failed = append(failed, domain)
			c.lacks("energy_"+domain, perfevent.NotCounted, err.Error(), "")
		}
	}
	for _, counter := range c.counting.Counters {
		reading, err := counter.Read()
		add(counter.Name, float64(reading.Count)*counter.Scale, err)
	}
	for _, z := range c.zones {
		add(z.domain, float64(z.used)/1e6, z.err)
	}
	for _, domain := range failed {
		delete(c.record.Joules, domain)
	}
}

func (c *capture) Close() {
	c.stop()
	closeZones(c.zones)
	if c.counting != nil {
		c.counting.Close()
	}
}
