package builds

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

// verify refuses the builds that would leave one program for both.
func (s *Set) verify(ctx context.Context) error {
	if !s.watched || ctx.Err() != nil {
		return nil
	}
	for _, b := range s.wanted {
		if b.isEmpty() {
			s.verifyEmpty(b)
			continue
		}
		for _, other := range s.all {
			if other.order == 0 || other.err != nil || b.err != nil || !mayDiffer(b, other) {
				continue
			}
			if err := s.verifyPair(ctx, other, b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Set) verifyEmpty(b *build) {
	other := s.lostTo(b)
	if other != nil {
		refuse(fmt.Sprintf("%s has no build, and the build of %s overwrote files that it may use; "+
			"give each a build, or a dir of its own", b.Label, other.Label), b, other)
	}
	for _, other := range s.wanted {
		for _, path := range b.runs {
			if other.wrote[path] && b.holds[path].absent && tools.IsExecutable(path) {
				refuse(fmt.Sprintf("%s has no build, so it would run the %s that %s built; "+
					"give each a build, or give one to both", b.Label, path, other.Label), b, other)
			}
		}
	}
}

func (s *Set) verifyPair(ctx context.Context, a, b *build) error {
	status := s.staleConfiguration(a, b)
	flags := slices.DeleteFunc(variablesApart(a, b), func(name string) bool {
		return cachedAs[name] == "" && name != "CPPFLAGS"
	})
	// On make's command line, variables override what configure found.
	if status != "" && len(flags) > 0 && !slices.ContainsFunc(a.Build.Args, assignment().MatchString) {
		refuse(fmt.Sprintf("%s and %s differ in %s, but %s keeps the flags with which it was made; "+
			"run configure in the build, or give each a build folder of its own",
			a.Label, b.Label, strings.Join(flags, ", "), status), a, b)
		return nil
	}
	if !s.cameOutAlike(a, b) {
		return nil
	}
	// No time makes a target without prerequisites out of date, such as a header that holds the flags.
	for _, c := range []*build{a, b} {
		if !c.forced && c.says("make", "gmake") && status == "" && slices.Contains(s.wanted, c) {
			c.forced = true
			if err := s.build(ctx, c); err != nil {
				return err
			}
		}
	}
	program := b.sharedFile(a)
	if differInFlags(a, b) && len(b.wrote) == 0 && mention.IsCompiled(program) {
		refuse(fmt.Sprintf("the builds of %s and %s differ, but both left %s as it was; "+
			"let the build start from scratch, or give each a dir of its own", a.Label, b.Label, program), a, b)
	}
	return nil
}

// refuse fails all of the builds, since one alone is not worth measuring.
func refuse(cause string, builds ...*build) {
	for _, b := range builds {
		if b.err == nil {
			b.err = &Refusal{cause}
		}
	}
}

// staleConfiguration returns the file in which configure settled the flags of a tree that
// b has built in, if that is the same for both builds because one did not write it.
func (s *Set) staleConfiguration(a, b *build) string {
	for _, path := range b.filesAbove("config.status") {
		if a.holds[path] == b.holds[path] && (!a.hasWritten(path) || !b.hasWritten(path)) {
			return path
		}
	}
	return ""
}

// cameOutAlike reports whether two builds hold the same files, logs aside.
func (s *Set) cameOutAlike(a, b *build) bool {
	for path, v := range b.holds {
		if a.holds[path] != v && !s.shelf.appended[path] && (a.hasWritten(path) || b.hasWritten(path)) {
			return false
		}
	}
	return true
}
