package tuner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/sudo"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/units"
)

// Restore undoes every setup, and whatever a run left behind. It returns the
// writes that it made, also beside an error; with dryRun, those that it would.
func (h *Host) Restore(dryRun bool) (writes []Write, err error) {
	err = sudo.AsRoot(func() error {
		j, outdated, err := journal.Load(h.tree)
		switch {
		case err != nil || len(j.Layers) == 0 && !outdated:
			return err
		case dryRun:
			writes = h.pending(j)
			return nil
		}
		if err := h.tree.Writable(); err != nil {
			return fmt.Errorf("restoring %s %w", h.tree.Show("sys"), err)
		}
		if err := h.takeLock(); err != nil {
			return err
		}
		// With owners, what is left over is finished by the guardian or the next perfrig.
		if len(h.journal.Layers) > 0 {
			_ = h.startGuardian() // restoring without one is better than not restoring
		}
		for _, layer := range h.journal.Layers {
			layer.Owners = h.owners()
		}
		_ = h.journal.Save(h.tree) // nor may a full disk stand in the way
		writes, err = h.undoOwned()
		return err
	})
	return writes, err
}

// pending lists the settings that differ from what the first layer found.
func (h *Host) pending(j *journal.Journal) []Write {
	var originals []journal.Entry
	seen := map[string]bool{}
	for _, layer := range j.Layers {
		for _, entry := range layer.Entries {
			if _, known := tree.PlaceOf(entry.Path); known && !seen[entry.Path] {
				seen[entry.Path], originals = true, append(originals, entry)
			}
		}
	}
	var writes []Write
	for _, entry := range slices.Concat(inRestoreOrder(originals)...) {
		value, err := h.settings.Get(entry.Path)
		if err != nil {
			value = entry.After
		}
		if value != "" && h.isBack(entry) != nil {
			writes = append(writes, Write{entry.Knob, h.tree.Show(entry.Path), value, entry.Before})
		}
	}
	return writes
}

// undo takes back this process's own layer.
func (h *Host) undo() error {
	h.plan, h.system = nil, ""
	if h.layer == nil {
		return nil
	}
	h.layer = nil
	_, err := h.undoOwned()
	return err
}

// undoOwned undoes the layers that are not meant to stay, from the top. It goes
// on past errors, and leaves in the journal just what a retry needs.
func (h *Host) undoOwned() ([]Write, error) {
	var writes []Write
	var undone []*journal.Layer
	failures := map[string]error{}
	for _, layer := range slices.Backward(h.journal.Layers) {
		if layer.Standing() {
			break
		}
		// An earlier value supersedes whatever a later layer failed to put back.
		for _, entry := range layer.Entries {
			delete(failures, entry.Path)
		}
		for _, stage := range inRestoreOrder(layer.Entries) {
			writes = append(writes, h.putBack(stage, failures)...)
		}
		undone = append(undone, layer)
	}
	h.keepForRetry(undone, failures)
	h.journal.Layers = slices.DeleteFunc(h.journal.Layers, func(l *journal.Layer) bool { return len(l.Entries) == 0 })
	return writes, errors.Join(h.restoreError(failures), h.journal.Save(h.tree))
}

// keepForRetry thins the layers, given from the top, to the first originals of
// what failed, and of what is back but may change when a retry succeeds: SMT
// brings up CPUs that were offline, and boost overwrites the limits.
func (h *Host) keepForRetry(layers []*journal.Layer, failures map[string]error) {
	firstFailed := tree.Limits // no later stage acts on another
	for path := range failures {
		if place, known := tree.PlaceOf(path); known {
			firstFailed = min(firstFailed, place.Stage)
		}
	}
	atRisk := func(entry journal.Entry) bool {
		place, _ := tree.PlaceOf(entry.Path)
		return firstFailed < place.Stage && place.Stage <= tree.Limits && h.isBack(entry) == nil
	}
	seen := map[string]bool{}
	for _, layer := range slices.Backward(layers) {
		layer.Entries = slices.DeleteFunc(layer.Entries, func(entry journal.Entry) bool {
			needed := !seen[entry.Path] && (failures[entry.Path] != nil || atRisk(entry))
			seen[entry.Path] = true
			return !needed
		})
	}
}

