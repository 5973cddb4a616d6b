package mention

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

const remedy = "name it by a relative path to have it sent, or with ~ or a variable to mean the host's own; " +
	"if it is an output, remove it here"

// Expected is the files that a host must have, by the absolute path that names them.
type Expected map[string][]File

// File is a file as it is on the machine that people type on.
type File struct {
	Path string
	Sum  string // empty if it only has to be there
	// Arch is set for a compiled file. A host of another architecture has its own build.
	Arch string `json:",omitempty"`
}

// Expect reads the files that cannot be sent.
func (f Found) Expect() Expected {
	expected := Expected{}
	for name, paths := range f.Absolute {
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			file := File{Path: path}
			if !isSystems(path) {
				file.Sum, _ = sum(path) // what cannot be read here is not what the user has in mind
			}
			if input.IsELF(path) {
				file.Arch = runtime.GOARCH
			}
			expected[name] = append(expected[name], file)
		}
	}
	return expected
}

// Check refuses a recipe, as this host has resolved it, that would meet other
// files than those expected. A file that was written after fresh is no stale
// copy: the run itself, on another host, has changed it. Fresh may be zero.
func (e Expected) Check(recipe *resolved.Recipe, fresh time.Time) error {
	checked := map[string]bool{}
	for i := 0; i < len(recipe.Series) && len(e) > 0; i++ {
		series := &recipe.Series[i]
		for _, word := range append(wordsOf(series), libraries(recipe)...) {
			name := from(series.Dir, word)
			if checked[name] {
				continue
			}
			checked[name] = true
			for _, file := range e[name] {
				if err := file.check(fresh); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f File) check(fresh time.Time) error {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is on your machine, but not on this host; %s", f.Path, remedy)
	case err != nil:
		return err
	case f.Sum == "" || f.Arch != "" && f.Arch != runtime.GOARCH:
		return nil
	case !fresh.IsZero() && info.ModTime().After(fresh):
		return nil
	case info.Mode().IsRegular():
		if here, err := sum(f.Path); err != nil || here == f.Sum {
			return err
		}
	}
	return fmt.Errorf("%s on this host differs from the file on your machine; copy it, or %s", f.Path, remedy)
}

// sum reads a file of up to 256 MiB whole. Of a larger one it reads as much, in
// evenly spaced blocks, since a data set may take hours to read.
func sum(path string) (string, error) {
	const blocks, blockSize = 256, 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for at := int64(0); at < info.Size(); at += max(blockSize, info.Size()/blocks) {
		if _, err := io.Copy(hash, io.NewSectionReader(file, at, blockSize)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%d %x", info.Size(), hash.Sum(nil)), nil
}

// filesIn lists at most that many files of a folder, without those of git and of runs.
func filesIn(dir string, most int) []string {
	var files []string
	_ = filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case len(files) == most:
			return fs.SkipAll
		case !entry.IsDir():
			files = append(files, path)
		case rundir.IsAside(path):
			return fs.SkipDir
		}
		return nil
	})
	return files
}
