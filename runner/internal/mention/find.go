package mention

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
)

// Found is what a recipe names on this machine.
type Found struct {
	// Relative holds what is named from the recipe's folder, and so can be sent.
	Relative []string
	// Absent holds the words that name nothing here, from the recipe's folder. The host may have them.
	Absent []string
	// Dirs holds the folders in which the commands start or write, also from the recipe's folder.
	Dirs []string
	// Whole is set if a command names the recipe's folder itself, or one above it.
	Whole bool
	// Absolute holds the files that a host must have in the same place, by the path that names them.
	Absolute map[string][]string
}

// libraryVariables hold paths that the dynamic loader passes over if they are missing.
func libraryVariables() []string { return []string{"LD_PRELOAD", "LD_LIBRARY_PATH"} }

// Find looks at a recipe that was resolved for another host. Base is the recipe's folder.
func Find(recipe *resolved.Recipe, base string) (Found, error) {
	f := finder{base: base, relative: map[string]bool{}, dirs: map[string]bool{}, seen: map[[2]string]bool{}}
	f.Absolute = map[string][]string{}
	for i := range recipe.Series {
		series := &recipe.Series[i]
		dir := from(".", series.Far.Dir)
		if series.Far.Revision {
			dir = "" // its files come from the host's checkout
		}
		if dir != "" && !filepath.IsAbs(dir) {
			f.dirs[dir] = true
			f.noteAbsent(dir)
		}
		for _, word := range wordsOf(series) {
			f.take(series, dir, word)
		}
		for _, word := range append(wordsIn(series.Far.Commands), libraries(recipe)...) {
			if !fresh.IsWithin(from(base, from(dir, word)), base) { // as in: grep .
				f.take(series, dir, word)
			}
		}
	}
	slices.Sort(f.Absent)
	f.Absent = slices.Compact(f.Absent)
	f.Relative = slices.Sorted(maps.Keys(f.relative))
	f.Dirs = slices.Sorted(maps.Keys(f.dirs))
	return f.Found, f.err
}

func libraries(recipe *resolved.Recipe) []string {
	var words []string
	for _, name := range libraryVariables() {
		if value := recipe.RecordedEnv[name]; value != nil {
			words = append(words, pieces(*value)...)
		}
	}
	return words
}

type finder struct {
	Found
	base           string
	relative, dirs map[string]bool
	seen           map[[2]string]bool // the series of a matrix mostly name the same
	err            error
}

func (f *finder) take(series *resolved.Series, dir, word string) {
	path := from(dir, word)
	if path == "" || f.seen[[2]string{dir, word}] {
		return
	}
	f.seen[[2]string{dir, word}] = true
	if filepath.Base(path) == anOutput {
		if !filepath.IsAbs(path) {
			f.dirs[filepath.Dir(path)] = true
		}
		return
	}
	f.noteAbsent(path)
	pattern := path
	if !filepath.IsAbs(path) {
		pattern = strings.ReplaceAll(path, hostsOwn, "*") // as in data/$NAME
	}
	for _, match := range matches(from(f.base, pattern)) {
		switch {
		case filepath.IsAbs(path):
			f.takeAbsolute(series, dir, path, match)
		case fresh.IsWithin(match, f.base):
			f.Whole = true
		default:
			name, _ := filepath.Rel(f.base, match) // both are absolute
			f.relative[name] = true
		}
	}
}

func (f *finder) noteAbsent(path string) {
	if !fresh.Exists(filepath.Join(f.base, path)) && filepath.IsLocal(path) {
		f.Absent = append(f.Absent, path)
	}
}

// matches gives the file itself, or else what a shell would make of the pattern.
func matches(path string) []string {
	if _, err := os.Stat(path); err == nil {
		return []string{path}
	}
	found, _ := filepath.Glob(path) // a malformed pattern is no path
	return slices.DeleteFunc(found, func(match string) bool {
		return strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(path), ".")
	})
}

// maxCompared is the most files of one folder that are compared.
const maxCompared = 10_000

// takeAbsolute looks into a folder only if it belongs to the recipe's. Others are places to work in, such as /tmp.
func (f *finder) takeAbsolute(series *resolved.Series, dir, path, match string) {
	info, err := os.Stat(match)
	if err != nil || f.Absolute[path] != nil && match == path || isKernels(match) {
		return
	}
	files := []string{match}
	if info.IsDir() {
		if !fresh.IsWithin(f.base, match) || isSystems(match) || match == "/" {
			return
		}
		files = filesIn(match, maxCompared+1)
	}
	if len(files) > maxCompared {
		const tooMany = "the recipe names %s, which holds too many files to compare with another host's; %s"
		f.err = fmt.Errorf(tooMany, match, remedy)
		return
	}
	buildsThere := series.Build != nil && filepath.IsAbs(dir)
	for _, file := range files {
		if !buildsThere || !fresh.IsWithin(dir, file) || !input.IsELF(file) {
			f.Absolute[path] = append(f.Absolute[path], file)
		}
	}
}

func holdsAny(dirs, path string) bool {
	return slices.ContainsFunc(strings.Fields(dirs), func(dir string) bool { return fresh.IsWithin(dir, path) })
}

// isKernels reports whether a path tells of a machine's state.
func isKernels(path string) bool { return holdsAny("/proc /sys /dev /run /var/run", path) }

// isSystems reports whether a path leads into the operating system, which is part of what hosts differ in.
func isSystems(path string) bool {
	const folders = "/bin /sbin /lib /lib64 /etc " +
		"/usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include /usr/share"
	target, _ := filepath.EvalSymlinks(path) // as for the python of a virtual environment
	return holdsAny(folders, path) || holdsAny(folders, target)
}