// inRestoreOrder groups entries by stage. The control group is taken apart
// first, in reverse. CPUs come online before, and go offline after, all the
// rest, since an offline CPU's settings cannot be reached.
func inRestoreOrder(entries []journal.Entry) [][]journal.Entry {
	const takeApart, offline, smtOff = -1, tree.Cgroup + 1, tree.Cgroup + 2
	stages := map[tree.Stage][]journal.Entry{}
	for _, entry := range entries {
		place, _ := tree.PlaceOf(entry.Path)
		stage := place.Stage
		switch {
		case stage == tree.Cgroup:
			stage = takeApart
		case stage == tree.Hotplug && entry.Before == "0":
			stage = offline
		case stage == tree.SMT && entry.Before == "off":
			stage = smtOff
		}
		stages[stage] = append(stages[stage], entry)
	}
	slices.Reverse(stages[takeApart])
	slices.Reverse(stages[tree.Limits]) // reversed, a safe order of lower and upper limit is safe again
	var ordered [][]journal.Entry
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		ordered = append(ordered, stages[stage])
	}
	return ordered
}

// putBack restores the entries of one stage. It goes over them again after any
// write, since one write may overwrite, or make room for, another.
func (h *Host) putBack(entries []journal.Entry, failures map[string]error) []Write {
	const attempts = 3
	if place, _ := tree.PlaceOf(entries[0].Path); place.Stage == tree.Limits && h.settings.Real() {
		time.Sleep(50 * time.Millisecond) // let the limits show what turbo did to them
	}
	var writes []Write
	reported, refusals := map[string]bool{}, map[string]error{}
	for range attempts {
		var written []journal.Entry
		settled := true
		for _, entry := range entries {
			if h.isBack(entry) == nil {
				continue
			}
			from, _ := h.settings.Get(entry.Path)
			settled, refusals[entry.Path] = false, h.settings.Set(entry.Path, entry.Before)
			if refusals[entry.Path] != nil {
				continue
			}
			if written = append(written, entry); !reported[entry.Path] {
				reported[entry.Path] = true
				writes = append(writes, Write{entry.Knob, h.tree.Show(entry.Path), from, entry.Before})
			}
		}
		if settled {
			return writes
		}
		deadline := h.deadline()
		for _, entry := range written {
			_ = h.settle(entry.Path, entry.Before, deadline) // the next round tells
		}
	}
	for _, entry := range entries {
		if err := h.isBack(entry); err != nil {
			failures[entry.Path] = fmt.Errorf("%s should be %.80s: %w", h.tree.Show(entry.Path), entry.Before, cmp.Or(refusals[entry.Path], err))
		}
	}
	return writes
}

func (h *Host) isBack(entry journal.Entry) error {
	place, known := tree.PlaceOf(entry.Path)
	if !known {
		return errors.New("not a setting that perfrig changes")
	}
	if before, err := strconv.ParseInt(entry.Before, 10, 64); entry.Masked && err == nil {
		if now, ok := topology.Number(h.settings, entry.Path); ok && now > before {
			return nil
		}
	}
	err := h.differs(entry.Path, entry.Before)
	if place.Fleeting && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (h *Host) restoreError(failures map[string]error) error {
	if len(failures) == 0 {
		return nil
	}
	const shown = 5
	lines := []string{"THE HOST IS NOT RESTORED: " + units.Plural(len(failures), "setting") + " could not be put back"}
	for _, path := range slices.Sorted(maps.Keys(failures))[:min(shown, len(failures))] {
		lines = append(lines, "  "+failures[path].Error())
	}
	lines = append(lines,
		fmt.Sprintf("They stay in %s; try again with: %s", h.tree.Show(journal.File), h.command("restore")),
		"No knob can be set until then. To give them up instead, delete that file.")
	return errors.New(strings.Join(lines, "\n"))
}
