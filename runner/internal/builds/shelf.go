package builds

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
)

// version is one content of a path. It is either in place or on the shelf.
type version struct {
	stored string // its name on the shelf
	absent bool   // there is no such file
	copied bool   // it is in place, and the shelf has a copy in case a build overwrites it
	lost   bool   // a build overwrote it, and there was no copy
	size   int64
}

func (v *version) copy() string { return v.stored + ".copy" }

// state gives the version of each path that builds have written.
type state map[string]*version

// shelf holds the versions that are not in place.
//
// They change places by renaming. That costs no writes which could disturb the
// next execution, and what a workload does to its own files stays with them.
type shelf struct {
	dir     string
	count   int
	inPlace state
	// appended has the paths to which a build has only added. They may be logs.
	appended map[string]bool
	versions map[string][]string // the names here of each path's versions
	stamps   map[string][]stamp  // that each path had after a build
}

func newShelf(dir string) shelf {
	return shelf{
		dir: dir, inPlace: state{}, appended: map[string]bool{},
		versions: map[string][]string{}, stamps: map[string][]stamp{},
	}
}

// newVersion is of a file as a build has left it, or of none if info is nil.
func (s *shelf) newVersion(path string, info fs.FileInfo) *version {
	s.count++
	v := &version{stored: filepath.Join(s.dir, strconv.Itoa(s.count)), absent: info == nil}
	s.versions[path] = append(s.versions[path], v.stored)
	if info != nil {
		v.size = info.Size()
		s.stamps[path] = append(s.stamps[path], stampOf(info))
	}
	return v
}

// protect copies the version that is in place.
func (s *shelf) protect(path string) error {
	v := s.inPlace[path]
	if v.absent || v.copied {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	err := copyFile(path, v.copy())
	if errors.Is(err, fs.ErrNotExist) {
		v.absent = true
		return nil
	}
	v.copied = err == nil
	return err
}

// record takes note of a path that a build has written. Before and after are nil where there was no file.
func (s *shelf) record(path string, before, after fs.FileInfo) error {
	old := s.inPlace[path]
	if old.copied && after != nil {
		same, extended := compare(old.copy(), path)
		if same {
			s.stamps[path] = append(s.stamps[path], stampOf(after))
			return nil
		}
		if extended && before != nil && os.SameFile(before, after) {
			s.appended[path] = true
		}
	}
	old.lost = !old.absent && !old.copied
	s.inPlace[path] = s.newVersion(path, after)
	if !old.copied {
		return nil
	}
	old.copied = false
	info, err := os.Lstat(old.copy())
	if err != nil {
		return err
	}
	s.stamps[path] = append(s.stamps[path], stampOf(info)) // edits that a build has overwritten need not be kept
	return os.Rename(old.copy(), old.stored)
}

// recordRemovals takes note of the files that a cleanup or a workload has removed.
func (s *shelf) recordRemovals() (err error) {
	for path, v := range s.inPlace {
		if !v.absent && !fresh.Exists(path) {
			err = errors.Join(err, s.record(path, nil, nil))
		}
	}
	return err
}

// arrange puts the wanted versions in place. Latest is what the last build left.
func (s *shelf) arrange(wanted, latest state) error {
	for path, v := range wanted {
		current := s.inPlace[path]
		if current == nil || current == v || v.lost {
			continue
		}
		var err error
		if s.appended[path] && hasGrown(path, current) {
			err = s.releaseLog(path, latest[path])
		} else {
			err = s.swap(path, v)
		}
		if err != nil {
			return fmt.Errorf("cannot put a build's %s in place: %w", path, err)
		}
	}
	return nil
}

func (s *shelf) swap(path string, v *version) error {
	current := s.inPlace[path]
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if err := current.takeFrom(path); err != nil {
		return err
	}
	s.inPlace[path] = v
	return v.putAt(path)
}

func hasGrown(path string, v *version) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Size() > v.size
}

// releaseLog stops swapping a file to which executions append as the builds did, and makes it whole.
func (s *shelf) releaseLog(path string, latest *version) error {
	current := s.inPlace[path]
	if current != latest {
		if err := s.swap(path, latest); err != nil {
			return err
		}
		if err := appendFrom(current.stored, current.size, path); err != nil {
			return err
		}
	}
	delete(s.inPlace, path)
	delete(s.versions, path)
	return nil
}

func (v *version) takeFrom(path string) error {
	v.copied = false
	err := move(path, v.stored)
	v.absent = errors.Is(err, fs.ErrNotExist)
	if v.absent {
		return nil
	}
	for _, cache := range bytecode(path) {
		err = errors.Join(err, move(cache, filepath.Join(v.stored+".cache", filepath.Base(cache))))
	}
	return err
}

func (v *version) putAt(path string) error {
	if v.absent {
		return nil
	}
	err := move(v.stored, path)
	if filepath.Ext(path) != ".py" {
		return err
	}
	caches, _ := os.ReadDir(v.stored + ".cache")
	for _, cache := range caches {
		from := filepath.Join(v.stored+".cache", cache.Name())
		err = errors.Join(err, move(from, filepath.Join(filepath.Dir(path), "__pycache__", cache.Name())))
	}
	return err
}

// bytecode returns Python's compiled copies of a module. They must travel with it, since Python
// takes two sources of one size that were written within one second for the same.
func bytecode(path string) []string {
	module, isPython := strings.CutSuffix(filepath.Base(path), ".py")
	if !isPython {
		return nil
	}
	folder := filepath.Join(filepath.Dir(path), "__pycache__")
	entries, _ := os.ReadDir(folder)
	var caches []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), module+".") {
			caches = append(caches, filepath.Join(folder, entry.Name()))
		}
	}
	return caches
}
