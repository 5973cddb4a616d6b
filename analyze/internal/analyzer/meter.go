package analyzer

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/perfrig/perfrig/internal/input"
)

// Meter tells Options.Progress how much of some files has been read. Any goroutine may use it.
type Meter struct {
	tell func(files, allFiles int, bytes, allBytes int64)

	mutex           sync.Mutex // so that the figures never go back
	files, allFiles int
	bytes, allBytes int64
}

// Meter starts one for the files that are about to be read.
func (o Options) Meter(files []*File) *Meter {
	m := &Meter{tell: o.Progress, allFiles: len(files)}
	for _, file := range files {
		m.allBytes += file.Size
	}
	return m
}

// Read streams a file, unpacked, through a parser. Reading fails once the context is done.
func (m *Meter) Read(ctx context.Context, file *File, parse func(io.Reader) error) error {
	done := &meteredFile{meter: m}
	defer func() { m.add(1, file.Size-done.bytes) }()
	disk, err := os.Open(file.Disk())
	if err != nil {
		return err
	}
	defer disk.Close()
	text, err := input.Decode(io.TeeReader(input.Until(ctx, disk), done))
	if err != nil {
		return err
	}
	return parse(text)
}

func (m *Meter) add(files int, bytes int64) {
	if m.tell == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.files += files
	m.bytes += bytes
	m.tell(m.files, m.allFiles, m.bytes, m.allBytes)
}

// meteredFile counts the bytes of one file as they come from the disk.
type meteredFile struct {
	meter *Meter
	bytes int64
}

func (f *meteredFile) Write(read []byte) (int, error) {
	f.bytes += int64(len(read))
	f.meter.add(0, int64(len(read)))
	return len(read), nil
}
