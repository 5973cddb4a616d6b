package input

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxLayers allows a text with a byte order mark to have been compressed twice.
	maxLayers    = 3
	longestMagic = 10
	// maxWindow bounds the memory of a decompressor. It is twice that of zstd --long and four times that of xz -9.
	maxWindow = 256 << 20
)

// layer is a compression or an encoding, which its format marks with magic bytes.
type layer struct {
	name, suffix string
	offset       int
	magic        string
	undo         func(io.Reader) (io.Reader, error)
}

// The libraries are called one by one, because mholt/archives, which wraps the
// same ones, adds 5 MB to the binary and 2.5 MiB to the memory of every start.
var layers = []layer{
	{"gzip", ".gz", 0, "\x1f\x8b", undoGzip},
	{"zstd", ".zst", 0, "\x28\xb5\x2f\xfd", undoZstd},
	{"zstd", ".zst", 0, "\x50\x2a\x4d\x18", undoZstd}, // the skippable frame with which pzstd starts
	{"xz", ".xz", 0, "\xfd7zXZ\x00", undoXZ},
	{"bzip2", ".bz2", 4, "1AY&SY", undoBzip2},
	{"lz4", ".lz4", 0, "\x04\x22\x4d\x18", undoLZ4},
	{"lz4", ".lz4", 0, "\x02\x21\x4c\x18", undoLZ4}, // lz4 -l
	{"UTF-8", "", 0, "\xef\xbb\xbf", undoEncoding},
	{"UTF-16", "", 0, "\xff\xfe", undoEncoding},
	{"UTF-16", "", 0, "\xfe\xff", undoEncoding},
}

func layerOf(head []byte) (layer, bool) {
	for _, l := range layers {
		end := l.offset + len(l.magic)
		if len(head) >= end && string(head[l.offset:end]) == l.magic {
			return l, true
		}
	}
	return layer{}, false
}

// Unpacked is a file's name without the suffixes of the compression that Open undoes.
func Unpacked(name string) string {
	for _, l := range layers {
		if stem, found := strings.CutSuffix(name, l.suffix); found && l.suffix != "" {
			return Unpacked(stem)
		}
	}
	return name
}

// UnpackByName undoes the compression that a name's suffixes promise, and nothing else.
// It is for raw data, which may start like any format.
func UnpackByName(name string, packed io.Reader) (io.Reader, error) {
	for _, l := range layers {
		if stem, found := strings.CutSuffix(name, l.suffix); found && l.suffix != "" {
			unpacked, err := l.undo(packed)
			if err != nil {
				return nil, err
			}
			return UnpackByName(stem, unpacked)
		}
	}
	return packed, nil
}

func undoGzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(bufio.NewReaderSize(r, 32<<10)) }

// undoZstd decodes on the caller's goroutine, so there is nothing to close.
func undoZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

func undoBzip2(r io.Reader) (io.Reader, error) { return bzip2.NewReader(bufio.NewReader(r)), nil }

func undoLZ4(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }

func undoEncoding(r io.Reader) (io.Reader, error) {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

func undoXZ(r io.Reader) (io.Reader, error) {
	unpacked, err := xz.NewReader(r, maxWindow)
	return xzReader{unpacked}, xzError(err)
}

type xzReader struct{ *xz.Reader }

func (x xzReader) Read(into []byte) (int, error) {
	n, err := x.Reader.Read(into)
	return n, xzError(err)
}

// xzError gives a cut stream the error that the other libraries have for it.
func xzError(err error) error {
	if errors.Is(err, xz.ErrBuf) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// IsCompressed reports whether Open unpacks a file that starts with head.
func IsCompressed(head []byte) bool {
	l, _ := layerOf(head)
	return l.suffix != ""
}

// IsPlain reports whether Open gives a file that starts with head as it is.
func IsPlain(head []byte) bool {
	_, found := layerOf(head)
	return !found
}
