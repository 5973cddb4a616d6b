package fresh

import (
	"io/fs"
	"syscall"
)

// changeTime moves even when a copy keeps the modification time, as cp -p does.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return 0
}
