package journal

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func flock(file *os.File) (locked bool, err error) {
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func ownedByRoot(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0
}

// hidden reports a process of another user that /proc does not show.
func hidden(pid int) bool { return pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.EPERM) }
