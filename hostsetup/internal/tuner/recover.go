package tuner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/sudo"
	"github.com/perfrig/perfrig/internal/units"
)

// Recover restores what a perfrig left behind that died together with its
// guardian. Without the rights, or with dryRun, it only tells of it. The notice
// is empty when there was nothing of the kind.
func (h *Host) Recover(dryRun bool) (notice string, err error) {
	if _, err := h.tree.Root.Lstat(journal.File); err != nil {
		return "", nil
	}
	err = sudo.AsRoot(func() error {
		j, outdated, err := journal.Load(h.tree)
		if err != nil {
			return err
		}
		// While only a guardian is left, taking the lock waits for it.
		orphaned := slices.ContainsFunc(j.Layers, func(l *journal.Layer) bool { return !l.Standing() && !l.Owners[0].Alive() })
		abandoned := slices.ContainsFunc(j.Layers, func(l *journal.Layer) bool { return !l.Standing() && !l.Alive() })
		if dryRun || h.tree.Writable() != nil {
			if abandoned {
				notice = "this host still has the settings of a perfrig that did not restore them; run: " + h.command("restore")
			}
			return nil
		}
		if !orphaned && !outdated {
			return nil
		}
		defer h.release()
		notice, err = h.acquire()
		if _, busy := errors.AsType[journal.BusyError](err); busy { // whoever came first has done it
			return nil
		}
		return err
	})
	return notice, err
}

// takeLock also loads the journal, which nobody else can change from then on.
func (h *Host) takeLock() (err error) {
	if h.lock == nil {
		if h.lock, err = journal.Acquire(h.tree); err != nil {
			return err
		}
	}
	var outdated bool
	if h.journal, outdated, err = journal.Load(h.tree); outdated {
		return h.journal.Save(h.tree)
	}
	return err
}

// acquire takes the lock. That it was free shows that every owner in the
// journal is gone, so it then undoes their layers.
func (h *Host) acquire() (notice string, err error) {
	defer func() {
		if err != nil {
			h.release()
		}
	}()
	if err := h.takeLock(); err != nil {
		return "", err
	}
	if !slices.ContainsFunc(h.journal.Layers, func(l *journal.Layer) bool { return !l.Standing() }) {
		return "", nil
	}
	writes, err := h.undoOwned()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("restored %s that an earlier perfrig left behind", units.Plural(len(writes), "host setting")), nil
}

func (h *Host) release() {
	if h.guardian != nil {
		h.guardian.dismiss()
	}
	if h.lock != nil {
		h.lock.Release()
	}
	h.guardian, h.lock = nil, nil
}

// command words a perfrig host command for this host.
func (h *Host) command(words ...string) string {
	line := append([]string{"perfrig", "host"}, words...)
	if root := h.tree.Root.Name(); root != "/" {
		line = append(line, "--root", root)
	}
	if h.tree.Real() {
		line = append([]string{"sudo"}, line...)
	}
	return resolved.Quote(line...)
}
