package streams

import (
	"io"
	"os"

	"golang.org/x/term"
)

// HasUnread reports whether data is waiting in a file or a pipe, without taking any. A file that
// is partly read does not count: it belongs to another reader, such as a shell's loop.
func HasUnread(input *os.File) bool {
	if input == nil || term.IsTerminal(int(input.Fd())) {
		return false
	}
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() {
		at, _ := input.Seek(0, io.SeekCurrent)
		return at == 0 && info.Size() > 0
	}
	return holdsBytes(input)
}
