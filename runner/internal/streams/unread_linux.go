package streams

import (
	"os"

	"golang.org/x/sys/unix"
)

func holdsBytes(pipe *os.File) bool {
	waiting, err := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	return err == nil && waiting > 0
}
