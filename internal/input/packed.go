package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Unpacked is a file's name without the suffixes of the compression that Open undoes.
func Unpacked(name string) string {
	for range maxLayers {
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	}
	return name
}

// foreignError is a packing or an encoding that Open does not undo.
type foreignError struct {
	what, remedy string
	offset       int
	magic        string
}

func (f foreignError) Error() string { return "it is " + f.what + "; " + f.remedy }

const giveFolder = "unpack it, and give the folder"

var foreignKinds = []foreignError{
	{"compressed with xz", "unpack it with xz -d, as only gzip and zstd are read", 0, "\xfd7zXZ\x00"},
	{"compressed with bzip2", "unpack it with bzip2 -d, as only gzip and zstd are read", 4, "1AY&SY"},
	{"compressed with lz4", "unpack it with lz4 -d, as only gzip and zstd are read", 0, "\x04\x22\x4d\x18"},
	{"compressed three times or more", "unpack it", 0, "\x1f\x8b"},
	{"compressed three times or more", "unpack it", 0, "\x28\xb5\x2f\xfd"},
	{"text in UTF-32", "save it as UTF-8", 0, "\x00\x00\xfe\xff"},
	{"text in UTF-32", "save it as UTF-8", 0, "\xff\xfe\x00\x00"},
	{"a zip archive", "give a pack of perfrig's by its own name, and of any other the unpacked folder", 0, "PK\x03\x04"},
	{"a 7z archive", giveFolder, 0, "7z\xbc\xaf\x27\x1c"},
	{"a tar archive", giveFolder, 257, "ustar\x00"},
	{"a tar archive", giveFolder, 257, "ustar  \x00"},
}

// foreignHead is enough to show any of them.
const foreignHead = 512

func foreignIn(head []byte) error {
	for _, f := range foreignKinds {
		if bytes.HasPrefix(head[min(f.offset, len(head)):], []byte(f.magic)) {
			return f
		}
	}
	return nil
}

// The errors of Check for a file of which nothing can be had.
var (
	ErrEmpty   = errors.New("it is empty")
	errRecoded = errors.New("it is binary data that was saved as UTF-16 text, as PowerShell's > does; copy the original again")
	errCut     = errors.New("it is compressed, and cut off before anything can be unpacked")
)

// Check says what keeps any reader from the start of a file: a damaged or
// foreign packing, or that it is empty.
func Check(source io.Reader) error {
	buffered := bufio.NewReader(source)
	mark, _ := buffered.Peek(2)
	isWide := string(mark) == "\xff\xfe"
	r, err := Decode(buffered)
	var head []byte
	if err == nil {
		defer r.Close()
		head, err = io.ReadAll(io.LimitReader(r, foreignHead))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCut
	case err != nil:
		return fmt.Errorf("it cannot be unpacked: %w", err)
	case len(head) < foreignHead && len(bytes.TrimSpace(head)) == 0:
		return ErrEmpty
	case isWide && foreignIn(head) == nil && isBinary(head):
		return errRecoded
	}
	return foreignIn(head)
}
