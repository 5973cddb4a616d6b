// Package source turns paths, archives and runs into files, each with its format.
//
// A format is decided once, here, from one table, and an analyzer is given the
// files of the formats that it declares. A run and a folder of loose files come
// out in the same shape, so that an analyzer reads what perfrig recorded and
// what it did not with the same code.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Loose is files that belong to no run.
type Loose struct {
	Subject *analyzer.Subject
	// Unreadable lists the folders that could not be searched.
	Unreadable []error
	// PackedRun is where the run was unpacked, if the only path is an archive of one.
	PackedRun string

	runs []string // the folders that were left out because they hold runs
}

// Files gathers the given files, and all that lie in the given folders and archives. The path "-" is stdin.
func (s *Scratch) Files(ctx context.Context, paths []string, stdin io.Reader) (*Loose, error) {
	execution := &analyzer.Execution{Source: strings.Join(paths, ", "), Given: paths}
	loose := &Loose{Subject: &analyzer.Subject{Executions: []*analyzer.Execution{execution}}}
	seen := map[string]bool{}
	for _, given := range paths {
		prefix := ""
		if len(paths) > 1 {
			prefix = filepath.ToSlash(given) // two trees may hold the same names
		}
		files, err := s.gather(ctx, loose, given, prefix, stdin)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			// A file that two paths lead to must not be counted twice.
			whole, _ := filepath.Abs(file.Path)
			if !seen[whole] {
				seen[whole] = true
				execution.All = append(execution.All, file)
			}
		}
	}
	return loose, s.identify(ctx, loose.Subject.Executions)
}

// All lists the files.
func (l *Loose) All() []*analyzer.File { return l.Subject.Executions[0].All }

// gather lists the files of one path. The prefix starts their names.
func (s *Scratch) gather(
	ctx context.Context, l *Loose, given, prefix string, stdin io.Reader,
) ([]*analyzer.File, error) {
	if info, err := os.Stat(given); err == nil && info.IsDir() && given != "-" {
		return l.walk(ctx, given, given, prefix)
	}
	file, err := s.named(given, stdin)
	if err != nil {
		return nil, err
	}
	if !isArchive(headOf(file)) {
		return []*analyzer.File{file}, nil
	}
	dir, shown, err := s.open(ctx, file)
	if err != nil {
		return nil, err
	}
	if rundir.IsRun(dir) && prefix == "" {
		l.PackedRun = dir
	}
	return l.walk(ctx, dir, shown, prefix)
}

// named is a file that the user gave by itself.
func (s *Scratch) named(given string, stdin io.Reader) (*analyzer.File, error) {
	if given == "-" {
		if stdin == nil {
			return nil, errors.New("there is no standard input to read")
		}
		return s.spool("standard input", "-", stdin)
	}
	file, err := os.Open(given)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file, folder or run", given)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	name := filepath.Base(given)
	if !info.Mode().IsRegular() {
		return s.spool(given, name, file)
	}
	return &analyzer.File{Path: given, Name: name, Size: info.Size(), ModTime: info.ModTime(), Named: true}, nil
}

// spool copies a stream to a file, since it is read several times.
func (s *Scratch) spool(shown, name string, stream io.Reader) (*analyzer.File, error) {
	stored, size, err := s.store(stream)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	return &analyzer.File{Path: shown, Name: name, Size: size, Named: true, Stored: stored}, nil
}

// walk lists the regular files under dir, which messages call shown. It follows
// links to files, but not to folders, which may form a loop.
func (l *Loose) walk(ctx context.Context, dir, shown, prefix string) ([]*analyzer.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.Unreadable = append(l.Unreadable, err)
	}
	if rundir.IsRunListing(entries) {
		l.runs = append(l.runs, shown)
		return nil, nil
	}
	var files []*analyzer.File
	for _, entry := range entries {
		stored, name := filepath.Join(dir, entry.Name()), path.Join(prefix, entry.Name())
		file := &analyzer.File{Path: stored, Name: name}
		if shown != dir {
			file.Path, file.Stored = filepath.Join(shown, entry.Name()), stored
		}
		if entry.IsDir() && entry.Name() != ".git" {
			below, err := l.walk(ctx, stored, file.Path, name)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		} else if info, err := os.Stat(stored); err == nil && info.Mode().IsRegular() {
			file.Size, file.ModTime = info.Size(), info.ModTime()
			file.IsLink = entry.Type() == fs.ModeSymlink
			files = append(files, file)
		}
	}
	return files, ctx.Err()
}
