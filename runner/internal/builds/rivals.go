package builds

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

var (
	// These steer a program's threads and memory, and no build.
	runTimeVariable = lazyregexp.New(`^(G?OMP_|KMP_|MALLOC_|GOMAXPROCS$|GOGC$)|_NUM_THREADS$|_VISIBLE_DEVICES$`)
	buildFile       = lazyregexp.New(
		`^((GNUm|M|m)akefile.*|CMakeLists\.txt|meson\.build|setup\.py|build\.rs|SConstruct|[Jj]ustfile|.*\.(mk|cmake))$`)
	generator  = lazyregexp.New(`\.(sh|py|pl|rb|js|lua|in|m4|tmpl|tpl|template|j2|awk)$`)
	setting    = lazyregexp.New(`=|(^|\s)-[DO]`)
	background = lazyregexp.New(`[^&>|<]&([^&>]|$)`)
)

// maxGenerator is the size of the largest program that is searched for the name of a variable.
const maxGenerator = 32 << 20

// searchPaths returns the folders from which a command loads code.
func searchPaths(c mention.Command) []string {
	var paths []string
	for _, name := range []string{"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH", "CLASSPATH"} {
		for _, entry := range filepath.SplitList(c.Getenv(name)) {
			paths = append(paths, c.Abs(entry))
		}
	}
	return paths
}

