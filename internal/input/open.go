// Package input opens files as people really save them.
//
// Compression and encoding are told from the bytes, never from the name, since
// files get renamed, and every reader goes through here so that none has to know.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLayers allows a compressed file to have been compressed once more.
const maxLayers = 2

// Open reads a file without its gzip or zstd compression and its byte order
// mark, and as UTF-8 if it was UTF-16. A stream that was cut off gives all that
// can be unpacked, and then io.ErrUnexpectedEOF.
func Open(path string) (io.ReadCloser, error) {
	r, err := open(path)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func open(path string) (*reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &reader{closers: []func() error{file.Close}}
	if err := r.unwrap(file); err != nil {
		_ = r.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Decode is Open for a stream. Closing the result leaves source open.
func Decode(source io.Reader) (io.ReadCloser, error) {
	r := &reader{}
	if err := r.unwrap(source); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// Head returns up to size bytes from the start of what Open gives.
func Head(path string, size int) []byte {
	r, err := Open(path)
	if err != nil {
		return nil
	}
	return headOf(r, size)
}

// IsELF reports whether a file is a compiled program or library, rather than a script.
func IsELF(path string) bool { return string(Head(path, 4)) == "\x7fELF" }

func headOf(r io.ReadCloser, size int) []byte {
	defer r.Close()
	head := make([]byte, size)
	n, _ := io.ReadFull(r, head) // a short or damaged file still has a head
	return head[:n]
}

// ReadFile returns all that Open gives, and refuses other packings or more than limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return data, fmt.Errorf("%s: %w", path, err)
	}
	if err := foreignIn(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", path, limit)
	}
	return data, nil
}

type reader struct {
	io.Reader
	closers []func() error
}

func (r *reader) Close() error {
	var err error
	for i := len(r.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, r.closers[i]())
	}
	r.closers = nil
	return err
}

func (r *reader) unwrap(source io.Reader) error {
	for layer := 0; ; layer++ {
		// A small buffer is enough to peek, and large reads bypass it.
		buffered := bufio.NewReaderSize(source, 64)
		head, err := buffered.Peek(8)
		if err != nil && !errors.Is(err, io.EOF) {
			if len(head) == 0 {
				return err
			}
			// Peek has consumed the error, which the caller must still see.
			r.Reader = io.MultiReader(bytes.NewReader(head), failing{err})
			return nil
		}
		switch {
		case layer < maxLayers && isGzip(head):
			unpacked, err := gzip.NewReader(bufio.NewReaderSize(buffered, 32<<10))
			if err != nil {
				return fmt.Errorf("damaged gzip header: %w", err)
			}
			source = unpacked
		case layer < maxLayers && isZstd(head):
			unpacked, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<28))
			if err != nil {
				return err
			}
			r.closers = append(r.closers, func() error { unpacked.Close(); return nil })
			source = unpacked
		default:
			r.Reader = asUTF8(buffered, head)
			return nil
		}
	}
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// IsCompressed reports whether Open unpacks a file with these first four bytes.
func IsCompressed(head []byte) bool { return isGzip(head) || isZstd(head) }

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte{0x1f, 0x8b}) }

// isZstd also accepts the skippable frame with which pzstd starts.
func isZstd(head []byte) bool {
	return bytes.HasPrefix(head, []byte{0x28, 0xb5, 0x2f, 0xfd}) || bytes.HasPrefix(head, []byte{0x50, 0x2a, 0x4d, 0x18})
}

func asUTF8(text *bufio.Reader, head []byte) io.Reader {
	switch {
	case bytes.HasPrefix(head, []byte("\ufeff")):
		_, _ = text.Discard(3)
	case bytes.HasPrefix(head, []byte{0xff, 0xfe, 0, 0}): // UTF-32, which is not read
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}) || isWideASCII(head, 0):
		return transform.NewReader(text, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder())
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}) || isWideASCII(head, 1):
		return transform.NewReader(text, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder())
	}
	return text
}

// isWideASCII recognises UTF-16 that has no mark: four printable characters,
// each at that offset within its two bytes.
func isWideASCII(head []byte, offset int) bool {
	if len(head) < 8 {
		return false
	}
	for i := 0; i < 8; i += 2 {
		c := head[i+offset]
		if head[i+1-offset] != 0 || c > '~' || (c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != 0x1b) {
			return false
		}
	}
	return true
}
