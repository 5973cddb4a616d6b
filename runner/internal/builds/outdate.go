package builds

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

// outdated is what was done to files so that a build makes them again.
type outdated struct {
	aged    map[string]time.Time // with the time that each had
	removed state
}

// ageBy takes a file to before any source, and keeps the order among those that are aged.
const ageBy = 40 * 365 * 24 * time.Hour

// outdate precedes a build. Make and its kin compare times and see no change of flags, so
// whatever another build may have made is dated back. That harms no source which is taken for a product.
func (s *Set) outdate(b *build) (outdated, error) {
	o := outdated{removed: state{}}
	var doubtful []string
	for _, other := range s.all {
		if other == b || differsOnlyAtRunTime(b, other) {
			continue
		}
		isRival := differInInput(b, other)
		for path, created := range other.wrote {
			v := s.shelf.inPlace[path]
			switch {
			case v == nil || v.absent || !s.isWithinReach(path, b) || !competes(b, other):
			case isRival && created && (isCMakeCache(path) || b.runsProgram(path)):
				o.removed[path] = v
			default:
				doubtful = append(doubtful, path)
			}
		}
	}
	// What an earlier run or the user built is just as doubtful.
	if b.holds == nil && slices.ContainsFunc(s.all, func(other *build) bool { return mayDiffer(b, other) }) {
		for path, info := range b.ownFiles() {
			if !mayBeCode(path, info) || o.removed[path] != nil {
				continue
			}
			isProduct := mention.IsCompiled(path) || b.runsProgram(path) && b.isRead(filepath.Base(path))
			if isProduct && !mention.InEnvironment(path) {
				doubtful = append(doubtful, path)
			}
		}
	}
	o.aged = times(doubtful)
	plan := s.restoration(true)
	plan.Aged = o.aged
	if err := s.guardian.tell(plan); err != nil {
		return outdated{}, err
	}
	dateBack(o.aged)
	var err error
	for path := range o.removed {
		err = errors.Join(err, s.shelf.swap(path, s.shelf.newVersion(path, nil)))
	}
	return o, err
}

// ownFiles lists the build's own places, once, since they may be large.
func (b *build) ownFiles() listing {
	if b.files == nil {
		b.files = list(b.ownPlaces())
	}
	return b.files
}

var objectName = lazyregexp.New(`\.(o|obj|os|lo|ko|a|lib|rlib|so(\.\d+)*|class|jar|wasm|cubin)$`)

// mayBeCode spares the opening of every source and data file.
func mayBeCode(path string, info fs.FileInfo) bool {
	return info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || objectName().MatchString(path))
}

// ownPlaces returns the build's folder, and those with a makefile that it names, as in make -C ../src.
func (b *build) ownPlaces() []string {
	places := []string{b.dir}
	for _, path := range b.names {
		_, err := os.Stat(filepath.Join(path, "Makefile"))
		if err == nil {
			places = append(places, path)
		}
	}
	return slices.DeleteFunc(places, isShared)
}

func (b *build) runsProgram(path string) bool {
	return slices.Contains(b.runs, path) && tools.IsExecutable(path)
}

// times comes before any file is dated back, since two paths may be links to one file.
func times(paths []string) map[string]time.Time {
	found := map[string]time.Time{}
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() {
			found[path] = info.ModTime()
		}
	}
	return found
}

// aged stays after 1970, before which some file systems hold no time.
func aged(original time.Time) time.Time {
	return time.Unix(max(original.Add(-ageBy).Unix(), 1), int64(original.Nanosecond()))
}

func dateBack(files map[string]time.Time) {
	for path, original := range files {
		_ = os.Chtimes(path, time.Time{}, aged(original)) // a file that is not ours is not the build's to write either
	}
}

// undate gives their times back to the files that have not been written since.
func undate(files map[string]time.Time) (err error) {
	for path, original := range files {
		info, statErr := os.Lstat(path)
		if statErr == nil && info.ModTime().Equal(aged(original)) {
			err = errors.Join(err, os.Chtimes(path, time.Time{}, original))
		}
	}
	return err
}

// undo follows the build, and puts back what that has not made again.
func (s *Set) undo(o outdated) error {
	err := undate(o.aged)
	for path, v := range o.removed {
		if s.shelf.inPlace[path].absent {
			err = errors.Join(err, s.shelf.swap(path, v))
			continue
		}
		same, _ := compare(v.stored, path)
		if same {
			err = errors.Join(err, os.Rename(v.stored, v.copy()))
			v.copied = true
			s.shelf.inPlace[path] = v
		}
	}
	return err
}

func (b *build) hasWritten(path string) bool {
	_, wrote := b.wrote[path]
	return wrote
}

// hideLeftovers takes from a build the compiled code that only a rival makes, such as an
// optional library which its command would load if it were there.
func (s *Set) hideLeftovers(b *build) {
	for _, other := range s.wanted {
		if !differInInput(b, other) {
			continue
		}
		for path, created := range other.wrote {
			if created && !b.hasWritten(path) && mention.IsCompiled(path) && !mention.InEnvironment(path) {
				b.holds[path] = s.shelf.newVersion(path, nil)
			}
		}
	}
}

// variables returns what the build gets beside its own environment.
func (b *build) variables() map[string]string {
	if !b.forced {
		return nil
	}
	return map[string]string{"GNUMAKEFLAGS": "--always-make " + b.Build.Getenv("GNUMAKEFLAGS")}
}