// variablesApart returns the names of the variables in which two builds differ.
func variablesApart(a, b *build) []string {
	counts := map[string]int{}
	for _, entry := range slices.Concat(a.Build.Env, b.Build.Env) {
		counts[entry]++
	}
	var names []string
	for entry, count := range counts {
		name, _, _ := strings.Cut(entry, "=")
		if count == 1 && name != "PWD" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// says reports whether the build's command or one of its scripts has one of the words.
func (b *build) says(words ...string) bool {
	if b.words == nil {
		b.words = mention.Words(b.Build.Texts())
	}
	return slices.ContainsFunc(b.words, func(word string) bool { return slices.Contains(words, filepath.Base(word)) })
}

// isRead reports whether the build is known to read a variable or a file: compilers do, or
// its command, its scripts or the build files in its folder name it.
func (b *build) isRead(name string) bool {
	if b.texts == nil {
		b.texts = b.Build.Texts()
		for path := range b.ownFiles() {
			if buildFile().MatchString(filepath.Base(path)) && !mention.InEnvironment(path) {
				b.texts = append(b.texts, mention.ReadText(path))
			}
		}
	}
	return resolved.IsBuildVariable(name) || slices.ContainsFunc(b.texts, func(text string) bool {
		return hasWord(text, name)
	})
}

// mayBeGenerated reports whether a variable is named by what a build could run or fill in: a script, a
// template or a program in its folder, other than those that are measured.
func (b *build) mayBeGenerated(name string) bool {
	isNamed, isKnown := b.generated[name]
	if isKnown || runTimeVariable().MatchString(name) {
		return isNamed
	}
	for path, info := range b.ownFiles() {
		isGenerator := info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || generator().MatchString(path))
		if !isGenerator || info.Size() > maxGenerator || slices.Contains(b.runs, path) || mention.InEnvironment(path) {
			continue
		}
		text, _ := os.ReadFile(path) // a build cannot use what it cannot read
		isNamed = hasWord(string(text), name)
		if isNamed {
			break
		}
	}
	b.generated[name] = isNamed
	return isNamed
}

func hasWord(text, word string) bool {
	return strings.Contains(text, word) && regexp.MustCompile(`\b`+regexp.QuoteMeta(word)+`\b`).MatchString(text)
}

// meet reports whether two builds may write the same files.
func meet(a, b *build) bool {
	if a == b || a.isEmpty() || b.isEmpty() {
		return false
	}
	return a.dir == b.dir || a.sharedFile(b) != ""
}

// sharedFile returns a path that the commands of both name, and that one of the builds names or holds in its folder.
func (b *build) sharedFile(other *build) string {
	for _, path := range b.runs {
		isMade := func(c *build) bool {
			return c.hasWritten(path) || fresh.IsWithin(c.dir, path) && path != c.dir && !mention.InEnvironment(path) ||
				slices.Contains(c.names, path) && !isShared(path) && !isShared(filepath.Dir(path))
		}
		if slices.Contains(other.runs, path) && (isMade(b) || isMade(other)) {
			return path
		}
	}
	return ""
}

// differInFlags reports whether two builds that meet are told to compile differently.
func differInFlags(a, b *build) bool {
	if !meet(a, b) {
		return false
	}
	return !slices.Equal(settings(a), settings(b)) || slices.ContainsFunc(variablesApart(a, b), a.isRead)
}

// mayDiffer also holds for a variable that only a generator reads. That is reason to build anew, but not to refuse.
func mayDiffer(a, b *build) bool {
	return differInFlags(a, b) || meet(a, b) && slices.ContainsFunc(variablesApart(a, b), a.mayBeGenerated)
}

// settings returns the command if it gives words such as CFLAGS=-O2 or -DNDEBUG to a tool which
// does not notice when they change. CMake, ninja, cargo and go do notice.
func settings(b *build) []string {
	if b.says("make", "gmake", "setup.py") && slices.ContainsFunc(b.Build.Args, setting().MatchString) {
		return b.Build.Args
	}
	return nil
}

// differInInput reports whether two builds that meet are meant to come out differently.
func differInInput(a, b *build) bool {
	return meet(a, b) && (a.dir != b.dir || !slices.Equal(a.Build.Args, b.Build.Args) || differInFlags(a, b))
}

func differsOnlyAtRunTime(a, b *build) bool {
	return a.dir == b.dir && slices.Equal(a.Build.Args, b.Build.Args) &&
		!slices.ContainsFunc(variablesApart(a, b), func(name string) bool {
			return !runTimeVariable().MatchString(name) || a.isRead(name)
		})
}

// competes reports whether what the other build wrote could pass for b's own. Workloads that
// build different programs in one folder may share its objects.
func competes(b, other *build) bool {
	return b.Workload == other.Workload || slices.Equal(b.Build.Args, other.Build.Args) ||
		b.sharedFile(other) != "" || differInFlags(b, other)
}

// isWithinReach reports whether a build could write to a path. None writes to another revision's work tree.
func (s *Set) isWithinReach(path string, b *build) bool {
	return !fresh.IsWithin(filepath.Dir(s.shelf.dir), path) || b.Revision && fresh.IsWithin(b.project, path)
}

// project returns the checkout that holds dir, or else dir.
func project(dir string) string {
	top := gitstate.Top(dir)
	if top == "" {
		return gitstate.Physical(dir)
	}
	return top
}

// contender returns a build that may replace what a series without a build runs.
func (s *Set) contender(empty *build) *build {
	for _, b := range s.all {
		if b.isEmpty() || b.Workload != empty.Workload {
			continue
		}
		if empty.sharedFile(b) != "" || b.dir == empty.dir && slices.Equal(b.Run.Args, empty.Run.Args) {
			return b
		}
	}
	return nil
}

// lostTo returns a later build that has overwritten a file on which b may rely, and of which there is no copy.
func (s *Set) lostTo(b *build) *build {
	for _, other := range s.all {
		if other.order <= b.order || differsOnlyAtRunTime(b, other) {
			continue
		}
		for path := range other.wrote {
			v := b.holds[path]
			if v == nil || !v.lost {
				continue
			}
			isOwn := b.hasWritten(path) || slices.Contains(b.runs, path)
			isNear := b.dir == other.dir && competes(b, other) ||
				covers(b.runs, path) && !fresh.IsWithin(other.dir, path)
			if isOwn || isNear {
				return other
			}
		}
	}
	return nil
}

// isVisible reports whether the build has written code or what its command names, and has started
// nothing. A command such as docker run, which names nothing of the project, must get its program in another way.
func (b *build) isVisible() bool {
	if b.startsProcess() {
		return false
	}
	runsProject := len(b.Run.Pythons()) > 0 || slices.ContainsFunc(b.runs, func(path string) bool {
		v := b.holds[path]
		return fresh.IsWithin(b.project, path) && (v != nil || tools.IsExecutable(path) || mention.IsScript(path))
	})
	named := slices.DeleteFunc(slices.Clone(b.runs), func(path string) bool {
		return fresh.IsWithin(path, b.dir) || isShared(path)
	})
	for path := range b.wrote {
		if covers(named, path) || runsProject && (mention.IsCompiled(path) || mention.IsScript(path)) {
			return true
		}
	}
	return false
}

func (b *build) startsProcess() bool {
	return slices.ContainsFunc(b.Build.Args, background().MatchString)
}

// Recurs reports whether the target is built again whenever another build has come in between.
func (s *Set) Recurs(target *Target) bool {
	b := s.of[target]
	return slices.ContainsFunc(s.wanted, func(other *build) bool { return s.undoes(other, b) })
}

func (s *Set) isSuperseded(b *build) bool {
	return slices.ContainsFunc(s.all, func(other *build) bool { return other.order > b.order && s.undoes(other, b) })
}

// undoes reports whether the other build may undo something of b that putting files back does not restore.
func (s *Set) undoes(other, b *build) bool {
	if b == other || b.visible || b.isEmpty() || other.isEmpty() {
		return false
	}
	if b.dir != other.dir {
		return !other.visible && slices.Equal(b.Run.Args, other.Run.Args) && !b.runsOwnFile()
	}
	if !slices.Equal(b.Build.Args, other.Build.Args) {
		return true
	}
	return differInFlags(b, other) && (len(b.wrote) == 0 || b.startsProcess() || !s.cameOutAlike(b, other))
}

// runsOwnFile reports whether the command names code in the build's own folder.
func (b *build) runsOwnFile() bool {
	return slices.ContainsFunc(b.runs, func(path string) bool {
		return fresh.IsWithin(b.dir, path) && (tools.IsExecutable(path) || mention.IsScript(path))
	})
}
