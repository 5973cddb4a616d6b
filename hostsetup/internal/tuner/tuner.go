// Package tuner applies knobs under the journal, and takes them back.
//
// Each process's changes are one layer of the journal, written ahead of the
// changes themselves, so whoever comes next can undo them.
package tuner

import (
	"errors"
	"fmt"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/hostsetup/internal/knobs"
	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/sudo"
)

// Setting asks for a knob.
type Setting = knobs.Setting

// Request is the settings that should hold together.
type Request struct {
	Settings []Setting
	// Workload is set when the caller starts the processes that the settings are
	// for. Those that a process can have for itself then leave the host alone.
	Workload bool
}

// Outcome is what became of a knob.
type Outcome struct {
	Name, Requested string
	Effective       string // empty if it was skipped
	Reason          string // why the two differ
	Undone          string // what was found changed when it was read again
}

// Write is one change to the host.
type Write struct{ Knob, Path, From, To string }

// Process is what the caller does to each process of the workload.
type Process struct {
	CPUs, MemoryNodes []int
	NoASLR, NoTHP     bool
	// Grouped says that Admit does the pinning, since the CPUs may be out of
	// reach until then.
	Grouped bool
}

// Result is what a request came to, or would.
type Result struct {
	Knobs   []Outcome
	Writes  []Write
	Process Process
}

// Host is a machine to tune. Whatever Apply changed comes back at Close, unless
// Keep was called.
type Host struct {
	// Guarded starts a guardian before the first write. Without one, only the journal protects.
	Guarded bool

	tree     *tree.Tree
	settings tree.Settings

	lock     *journal.Lock
	guardian *guardian
	journal  *journal.Journal // as loaded under the lock
	layer    *journal.Layer   // this process's changes, on top of the journal
	plan     *knobs.Plan      // in force
	system   string           // the part of that plan's request that changes the host
}

// Open gives the host whose sys/ and proc/ lie under root. Nothing outside root
// is touched.
func Open(root string) (*Host, error) {
	t, err := tree.Open(root)
	if err != nil {
		return nil, err
	}
	return &Host{tree: t, settings: t}, nil
}

// Plan tells what Apply would do, and needs no rights.
func (h *Host) Plan(request Request) (result *Result, err error) {
	err = sudo.AsRoot(func() error {
		plan, err := knobs.Make(h.settings, planRequest(request))
		if err != nil { // what stands in the way may be optional, and skipped for lack of rights
			if lesser, lesserErr := h.makePlan(request); lesserErr == nil {
				plan, err = lesser, nil
			}
		}
		if err == nil {
			result = h.result(plan, plan.Targets)
		}
		return err
	})
	return result, err
}

// Reserve finds all that would keep Apply from starting, and keeps any other
// perfrig from tuning the host until Close.
func (h *Host) Reserve(request Request) error {
	return sudo.AsRoot(func() error {
		_, err := h.reserve(request)
		return err
	})
}

// Apply brings a request about, in place of the one before. If any of it fails,
// all of it is undone.
func (h *Host) Apply(request Request) (result *Result, err error) {
	err = sudo.AsRoot(func() error {
		system := fmt.Sprint(request.Workload, knobs.SystemPart(planRequest(request).Settings))
		if system != h.system {
			if err := h.undo(); err != nil {
				return err
			}
		}
		if result, err = h.apply(request); err != nil {
			return h.rollBack(err)
		}
		h.system = system
		return nil
	})
	return result, err
}

// Admit readies the host for an execution, whose first process is held before
// its exec: it moves that into the shield, and drops the caches if asked to.
func (h *Host) Admit(pid int) error {
	if h.plan == nil {
		return nil
	}
	process := h.plan.Process
	return sudo.AsRoot(func() error {
		if process.Group {
			if err := h.tree.Admit(pid, process.CPUs); err != nil {
				return fmt.Errorf("cannot move the workload to %s: %w", h.tree.Show(tree.Group), err)
			}
		}
		if process.DropCaches {
			if err := h.tree.DropCaches(); err != nil {
				return fmt.Errorf("cannot drop the caches: %s: %w", h.tree.Show(tree.DropCachesFile), err)
			}
		}
		return nil
	})
}

// Keep makes what was applied stay until Restore.
func (h *Host) Keep() error {
	if h.layer == nil {
		return nil
	}
	return sudo.AsRoot(func() error {
		owners := h.layer.Owners
		h.layer.Owners = nil
		for _, outcome := range h.plan.Outcomes {
			h.layer.Knobs = append(h.layer.Knobs, journal.Knob(outcome))
		}
		if err := h.journal.Save(h.tree); err != nil {
			h.layer.Owners = owners
			return h.rollBack(err)
		}
		h.layer = nil
		return nil
	})
}

// Close undoes what was applied. If that fails, the journal stays, and Restore
// or any later perfrig tries again.
func (h *Host) Close() error {
	err := sudo.AsRoot(func() error {
		defer h.release()
		return h.undo()
	})
	return errors.Join(err, h.tree.Root.Close())
}

func planRequest(request Request) knobs.Request {
	return knobs.Request{Settings: request.Settings, Workload: request.Workload}
}

func (h *Host) result(plan *knobs.Plan, written []knobs.Target) *Result {
	p := plan.Process
	result := &Result{Process: Process{CPUs: p.CPUs, MemoryNodes: p.Nodes, NoASLR: p.NoASLR, NoTHP: p.NoTHP, Grouped: p.Group}}
	for _, o := range plan.Outcomes {
		result.Knobs = append(result.Knobs, Outcome{Name: o.Name, Requested: o.Requested, Effective: o.Effective, Reason: o.Reason})
	}
	for _, target := range written {
		if !target.Holds() {
			result.Writes = append(result.Writes, Write{target.Knob, h.tree.Show(target.Path), target.From, target.To})
		}
	}
	return result
}
