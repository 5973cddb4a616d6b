package builds

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

// restoration says how to leave the user's folders. It holds whichever versions are
// in place, so it can be carried out after a kill at any moment.
type restoration struct {
	Shelf   string
	Kept    string // the folder for what cannot stay in place, and that no build would make again
	Files   []finalFile
	Aged    map[string]time.Time // the files that are dated back, with the time that each had
	Outdate []string             // their compiled code may be of several builds, and must not pass for up to date
}

// finalFile is a path that builds have written.
type finalFile struct {
	Path     string
	Final    string   // the shelf's name for the version that is to stay
	Backup   string   // its copy, while a build is at work on a file of the user's
	Absent   bool     // that version is no file
	Touch    bool     // it is to be newer than what was built with another
	Versions []string // the shelf's names for all of them
	Stamps   []stamp  // as builds left them
}

// stamp tells whether a file was written. Moving or copying it to the shelf changes none of it.
type stamp struct{ Size, Time int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// restoration leaves the files as the last build left them, but for the user's own
// configuration, and a program that a series without a build has run.
func (s *Set) restoration(isBuilding bool) restoration {
	r := restoration{Shelf: s.shelf.dir, Kept: s.kept}
	for path := range s.shelf.inPlace {
		final, isOwn := s.originals[path]
		isConfiguration := isOwn
		if !isOwn {
			final = s.latest[path]
		}
		for _, b := range s.all {
			v := b.holds[path]
			if b.isEmpty() && v != nil && !v.absent && !v.lost && slices.Contains(b.runs, path) {
				final, isOwn = v, true
			}
		}
		if final == nil {
			continue
		}
		file := finalFile{Path: path, Final: final.stored, Absent: final.absent, Touch: isConfiguration}
		if isOwn && isBuilding {
			file.Backup = final.copy()
		}
		file.Versions, file.Stamps = s.shelf.versions[path], s.shelf.stamps[path]
		r.Files = append(r.Files, file)
		if s.mayBeMixed(path) {
			r.Outdate = append(r.Outdate, path)
		}
	}
	return r
}

// mayBeMixed reports whether path was written by an unfinished build, or by one that it was to overwrite.
func (s *Set) mayBeMixed(path string) bool {
	for _, b := range s.all {
		wroteIt := func(other *build) bool { return other.hasWritten(path) && (other == b || meet(b, other)) }
		if b.unfinished && slices.ContainsFunc(s.all, wroteIt) {
			return true
		}
	}
	return false
}

// carryOut returns the paths of which it has kept a version.
func (r restoration) carryOut() (kept []string, err error) {
	err = undate(r.Aged)
	for path, now := range times(slices.Collect(maps.Keys(r.Aged))) {
		if !now.Equal(r.Aged[path]) { // the build that was killed has written it
			r.Outdate = append(r.Outdate, path)
		}
	}
	for _, file := range r.Files {
		hasKept, fileErr := r.restore(file)
		err = errors.Join(err, fileErr)
		if hasKept {
			kept = append(kept, file.Path)
		}
	}
	dateBack(times(slices.DeleteFunc(r.Outdate, func(path string) bool { return !mention.IsCompiled(path) })))
	slices.Sort(kept)
	if err != nil {
		return kept, err // the shelf may hold the only copy of a file
	}
	return kept, os.RemoveAll(r.Shelf)
}

func (r restoration) restore(file finalFile) (hasKept bool, err error) {
	stays, last := file.choose(), file.place()
	for _, name := range append([]string{file.Path}, file.Versions...) {
		switch {
		case name == stays:
		case file.isEdited(name) || name == last && fresh.Exists(name): // an edit may only have added to it
			hasKept = true
			err = r.keep(name, file.Path)
		case name == file.Path && fresh.Exists(name):
			err = os.Remove(name)
		}
		if err != nil {
			return hasKept, err
		}
	}
	if stays == "" || stays == file.Path {
		return hasKept, nil
	}
	for _, cache := range bytecode(file.Path) {
		_ = os.Remove(cache) // it is of the version that has left
	}
	err = move(stays, file.Path)
	if err == nil && file.Touch {
		err = os.Chtimes(file.Path, time.Time{}, time.Now())
	}
	return hasKept, err
}

// place returns where the final version lies, or "" if that is no file.
func (f finalFile) place() string {
	switch {
	case fresh.Exists(f.Final):
		return f.Final
	case f.Absent:
		return ""
	}
	return f.Path
}

// choose returns where the version that stays lies, or "" for none. What the user or a
// workload has written to a file goes before what a build made of it.
func (f finalFile) choose() string {
	if fresh.Exists(f.Backup) && !fresh.Exists(f.Final) && f.isEdited(f.Path) {
		return f.Backup
	}
	stays := f.place()
	if f.Backup != "" || f.isEdited(stays) || stays == f.Path && !fresh.Exists(stays) { // a cleanup has removed it
		return stays
	}
	var newest time.Time
	for _, name := range append([]string{f.Path}, f.Versions...) {
		info, err := os.Lstat(name)
		if err == nil && f.isEdited(name) && !mention.IsCompiled(name) && info.ModTime().After(newest) {
			stays, newest = name, info.ModTime()
		}
	}
	return stays
}

// isEdited reports whether something other than a build has written a version.
func (f finalFile) isEdited(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink == 0 && !slices.Contains(f.Stamps, stampOf(info))
}

func (r restoration) keep(name, path string) error {
	if err := os.MkdirAll(r.Kept, 0o777); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(r.Kept, "")
	if err != nil {
		return err
	}
	return move(name, filepath.Join(folder, filepath.Base(path)))
}
