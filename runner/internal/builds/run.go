package builds

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

// build runs a build on top of the last one, as the user would. It returns only
// errors of its own, and keeps that of the build.
func (s *Set) build(ctx context.Context, b *build) error {
	if b.err != nil || ctx.Err() != nil {
		return nil
	}
	s.done++
	b.order = s.done
	if !s.watched {
		b.err = b.Make(ctx, nil)
		return nil
	}
	if err := errors.Join(s.settle(), s.protect(b)); err != nil {
		return err
	}
	if b.isEmpty() {
		b.holds = maps.Clone(s.latest)
		return nil
	}
	if err := b.Displace(ctx, slices.ContainsFunc(s.predecessors(b), (*build).startsProcess)); err != nil {
		return err
	}
	return s.watch(ctx, b)
}

// watch runs a build, and finds what it wrote.
func (s *Set) watch(ctx context.Context, b *build) error {
	err := s.shelf.recordRemovals()
	foreign := s.foreignEntries(b)
	if foreign != nil && !s.hasSavedCaches {
		s.hasSavedCaches = true
		err = errors.Join(err, s.saveCaches(list(s.places)))
	}
	if err != nil {
		return err
	}
	b.unfinished = !b.Revision
	outdated, err := s.outdate(b)
	before := list(s.places)
	time.Sleep(10 * time.Millisecond) // file times move in ticks
	if err == nil && foreign != nil {
		err = s.resetCaches(b, foreign)
	}
	if err == nil {
		b.err = s.make(ctx, b)
	}
	err = errors.Join(err, s.record(b, before, list(s.places)), s.undo(outdated))
	s.latest = maps.Clone(s.shelf.inPlace)
	b.holds = maps.Clone(s.latest)
	s.hideLeftovers(b)
	b.runs = physical(append(b.runs, b.Run.Paths()...)) // some exist only now
	b.visible = b.isVisible()
	if err != nil {
		return err
	}
	if b.err == nil && foreign != nil && s.findCaches(b, before, foreign) {
		return s.build(ctx, b)
	}
	for _, other := range s.all {
		if b.err == nil && other.dir == b.dir {
			other.unfinished = false
		}
	}
	b.unfinished = b.unfinished && slices.ContainsFunc(slices.Collect(maps.Keys(b.wrote)), mention.IsCompiled)
	return s.guardian.tell(s.restoration(false))
}

// predecessors returns the other builds of the phase that have succeeded in b's folder.
func (s *Set) predecessors(b *build) []*build {
	return slices.DeleteFunc(slices.Clone(s.wanted), func(other *build) bool {
		return other == b || other.dir != b.dir || other.wrote == nil || other.err != nil
	})
}

// make runs the build's command. One that was written for a fresh folder, with a plain
// mkdir say, fails on what the same command made for another variant. It gets a second try without that.
func (s *Set) make(ctx context.Context, b *build) error {
	err := b.Make(ctx, b.variables())
	earlier := s.predecessors(b)
	if err == nil || ctx.Err() != nil || !slices.ContainsFunc(earlier, (*build).hasCreatedFolders) {
		return err
	}
	if err := b.Displace(ctx, true); err != nil {
		return err
	}
	for _, other := range earlier {
		other.removeFolders()
	}
	return b.Make(ctx, b.variables())
}

func (b *build) hasCreatedFolders() bool { return len(b.folders) > 0 }

// removeFolders removes the folders that the build created, as far as they hold only its own files.
// The shelf has those, and the next build tells if something is still in its way.
func (b *build) removeFolders() {
	slices.Sort(b.folders)
	for path, created := range b.wrote {
		if created && covers(b.folders, path) {
			_ = os.Remove(path)
		}
	}
	for _, folder := range slices.Backward(b.folders) {
		_ = os.Remove(folder)
	}
}

// protect keeps a copy of all that the next build could take from the others.
func (s *Set) protect(next *build) error {
	var err error
	for _, path := range next.runs {
		if next.isEmpty() && tools.IsExecutable(path) && covers(s.places, path) {
			info, _ := os.Lstat(path)
			s.track(path, info)
			s.latest[path] = s.shelf.inPlace[path]
		}
	}
	for _, b := range s.wanted {
		if b == next || b.order == 0 {
			continue
		}
		for path, v := range b.holds {
			if v == s.shelf.inPlace[path] && s.isWithinReach(path, next) {
				err = errors.Join(err, s.shelf.protect(path))
			}
		}
	}
	return err
}

// track starts to follow a path, which until now has been the same for all builds.
func (s *Set) track(path string, info os.FileInfo) {
	if s.shelf.inPlace[path] != nil {
		return
	}
	original := s.shelf.newVersion(path, info)
	s.shelf.inPlace[path] = original
	for _, b := range s.all {
		if b.holds != nil && (info != nil || slices.Contains(s.wanted, b)) && s.concerns(path, b) {
			b.holds[path] = original
		}
	}
}

// concerns reports whether a path could matter to a build. Work trees and the checkout are
// apart, but for what a command names and for a virtual environment that they share.
func (s *Set) concerns(path string, b *build) bool {
	if !s.isWithinReach(path, b) {
		return false
	}
	if !b.Revision || fresh.IsWithin(b.project, path) || covers(b.runs, path) {
		return true
	}
	inCheckout := func(other *build) bool { return !other.Revision && fresh.IsWithin(other.project, path) }
	return !slices.ContainsFunc(s.all, inCheckout) || mention.InEnvironment(path)
}

func (s *Set) record(b *build, before, after listing) (err error) {
	if b.wrote == nil {
		b.wrote = map[string]bool{}
	}
	for path, info := range after {
		if info.IsDir() && before[path] == nil {
			b.folders = append(b.folders, path)
		}
	}
	for path, info := range before {
		if info.IsDir() && after[path] == nil {
			s.varying = append(s.varying, path)
		}
	}
	s.varying = slices.Compact(slices.Sorted(slices.Values(append(s.varying, b.folders...))))
	b.layout = after.layout()
	s.layout, s.present = b.layout, b.layout
	open := beingWritten()
	for _, path := range changes(before, after) {
		if open[path] {
			continue
		}
		b.wrote[path] = b.wrote[path] || before[path] == nil
		s.track(path, before[path])
		err = errors.Join(err, s.shelf.record(path, before[path], after[path]))
	}
	return err
}
