// Package hosttest gives tests copies of a host's /sys and /proc, so that none
// of them needs to touch the machine that it runs on.
package hosttest

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

// Tree makes a folder with these files, each ending in a newline as the kernel's do.
func Tree(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	Write(t, root, files)
	return root
}

// Write adds files to a tree, or replaces them.
func Write(t testing.TB, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Must(t, os.WriteFile(path, []byte(text+"\n"), 0o644))
	}
}

// Sample unpacks the snapshot of a real machine.
func Sample(t testing.TB, name string) string {
	t.Helper()
	file, err := os.Open(testenv.Samples(t, "host", name+".tar.gz"))
	testenv.Must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	testenv.Must(t, err)
	root, archive := t.TempDir(), tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		testenv.Must(t, err)
		if !filepath.IsLocal(header.Name) {
			t.Fatalf("%s holds %s", name, header.Name)
		}
		switch path := filepath.Join(root, header.Name); header.Typeflag {
		case tar.TypeDir:
			testenv.Must(t, os.MkdirAll(path, 0o755))
		case tar.TypeSymlink:
			testenv.Must(t, os.Symlink(header.Linkname, path))
		case tar.TypeReg:
			data, err := io.ReadAll(archive)
			testenv.Must(t, err)
			testenv.Must(t, os.WriteFile(path, data, 0o644))
		}
	}
}

// Content is every byte of a tree, by path. A folder's path ends in a slash.
type Content map[string]string

// Read takes the content of a tree. It leaves out what vanishes meanwhile.
func Read(root string) Content {
	content := Content{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			content[path+"/"] = ""
		case entry.Type().IsRegular():
			data, _ := os.ReadFile(filepath.Join(root, path))
			content[path] = string(data)
		}
		return nil
	})
	return content
}

// Changes lists how a tree now differs from this content.
func (c Content) Changes(root string) []string {
	now, all := Read(root), maps.Clone(c)
	maps.Copy(all, now)
	var changes []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		before, existed := c[path]
		if after, exists := now[path]; existed != exists || before != after {
			changes = append(changes, fmt.Sprintf("%s: %.60q (there: %t) became %.60q (there: %t)", path, before, existed, after, exists))
		}
	}
	return changes
}
