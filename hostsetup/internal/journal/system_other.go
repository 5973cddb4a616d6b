//go:build !linux

package journal

import (
	"errors"
	"io/fs"
	"os"
)

func flock(*os.File) (bool, error) { return false, errors.New("changing a host needs Linux") }

func ownedByRoot(fs.FileInfo) bool { return false }

func hidden(int) bool { return false }
