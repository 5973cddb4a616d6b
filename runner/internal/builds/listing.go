package builds

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
)

var (
	// Other programs write to these folders at any time, so only files that a command names are watched there.
	sharedFolder = lazyregexp.New(
		`^/(tmp|home|opt|mnt|media|srv|dev/shm|var(/\w+)?|(usr(/local)?)(/\w+)?|(s?bin|lib\d*|etc|run)(/.*)?)?$`)
	// What these hold are settings and devices, which cannot be moved.
	kernelFile = lazyregexp.New(`^/(proc|sys|dev)(/|$)`)
)

// listing is the files, links and folders in the watched places at one moment.
type listing map[string]fs.FileInfo

// layout is the folders of a listing, with their modes.
type layout map[string]fs.FileMode

func (l listing) layout() layout {
	folders := layout{}
	for path, info := range l {
		if info.IsDir() {
			folders[path] = info.Mode().Perm()
		}
	}
	return folders
}

// change makes and removes those of the sorted folders in which another layout differs.
// A folder that holds a file stays. A series without a build has no layout, and takes any.
func (l layout) change(to layout, folders []string) {
	if to == nil {
		return
	}
	for _, folder := range folders {
		if l[folder] == 0 && to[folder] != 0 {
			_ = os.Mkdir(folder, to[folder]) // the move of a file may have made it
		}
	}
	for _, folder := range slices.Backward(folders) {
		if l[folder] != 0 && to[folder] == 0 {
			_ = syscall.Rmdir(folder)
		}
	}
}

// places returns where the build may write, as far as can be told.
func (b *build) places() []string {
	return slices.DeleteFunc(slices.Concat(b.runs, b.names, []string{b.dir, b.project}), isShared)
}

// installFolders returns where a build such as make install or pip install puts libraries.
func (b *build) installFolders(ctx context.Context) []string {
	if !b.says("install", "develop") {
		return nil
	}
	return physical(append(b.Run.SitePackages(ctx), "/usr/local/lib"))
}

func isShared(path string) bool {
	if kernelFile().MatchString(path) && !fresh.IsWithin("/dev/shm", path) {
		return true
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	home, _ := os.UserHomeDir()
	return sharedFolder().MatchString(path) || fresh.IsWithin(path, gitstate.Physical(home)) ||
		path == gitstate.Physical(os.TempDir())
}

// physical returns each path with the links among its folders followed. A path that
// is itself a link stands for two files, either of which a build may replace.
func physical(paths []string) []string {
	var found []string
	for _, path := range paths {
		found = append(found, filepath.Join(gitstate.Physical(filepath.Dir(path)), filepath.Base(path)))
		found = append(found, gitstate.Physical(path))
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// list leaves out run directories and .git.
func list(places []string) listing {
	files := listing{}
	var add func(path string)
	add = func(path string) {
		info, err := os.Lstat(path)
		switch {
		case err != nil || files[path] != nil:
		case info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0:
			files[path] = info
		case info.IsDir() && info.Name() != ".git" && info.Name() != rundir.DefaultRoot:
			files[path] = info
			entries, _ := os.ReadDir(path) // a build cannot write where it cannot look
			if rundir.IsRunListing(entries) {
				return
			}
			for _, entry := range entries {
				add(filepath.Join(path, entry.Name()))
			}
		}
	}
	for _, place := range places {
		add(place)
	}
	return files
}

// changes returns the files and links that were written or removed between two listings.
func changes(before, after listing) []string {
	var paths []string
	for path, info := range after {
		if !info.IsDir() && (before[path] == nil || !fresh.Untouched(before[path], info)) {
			paths = append(paths, path)
		}
	}
	for path, info := range before {
		if !info.IsDir() && after[path] == nil {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// beingWritten returns the files that some process holds open for writing. Once a build has
// ended they are not its products, but logs or databases, whose writer would not follow a move.
func beingWritten() map[string]bool {
	paths := map[string]bool{}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		info, err := os.Lstat(descriptor)
		if err == nil && info.Mode()&0o200 != 0 { // the link has the mode in which the file was opened
			path, _ := os.Readlink(descriptor)
			paths[path] = true
		}
	}
	return paths
}

// covers reports whether path is one of the sorted places, or lies in one.
func covers(places []string, path string) bool {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		_, found := slices.BinarySearch(places, path)
		if found {
			return true
		}
	}
	return false
}
