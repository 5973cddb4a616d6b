package streams

import (
	"os"

	"golang.org/x/sys/unix"
)

// HasUnread reports whether bytes are waiting in a pipe, without taking any.
func HasUnread(pipe *os.File) bool {
	waiting, err := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	return err == nil && waiting > 0
}
