package remote

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Files are files and folders to copy, each folder ahead of what it holds.
type Files struct {
	Base  string
	Names []string // from Base, with slashes
}

// ListFiles finds what the globs of a recipe's send match. Links are followed,
// since what they point to is not on the other host.
func ListFiles(base string, globs []string) (Files, error) {
	found := map[string]bool{}
	for _, glob := range globs {
		if !filepath.IsLocal(glob) {
			return Files{}, fmt.Errorf("send: %s lies outside the recipe's folder, %s; put a link to it there", glob, base)
		}
		matches, err := doublestar.Glob(os.DirFS(base), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil {
			return Files{}, fmt.Errorf("send: %s: %w", glob, err)
		}
		if len(matches) == 0 {
			return Files{}, fmt.Errorf("send: nothing in %s matches %s", base, glob)
		}
		for _, name := range matches {
			if name != path.Clean(glob) && neverSent(base, name) {
				continue
			}
			if err := gather(base, name, nil, found); err != nil {
				return Files{}, fmt.Errorf("send: %w", err)
			}
		}
	}
	return Files{Base: base, Names: slices.Sorted(maps.Keys(found))}, nil
}

// neverSent reports whether a name lies in a run or in git's folder, which are sent only by name.
func neverSent(base, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if last := path.Base(name); last == ".git" || last == rundir.DefaultRoot || rundir.IsRun(filepath.Join(base, name)) {
			return true
		}
	}
	return false
}

func gather(base, name string, above []fs.FileInfo, found map[string]bool) error {
	whole := filepath.Join(base, name)
	info, err := os.Stat(whole)
	switch {
	case err != nil:
		return err
	case found[name] || !info.IsDir() && !info.Mode().IsRegular():
		return nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return fmt.Errorf("%s is a link to a folder that holds it", whole)
	}
	if found[name] = true; !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(whole)
	for _, entry := range entries {
		if err == nil && !neverSent(whole, entry.Name()) {
			err = gather(base, path.Join(name, entry.Name()), append(above, info), found)
		}
	}
	return err
}

// each opens the files in turn. A folder has no content.
func (f Files) each(visit func(*header, io.Reader) error) error {
	for _, name := range f.Names {
		file, err := os.Open(filepath.Join(f.Base, name))
		if err != nil {
			return err
		}
		info, err := file.Stat()
		if err == nil {
			h := &header{Name: []byte(name), Mode: info.Mode(), Time: info.ModTime()}
			if !info.IsDir() {
				h.Size = info.Size()
			}
			err = visit(h, file)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) sendFile(h *header, content io.Reader) error {
	return s.sendWith(message{File: h}, content)
}

// store writes a file that has arrived. It makes nothing but plain files and
// folders, and none outside dir.
func store(dir string, h *header, content io.Reader) error {
	name := string(h.Name)
	if !filepath.IsLocal(name) || h.Size < 0 {
		return fmt.Errorf("refused the file %q, which would lie outside its folder", name)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if h.Mode.IsDir() {
		return root.MkdirAll(name, 0o777)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, h.Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, h.Size)
	return errors.Join(err, file.Close(), root.Chtimes(name, h.Time, h.Time))
}
