package source

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// Scratch is a temporary folder for copies of streams, archives' contents and
// the parts of logs. It is made when first needed. Close it when the analysis is over.
type Scratch struct {
	once sync.Once
	dir  string
	err  error
}

// folder makes a new, empty folder within it.
func (s *Scratch) folder() (string, error) {
	s.once.Do(func() { s.dir, s.err = os.MkdirTemp("", "perfrig-input-") })
	if s.err != nil {
		return "", s.err
	}
	return os.MkdirTemp(s.dir, "")
}

// store copies a stream to a new file. After an error that holds what was read.
func (s *Scratch) store(stream io.Reader) (path string, size int64, err error) {
	dir, err := s.folder()
	if err != nil {
		return "", 0, err
	}
	file, err := os.Create(filepath.Join(dir, "copy"))
	if err != nil {
		return "", 0, err
	}
	size, err = io.Copy(file, stream)
	return file.Name(), size, cmp.Or(err, file.Close())
}

// Close removes all of it.
func (s *Scratch) Close() {
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}
