package fresh

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Large is the size from which a collected file is compressed.
const Large = 1 << 20

// Store copies files into an execution's collected folder. Those under dir keep
// their path from there; others go under rundir.OutsideDir with their whole
// path. A file of at least compressFrom bytes is compressed, unless it already is.
func Store(folder, dir string, paths []string, compressFrom int64) error {
	if len(paths) == 0 {
		return nil
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	var failures error
	for _, path := range paths {
		if inside, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(inside) {
			continue // written to {{out}}, so it is in the run already
		}
		name, err := filepath.Rel(dir, path)
		if err != nil || !filepath.IsLocal(name) {
			name = filepath.Join(rundir.OutsideDir, path)
		}
		if err := store(path, filepath.Join(folder, rundir.CollectedDir, name), encoder, compressFrom); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot collect %s: %w", path, err))
		}
	}
	return failures
}

func store(from, to string, encoder *zstd.Encoder, compressFrom int64) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	content := bufio.NewReader(source)
	head, _ := content.Peek(4)
	packed := bytes.HasPrefix(head, []byte{0x1f, 0x8b}) || bytes.Equal(head, []byte{0x28, 0xb5, 0x2f, 0xfd})
	compress := info.Size() >= compressFrom && !packed
	if compress {
		to += rundir.CompressedSuffix
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	target, err := os.Create(to)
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
