package tuner

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/hostsetup/internal/knobs"
	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/sudo"
)

// Recheck reads the applied knobs again, and tells in Undone of any that no
// longer holds.
func (h *Host) Recheck() []Outcome {
	if h.plan == nil {
		return nil
	}
	outcomes := h.result(h.plan, nil).Knobs
	h.markUndone(outcomes, h.plan.Targets)
	return outcomes
}

// Standing returns the knobs of the setups in force, each read again, and the
// process id of another perfrig whose run has changed the host, if there is one.
func (h *Host) Standing() (outcomes []Outcome, otherRun int) {
	if _, err := h.tree.Root.Lstat(journal.File); err != nil {
		return nil, 0
	}
	j, _, err := journal.Load(h.tree)
	if err != nil {
		return nil, 0 // Recover tells of it
	}
	var targets []knobs.Target
	for _, layer := range j.Layers {
		later := map[string]bool{}
		for _, entry := range layer.Entries {
			later[entry.Path] = entry.After != ""
		}
		targets = slices.DeleteFunc(targets, func(t knobs.Target) bool { return later[t.Path] })
		if !layer.Standing() {
			if h.layer == nil && layer.Alive() {
				otherRun = layer.Owners[0].PID
			}
			continue
		}
		for _, knob := range layer.Knobs {
			if knob.Effective != "" {
				outcomes = slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Name == knob.Name })
				outcomes = append(outcomes, Outcome{Name: knob.Name, Requested: knob.Requested, Effective: knob.Effective, Reason: knob.Reason})
			}
		}
		for _, entry := range layer.Entries {
			if entry.After != "" {
				targets = append(targets, knobs.Target{Knob: entry.Knob, Path: entry.Path, To: entry.After})
			}
		}
	}
	h.markUndone(outcomes, targets)
	return outcomes, otherRun
}

// markUndone passes over what cannot be read: a policy whose CPUs went offline,
// an interrupt that was freed, or a register without root.
func (h *Host) markUndone(outcomes []Outcome, targets []knobs.Target) {
	changes := map[string][]string{}
	_ = sudo.AsRoot(func() error { // failing that, nothing is known to have changed
		for _, t := range targets {
			value, err := h.settings.Get(t.Path)
			if t.To == "" || err != nil && !errors.Is(err, fs.ErrNotExist) || tree.Same(t.Path, value, t.To) {
				continue
			}
			if place, _ := tree.PlaceOf(t.Path); err == nil || place.Stage == tree.Cgroup {
				changes[t.Knob] = append(changes[t.Knob], fmt.Sprintf("%s reads %.80q, not %q", h.tree.Show(t.Path), value, t.To))
			}
		}
		return nil
	})
	for i := range outcomes {
		changed := changes[outcomes[i].Name]
		if len(changed) == 0 {
			continue
		}
		undone := changed[0]
		if len(changed) > 1 {
			undone += fmt.Sprintf(", and %d more changed", len(changed)-1)
		}
		if running := h.daemons(); len(running) > 0 {
			var names []string
			for _, d := range running {
				names = append(names, d.name)
			}
			undone += "; running: " + strings.Join(names, ", ")
		}
		outcomes[i].Undone = undone
	}
}
