package dump

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/perfrig/perfrig/internal/input"
)

const chunkSize = 256 << 10

// payloads is an open args.bin.
type payloads struct {
	*os.File
	size      int64
	temporary bool
	buffer    []byte
}

// openPayloads goes by the name, unlike every other reader: tensor bytes may
// well start like gzip or like a byte order mark. A compressed file is unpacked
// to a temporary one, as payloads are not read in order. An empty path gives nil.
func openPayloads(path string) (*payloads, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p := &payloads{File: file, buffer: make([]byte, chunkSize)}
	if input.Unpacked(path) != path {
		defer file.Close()
		if p.File, err = os.CreateTemp("", "perfrig-args-"); err != nil {
			return nil, err
		}
		p.temporary = true
		err = unpack(p.File, file)
	}
	if err == nil {
		p.size, err = p.Seek(0, io.SeekEnd)
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func unpack(to io.Writer, from *os.File) error {
	unpacked, err := input.UnpackByName(from.Name(), from)
	if err != nil {
		return err
	}
	if _, err := io.Copy(to, unpacked); !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil // the payloads past the cut count as lost
}

// close may be called on nil, which stands for a dump without payloads.
func (p *payloads) close() {
	if p == nil {
		return
	}
	_ = p.Close()
	if p.temporary {
		_ = os.Remove(p.Name())
	}
}

// chunks visits an argument's stored elements, some whole ones at a time. first counts those before.
func (p *payloads) chunks(a *arg, visit func(first int64, chunk []byte) error) error {
	size := a.stored() * a.width
	for done := int64(0); done < size; done += chunkSize {
		chunk, err := p.read(a.Offset+done, min(chunkSize, size-done))
		if err == nil {
			err = visit(done/a.width, chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read gives at most chunkSize bytes, which are valid until the next call.
func (p *payloads) read(offset, size int64) ([]byte, error) {
	_, err := p.ReadAt(p.buffer[:size], offset)
	if err != nil {
		err = fmt.Errorf("%s: %w", p.Name(), err)
	}
	return p.buffer[:size], err
}
