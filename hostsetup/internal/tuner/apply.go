package tuner

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/hostsetup/internal/knobs"
	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/units"
)

// The kernel applies a frequency limit from a work queue, so a read may lag the
// write by tens of milliseconds, and by more on a busy machine.
const (
	settleTime = 2 * time.Second
	settleStep = 2 * time.Millisecond
)

func (h *Host) makePlan(request Request) (*knobs.Plan, error) {
	converted := planRequest(request)
	converted.Refusal = func(path string) error {
		if err := h.tree.Writable(); err != nil {
			return fmt.Errorf("%s %w", h.tree.Show(path), err)
		}
		return nil
	}
	return knobs.Make(h.settings, converted)
}

// reserve plans under the lock if the request concerns the host at all, even
// when all of it holds: it may hold only until another run ends.
func (h *Host) reserve(request Request) (*knobs.Plan, error) {
	plan, err := h.makePlan(request)
	if err != nil || h.lock != nil || len(plan.Targets) == 0 && !plan.Process.DropCaches || h.tree.Writable() != nil {
		return plan, err
	}
	if _, err := h.acquire(); err != nil {
		return nil, err
	}
	return h.makePlan(request)
}

// apply plans again after hotplug and after turbo, since new CPUs bring
// policies that could not be read before, and turbo changes the others' range.
func (h *Host) apply(request Request) (*Result, error) {
	plan, err := h.reserve(request)
	if err != nil {
		return nil, err
	}
	var written []knobs.Target
	refused := map[string]string{}
	first := tree.SMT
	for _, last := range []tree.Stage{tree.Hotplug, tree.PolicyTurbo, tree.Cgroup} {
		due := slices.DeleteFunc(slices.Clone(plan.Targets), func(t knobs.Target) bool {
			place, _ := tree.PlaceOf(t.Path)
			return t.Holds() || place.Stage < first || place.Stage > last
		})
		if first = last + 1; len(due) == 0 {
			continue
		}
		if err := h.record(plan); err != nil {
			return nil, err
		}
		done, err := h.writeAll(due, refused)
		if err != nil {
			return nil, err
		}
		written = append(written, done...)
		if last != tree.Cgroup {
			if plan, err = h.planAgain(request, plan, last); err != nil {
				return nil, err
			}
		}
	}
	h.forget(plan, refused)
	h.plan = plan
	return h.result(plan, written), nil
}

// forget gives up the targets that the kernel refused, so that they are not
// later taken for undone, and says so in their knobs' outcomes.
func (h *Host) forget(plan *knobs.Plan, refused map[string]string) {
	if len(refused) == 0 {
		return
	}
	plan.Targets = slices.DeleteFunc(plan.Targets, func(t knobs.Target) bool { return refused[t.Path] != "" })
	for i, entry := range h.layer.Entries {
		if refused[entry.Path] != "" {
			h.layer.Entries[i].After = ""
		}
	}
	counts := map[string]int{}
	for _, knob := range refused {
		counts[knob]++
	}
	for i, outcome := range plan.Outcomes {
		if count := counts[outcome.Name]; count > 0 {
			plan.Outcomes[i].Reason = strings.TrimPrefix(outcome.Reason+"; the kernel refused "+units.Plural(count, "write"), "; ")
		}
	}
}

// planAgain keeps the targets and outcomes of the stages that are done: CPUs
// that went offline no longer show why they did.
func (h *Host) planAgain(request Request, old *knobs.Plan, done tree.Stage) (*knobs.Plan, error) {
	plan, err := h.makePlan(request)
	if err != nil {
		return nil, err
	}
	isDone := func(t knobs.Target) bool { place, _ := tree.PlaceOf(t.Path); return place.Stage <= done }
	finished := slices.DeleteFunc(slices.Clone(old.Targets), func(t knobs.Target) bool { return !isDone(t) })
	plan.Targets = append(finished, slices.DeleteFunc(plan.Targets, isDone)...)
	for i, outcome := range old.Outcomes {
		offlined := func(t knobs.Target) bool { return t.Knob == outcome.Name && t.Path != tree.SMTControl }
		if slices.ContainsFunc(finished, offlined) {
			plan.Outcomes[i] = outcome
		}
	}
	return plan, nil
}

