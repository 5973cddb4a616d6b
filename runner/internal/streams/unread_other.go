//go:build !linux

package streams

import "os"

func holdsBytes(*os.File) bool { return false }
