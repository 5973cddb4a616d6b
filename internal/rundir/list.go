package rundir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Entry is a run in a listing. Manifest is nil when Err says why it cannot be read.
type Entry struct {
	Dir      string
	Manifest *Manifest
	Err      error
	Started  time.Time
}

// List returns the runs under root, newest first.
func List(root string) ([]Entry, error) {
	folders, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, folder := range folders {
		entry := Entry{Dir: filepath.Join(root, folder.Name())}
		if !IsRun(entry.Dir) {
			continue
		}
		if entry.Manifest, entry.Err = ReadManifest(entry.Dir); entry.Err == nil {
			entry.Started = entry.Manifest.Started
		} else if info, err := os.Stat(filepath.Join(entry.Dir, ManifestFile)); err == nil {
			entry.Started = info.ModTime()
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.Dir, a.Dir))
	})
	return entries, nil
}

// State is the run's status, or "killed" if it never got to store its last
// one, or "unreadable".
func (e Entry) State() string {
	switch {
	case e.Manifest == nil:
		return "unreadable"
	case e.Manifest.Status == Running && !IsActive(e.Dir):
		return "killed"
	}
	return string(e.Manifest.Status)
}

// Executions counts those that were stored.
func (e Entry) Executions() int {
	file, err := os.Open(filepath.Join(e.Dir, ExecutionsFile))
	if err != nil {
		return 0
	}
	defer file.Close()
	count := 0
	_ = eachLine(file, func(int, []byte) error { count++; return nil }) // as far as it can be read
	return count
}

// Size adds up the run's files.
func (e Entry) Size() (size int64) {
	_ = filepath.WalkDir(e.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// Remove deletes the run. Of one that is only linked here, it deletes the link.
func (e Entry) Remove() error { return os.RemoveAll(e.Dir) }
