package fresh

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Large is the size from which a collected file is compressed.
const Large = 1 << 20

// Exists is also true of a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsWithin reports whether path is dir, or lies under it.
func IsWithin(dir, path string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(inside)
}

// StoredName is the path from dir, or for what lies elsewhere, the whole path
// under rundir.OutsideDir.
func StoredName(dir, path string) string {
	if !IsWithin(dir, path) {
		return filepath.Join(rundir.OutsideDir, path)
	}
	name, _ := filepath.Rel(dir, path)
	return name
}

// Store copies files into an execution's collected folder, each under its
// StoredName. One of at least compressFrom bytes is compressed, unless it already is.
func Store(folder, dir string, paths []string, compressFrom int64) error {
	return Earlier{}.Store(folder, dir, paths, compressFrom)
}

// Store is like the function, but of a file that was appended to it copies only what was added.
func (e Earlier) Store(folder, dir string, paths []string, compressFrom int64) error {
	if len(paths) == 0 {
		return nil
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, path := range paths {
		taken[path] = true
	}
	var failures error
	for _, path := range paths {
		if IsWithin(folder, path) {
			continue // written to {{out}}, so it is in the run already
		}
		from := compressFrom
		if taken[path+rundir.CompressedSuffix] { // as after zstd --keep; one would overwrite the other
			from = math.MaxInt64
		}
		to := filepath.Join(folder, rundir.CollectedDir, StoredName(dir, path))
		if err := e.store(path, to, encoder, from); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot collect %s: %w", path, err))
		}
	}
	return failures
}

func (e Earlier) store(from, to string, encoder *zstd.Encoder, compressFrom int64) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	start := e.ownStart(source, info)
	if _, err := source.Seek(start, io.SeekStart); err != nil {
		return err
	}
	content := bufio.NewReader(source)
	head, _ := content.Peek(4)
	packed := bytes.HasPrefix(head, []byte{0x1f, 0x8b}) || bytes.Equal(head, []byte{0x28, 0xb5, 0x2f, 0xfd})
	compress := info.Size()-start >= compressFrom && !packed
	if compress {
		to += rundir.CompressedSuffix
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	// The copy is no more readable than the file, which may be a perf.data with the kernel's addresses.
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()&0o666|0o600)
	if err != nil {
		return err
	}
	if compress {
		encoder.Reset(target)
		_, err = io.Copy(encoder, content)
		err = errors.Join(err, encoder.Close())
	} else {
		_, err = io.Copy(target, content)
	}
	if err = errors.Join(err, target.Close()); err != nil {
		_ = os.Remove(to) // half a file would pass for the workload's own
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