// record journals all that a plan may change, and keeps what was there first.
func (h *Host) record(plan *knobs.Plan) error {
	if h.layer == nil {
		if err := h.startGuardian(); err != nil {
			return err
		}
		h.layer = &journal.Layer{Owners: h.owners()}
		h.journal.Layers = append(h.journal.Layers, h.layer)
	}
	known := map[string]int{}
	for i, entry := range h.layer.Entries {
		known[entry.Path] = i
	}
	for _, t := range slices.Concat(plan.Targets, plan.Saved) {
		place, _ := tree.PlaceOf(t.Path)
		switch at, seen := known[t.Path]; {
		case seen && t.To != "":
			h.layer.Entries[at] = journal.Entry{Knob: t.Knob, Path: t.Path, Before: h.layer.Entries[at].Before, After: t.To}
		case seen || t.Holds():
		case t.From == "" && place.Stage == tree.Cgroup: // it goes with the new group
		case !place.Accepts(t.From):
			return fmt.Errorf("cannot set %s: %s reads %.40q, which could not be written back", t.Knob, h.tree.Show(t.Path), t.From)
		default:
			known[t.Path] = len(h.layer.Entries)
			h.layer.Entries = append(h.layer.Entries, journal.Entry{Knob: t.Knob, Path: t.Path, Before: t.From, After: t.To, Masked: t.Masked})
		}
	}
	return h.journal.Save(h.tree)
}

func (h *Host) owners() []journal.Process {
	owners := []journal.Process{journal.ProcessOf(os.Getpid())}
	if h.guardian != nil {
		owners = append(owners, journal.ProcessOf(h.guardian.command.Process.Pid))
	}
	return owners
}

// writeAll writes the targets in order, then reads each back. It notes the
// knob of each soft one that did not take, by path, and returns the rest.
func (h *Host) writeAll(targets []knobs.Target, refused map[string]string) ([]knobs.Target, error) {
	var written []knobs.Target
	for _, t := range targets {
		err := h.settings.Set(t.Path, t.To)
		// The governor brings a preference with it, and may then refuse even that one.
		if err != nil && !t.Soft && h.differs(t.Path, t.To) != nil {
			return nil, fmt.Errorf("cannot set %s: writing %s to %s: %w", t.Knob, t.To, h.tree.Show(t.Path), err)
		}
	}
	deadline := h.deadline()
	for _, t := range targets {
		switch err := h.settle(t.Path, t.To, deadline); {
		case err == nil:
			written = append(written, t)
		case t.Soft:
			refused[t.Path] = t.Knob
		default:
			return nil, fmt.Errorf("cannot set %s: %s took %s but %w", t.Knob, h.tree.Show(t.Path), t.To, err)
		}
	}
	return written, nil
}

func (h *Host) deadline() time.Time {
	if !h.settings.Real() {
		return time.Now()
	}
	return time.Now().Add(settleTime)
}

// differs says how a setting is not as wanted.
func (h *Host) differs(path, want string) error {
	switch value, err := h.settings.Get(path); {
	case err != nil:
		return fmt.Errorf("cannot be read: %w", err)
	case !tree.Same(path, value, want):
		return fmt.Errorf("reads %.80s", value)
	}
	return nil
}

// settle is differs, but gives a frequency limit until the deadline.
func (h *Host) settle(path, want string, deadline time.Time) error {
	place, _ := tree.PlaceOf(path)
	for {
		err := h.differs(path, want)
		if err == nil || place.Stage != tree.Limits || !time.Now().Before(deadline) {
			return err
		}
		time.Sleep(settleStep)
	}
}

func (h *Host) rollBack(failure error) error {
	if h.layer == nil {
		return failure
	}
	if err := h.undo(); err != nil {
		return fmt.Errorf("%w\n%w", failure, err)
	}
	return fmt.Errorf("%w; every change was rolled back", failure)
}
