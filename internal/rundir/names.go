package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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

var latest = regexp.MustCompile(`^latest(?:~(\d{1,9}))?$`)

// Locate turns the name of a run into its folder: latest, latest~1, or a
// folder's name under DefaultRoot. A path that exists, or a name that is no
// run's, comes back as it is.
func Locate(name string) (string, error) {
	if _, err := os.Stat(name); err == nil {
		if filepath.Base(name) == ManifestFile && IsRun(filepath.Dir(name)) {
			return filepath.Dir(name), nil
		}
		return name, nil
	}
	parts := latest.FindStringSubmatch(name)
	if parts == nil {
		if dir := filepath.Join(DefaultRoot, name); IsRun(dir) {
			return dir, nil
		}
		return name, nil
	}
	back, _ := strconv.Atoi(parts[1]) // none means 0
	entries, err := List(DefaultRoot)
	switch {
	case err != nil:
		return "", err
	case len(entries) == 0:
		return "", fmt.Errorf("no runs under ./%s: name a path, or make a run with: perfrig run demo", DefaultRoot)
	case back >= len(entries):
		return "", fmt.Errorf("%s: ./%s goes back only to latest~%d", name, DefaultRoot, len(entries)-1)
	}
	return entries[back].Dir, nil
}
