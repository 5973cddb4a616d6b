// Package fresh finds the files that an execution wrote, and stores them.
//
// It compares listings from before and after, rather than times against a
// clock: file times are coarse, and on a network file system another machine's.
package fresh

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Listing is the files that some globs matched at one moment.
type Listing struct {
	dir   string
	globs []string
	files map[string]fs.FileInfo
}

// List notes what the globs match now. Relative ones start at dir, and **
// crosses folders. Wildcards never lead into a run directory or into .git.
func List(dir string, globs ...string) (*Listing, error) {
	l, err := list(dir, globs)
	if err != nil {
		return nil, err
	}
	// File times move in ticks. A file written again within the tick of its
	// last change, to the same size, would look untouched.
	const tick = 10 * time.Millisecond
	for _, info := range l.files {
		if age := time.Since(time.Unix(0, changeTime(info))); age.Abs() < tick {
			time.Sleep(tick)
			break
		}
	}
	return l, nil
}

func list(dir string, globs []string) (*Listing, error) {
	l := &Listing{dir: dir, globs: globs, files: map[string]fs.FileInfo{}}
	for _, glob := range globs {
		if err := l.add(glob); err != nil {
			return nil, fmt.Errorf("%s: %w", glob, err)
		}
	}
	return l, nil
}

// Paths returns the absolute paths of the files listed, sorted.
func (l *Listing) Paths() []string { return slices.Sorted(maps.Keys(l.files)) }

// Written returns the absolute paths, sorted, of the matching files that are
// new or changed since the listing was made.
func (l *Listing) Written() ([]string, error) {
	now, err := list(l.dir, l.globs)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(now.files, func(path string, after fs.FileInfo) bool {
		before, existed := l.files[path]
		return existed && Untouched(before, after)
	})
	return now.Paths(), nil
}

// Untouched reports whether a file is as it was.
func Untouched(before, after fs.FileInfo) bool {
	return os.SameFile(before, after) && before.Size() == after.Size() &&
		before.ModTime().Equal(after.ModTime()) && changeTime(before) == changeTime(after)
}

// Escape makes a path match only itself when it is put into a glob.
func Escape(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`,
		`\}`).Replace(path)
}

func (l *Listing) add(glob string) error {
	base, pattern := doublestar.SplitPattern(filepath.Clean(glob))
	if !filepath.IsAbs(base) {
		base = filepath.Join(l.dir, base)
	}
	tree := withoutRuns{os.DirFS(base)}
	return doublestar.GlobWalk(tree, pattern, func(name string, _ fs.DirEntry) error {
		path := filepath.Join(base, name)
		info, err := os.Stat(path)
		switch {
		case err != nil: // gone again, or a link to nowhere
		case info.Mode().IsRegular():
			l.files[path] = info
		case info.IsDir() && !strings.Contains(pattern, "**"):
			return l.add(Escape(path) + "/**") // a folder stands for all that it holds
		}
		return nil
	}, doublestar.WithNoFollow())
}

// withoutRuns hides run directories and .git from a walk.
type withoutRuns struct{ fs.FS }

func (w withoutRuns) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }

func (w withoutRuns) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	if errors.Is(err, fs.ErrNotExist) || rundir.IsRunListing(entries) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() && (entry.Name() == ".git" || entry.Name() == rundir.DefaultRoot)
	}), err
}
