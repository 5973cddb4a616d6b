// Package journal keeps the earlier values of a host's settings on disk.
//
// The journal is a stack. Each setup and each run adds a layer with the values
// that it found, and layers are undone from the top. So a second setup keeps
// the first originals, and a run inside a setup goes back to the setup's values.
// It lives under /run, where only root can write and a reboot leaves nothing.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/topology"
)

// Format is the version of the journal. A later perfrig must restore what an
// earlier one set, so fields are added and never changed.
const Format = 1

// Where the journal lies, from the root.
const (
	Dir  = "run/perfrig"
	File = Dir + "/journal.json"
)

const maxSize = 64 << 20

// Journal is all that perfrig has changed on a host.
type Journal struct {
	Format int      `json:"format"`
	BootID string   `json:"boot_id"`
	Layers []*Layer `json:"layers"`
}

// Layer is the changes of one setup or run.
type Layer struct {
	// Owners are the processes that will undo it. A standing setup has none.
	Owners  []Process `json:"owners,omitempty"`
	Knobs   []Knob    `json:"knobs,omitempty"`
	Entries []Entry   `json:"entries"`
}

// Knob is what a setup came to.
type Knob struct {
	Name      string `json:"name"`
	Requested string `json:"requested"`
	Effective string `json:"effective"`
	Reason    string `json:"reason,omitempty"`
}

// Entry is one setting. After is empty when it was only saved, since a write
// elsewhere may change it.
type Entry struct {
	Knob   string `json:"knob"`
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after,omitempty"`
	// Masked marks a limit that is put back only if it reads lower. If it reads
	// higher, Before was a passing cap, which a write would make permanent.
	Masked bool `json:"masked,omitempty"`
}

// Standing reports whether the layer is meant to stay.
func (l *Layer) Standing() bool { return len(l.Owners) == 0 }

// Alive reports whether an owner still runs.
func (l *Layer) Alive() bool { return slices.ContainsFunc(l.Owners, Process.Alive) }

// Parse reads a journal.
func Parse(data []byte) (*Journal, error) {
	var j Journal
	switch err := json.Unmarshal(data, &j); {
	case j.Format > Format:
		return nil, fmt.Errorf("its format %d is newer than this perfrig reads; restore with the perfrig that wrote it", j.Format)
	case err != nil:
		return nil, fmt.Errorf("it is damaged (%w); put the settings back by hand or reboot, then delete it", err)
	case j.Format < 1 || slices.Contains(j.Layers, nil):
		return nil, errors.New("it was not written by perfrig; delete it")
	}
	return &j, nil
}

// Load returns the host's journal, which is empty if there is none. One from
// another boot describes settings that are gone: it comes back empty too, and
// outdated is set.
func Load(t *tree.Tree) (j *Journal, outdated bool, err error) {
	empty := &Journal{Format: Format, BootID: topology.Word(t, "proc/sys/kernel/random/boot_id")}
	data, err := read(t)
	if errors.Is(err, fs.ErrNotExist) {
		return empty, false, nil
	}
	if err == nil {
		j, err = Parse(data)
	}
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("the journal %s: %w", t.Show(File), err)
	case j.BootID != empty.BootID:
		return empty, true, nil
	}
	return j, false, nil
}

func read(t *tree.Tree) ([]byte, error) {
	for _, path := range []string{File, Dir} {
		if err := trusted(t, path); err != nil {
			return nil, err
		}
	}
	file, err := t.Root.Open(File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize))
}

// trusted refuses what anybody but root could have written, since root acts on it.
func trusted(t *tree.Tree, path string) error {
	info, err := t.Root.Lstat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is a link or a device; delete it", t.Show(path))
	case info.Mode()&0o022 != 0 || t.Real() && !ownedByRoot(info):
		return fmt.Errorf("%s can be written by others than root, so it is not trusted; delete it", t.Show(path))
	}
	return nil
}

// Save replaces the journal in one step, and returns once that is on disk. An
// empty journal is removed. The caller holds the lock.
func (j *Journal) Save(t *tree.Tree) error {
	if len(j.Layers) == 0 {
		if err := t.Root.Remove(File); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.MarshalIndent(j, "", " ")
	if err == nil {
		err = replace(t.Root, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write the journal %s: %w", t.Show(File), err)
	}
	return nil
}

func replace(root *os.Root, data []byte) error {
	const draft = File + ".new"
	_ = root.Remove(draft)   // left by a perfrig that was killed here
	defer root.Remove(draft) //nolint:errcheck // gone already, unless a step failed
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	// Whatever the umask, other users must be able to read it, to be warned.
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := root.Rename(draft, File); err != nil {
		return err
	}
	dir, err := root.Open(Dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
