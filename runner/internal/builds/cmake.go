package builds

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// CMake reads these variables only while its cache lacks the entries that they set, and configure only once.
var cachedAs = map[string]string{
	"CC": "CMAKE_C_COMPILER.*|" + platformEntry, "CXX": "CMAKE_CXX_COMPILER.*|" + platformEntry,
	"FC": "CMAKE_Fortran_COMPILER.*|" + platformEntry, "CFLAGS": "CMAKE_C_FLAGS", "CXXFLAGS": "CMAKE_CXX_FLAGS",
	"FFLAGS": "CMAKE_Fortran_FLAGS", "CUDAFLAGS": "CMAKE_CUDA_FLAGS",
	"LDFLAGS":          "CMAKE_(EXE|SHARED|MODULE)_LINKER_FLAGS",
	"CMAKE_BUILD_TYPE": "CMAKE_BUILD_TYPE", "CMAKE_TOOLCHAIN_FILE": "CMAKE_TOOLCHAIN_FILE|" + platformEntry,
}

// Without this entry CMake looks for its compilers again.
const platformEntry = "CMAKE_PLATFORM_INFO_INITIALIZED"

var (
	assignment  = lazyregexp.New(`(?:^|\s)(\w+)=(?:"[^"]*"|'[^']*'|\S*)`)
	cmakeOption = lazyregexp.New(`(?:^|\s)-D ?(\w+)`)
)

// isCMakeCache reports whether CMake keeps in this file the flags with which it was first run.
func isCMakeCache(path string) bool { return filepath.Base(path) == "CMakeCache.txt" }

// foreignEntries matches the lines of a cache that a rival of b may have set, in this run or an earlier one.
// It is nil if there are none.
func (s *Set) foreignEntries(b *build) *regexp.Regexp {
	var entries []string
	for _, other := range s.all {
		if !meet(b, other) {
			continue
		}
		for _, name := range append(variablesApart(b, other), assignmentsApart(b, other)...) {
			if cachedAs[name] != "" {
				entries = append(entries, cachedAs[name])
			}
		}
		own := b.cmakeOptions()
		for _, option := range other.cmakeOptions() {
			if !slices.Contains(own, option) {
				entries = append(entries, option)
			}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	// A comment that is left without its entry makes the cache unreadable.
	return regexp.MustCompile(`(?m)(^//.*\n)*^(` + strings.Join(entries, "|") + `)(-ADVANCED|-STRINGS)?:.*\n`)
}

func (b *build) cmakeOptions() []string {
	var names []string
	for _, match := range cmakeOption().FindAllStringSubmatch(strings.Join(b.Build.Args, " "), -1) {
		if b.says("cmake") {
			names = append(names, match[1])
		}
	}
	return names
}

// assignmentsApart returns the variables that the commands of two builds set differently, as in CC=clang cmake.
func assignmentsApart(a, b *build) []string {
	counts := map[[2]string]int{}
	for weight, c := range map[int]*build{1: a, -1: b} {
		for _, match := range assignment().FindAllStringSubmatch(strings.Join(c.Build.Args, " "), -1) {
			counts[[2]string{match[1], strings.TrimSpace(match[0])}] += weight
		}
	}
	var names []string
	for set, count := range counts {
		if count != 0 {
			names = append(names, set[0])
		}
	}
	return names
}

// saveCaches precedes a build that may take entries out of a cache. It copies those from before the run,
// with the files that name their compilers, since they may hold settings that the user made by hand.
func (s *Set) saveCaches(files listing) error {
	var err error
	for cache := range files {
		if !isCMakeCache(cache) {
			continue
		}
		compilers, _ := filepath.Glob(filepath.Join(filepath.Dir(cache), "CMakeFiles", "[0-9]*", "CMake*.cmake"))
		for _, path := range append(compilers, cache) {
			if s.shelf.inPlace[path] == nil && files[path] != nil {
				s.track(path, files[path])
				s.originals[path] = s.shelf.inPlace[path]
				s.latest[path] = s.shelf.inPlace[path]
				err = errors.Join(err, s.shelf.protect(path))
			}
		}
	}
	return err
}

// resetCaches takes the entries out of the caches that builds are known to use. CMake then sets them from
// the build's own variables, also when it is only asked to build, and the user's other settings hold.
func (s *Set) resetCaches(b *build, entries *regexp.Regexp) error {
	for _, cache := range s.caches {
		text, err := os.ReadFile(cache)
		if err != nil || !entries.Match(text) || !s.isWithinReach(cache, b) {
			continue
		}
		if err := os.WriteFile(cache, entries.ReplaceAll(text, nil), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// findCaches reports whether the build has used a cache that was there before it, and that was not reset.
func (s *Set) findCaches(b *build, before listing, entries *regexp.Regexp) (found bool) {
	for _, cache := range b.filesAbove("CMakeCache.txt") {
		text, _ := os.ReadFile(cache)
		if before[cache] != nil && !slices.Contains(s.caches, cache) && entries.Match(text) {
			s.caches = append(s.caches, cache)
			found = true
		}
	}
	return found
}

// filesAbove returns the files of that name in the folders which hold what the build wrote.
func (b *build) filesAbove(name string) []string {
	var found []string
	seen := map[string]bool{}
	for written := range b.wrote {
		for dir := filepath.Dir(written); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if fresh.Exists(filepath.Join(dir, name)) {
				found = append(found, filepath.Join(dir, name))
			}
		}
	}
	slices.Sort(found)
	return found
}
