//go:build !linux

package fresh

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }
