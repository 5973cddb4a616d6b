package topdown

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/sudo"
)

type capture struct {
	options
	planner  planner
	folder   string
	record   metrics.Record
	counting []*perfevent.Counting // for each of the record's cores

	started, halted time.Time
}

func newCapture(o options) (probe.Capture, error) { return &capture{options: o}, nil }

func (c *capture) Check(e *probe.Execution) error {
	_, _, err := c.plannerFor(e).plan()
	return err
}

func (c *capture) plannerFor(e *probe.Execution) planner {
	p := planner{options: c.options, root: os.DirFS("/"), host: perfevent.Local(), isRoot: sudo.IsRoot()}
	p.files = slices.Clone(p.files)
	for i, path := range p.files {
		if !filepath.IsAbs(path) {
			p.files[i] = filepath.Join(e.Dir, path)
		}
	}
	return p
}

func (c *capture) Prepare(_ context.Context, e *probe.Execution) error {
	c.folder, c.planner = e.Folder, c.plannerFor(e)
	if c.drill || c.spread {
		c.planner.before = recordBefore(e.Folder)
	}
	return nil
}

// recordBefore reads the latest record of the same series, whose folders differ
// only in their leading number. Without one the series starts from the top.
func recordBefore(folder string) metrics.Record {
	_, series, _ := strings.Cut(filepath.Base(folder), "-")
	siblings, _ := os.ReadDir(filepath.Dir(folder))
	latest, path := 0, ""
	for _, sibling := range siblings {
		number, rest, _ := strings.Cut(sibling.Name(), "-")
		if id, _ := strconv.Atoi(number); rest == series && id > latest {
			file := filepath.Join(filepath.Dir(folder), sibling.Name(), rundir.CapturedDir, metrics.RecordFile)
			if _, err := os.Stat(file); err == nil {
				latest, path = id, file
			}
		}
	}
	var record metrics.Record
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &record) != nil {
		return metrics.Record{}
	}
	return record
}

func (c *capture) Attach(target probe.Target) error {
	c.planner.allSystem = target.PID == 0
	plans, unavailable, err := c.planner.plan()
	if err != nil {
		return err
	}
	c.record = metrics.Record{Spread: c.spread, Drill: c.drill, Unavailable: unavailable}
	for _, plan := range plans {
		c.record.Cores = append(c.record.Cores, plan.Core)
		c.counting = append(c.counting, c.planner.host.Count(plan.Plan, perfevent.Target(target)))
	}
	c.started = time.Now()
	return nil
}

func (c *capture) Halt() {
	for _, counting := range c.counting {
		counting.Stop()
	}
	c.halted = time.Now()
}

func (c *capture) Collect(context.Context, *rundir.Captured) error {
	if c.started.IsZero() {
		return nil
	}
	for i, counting := range c.counting {
		if core := &c.record.Cores[i]; core.Model != nil {
			core.Model.Constants[metrics.Duration] = c.halted.Sub(c.started).Seconds()
			read(counting, core)
		}
	}
	return probe.StoreJSON(c.folder, metrics.RecordFile, c.record)
}

func (c *capture) Close() {
	for _, counting := range c.counting {
		counting.Close()
	}
}

// read keeps the groups as the kernel ran them, which may be more than were planned.
func read(counting *perfevent.Counting, core *metrics.Core) {
	refused, places := slices.Clone(counting.Refused), map[int]int{}
	for _, counter := range counting.Counters {
		reading, err := counter.Read()
		if err != nil {
			refused = append(refused, &perfevent.Refusal{
				Event: counter.Name, State: perfevent.NotCounted, Reason: err.Error(),
			})
			continue
		}
		if _, seen := places[counter.Group]; !seen {
			places[counter.Group] = len(core.Groups)
			core.Groups = append(core.Groups, metrics.Group{
				Enabled: reading.Enabled, Running: reading.Running, Counts: map[string]uint64{},
			})
		}
		core.Groups[places[counter.Group]].Counts[counter.Name] = reading.Count
		core.UserOnly = core.UserOnly || counter.UserOnly
	}
	core.Unavailable = perfevent.AddRefusals(core.Unavailable, refused...)
}
