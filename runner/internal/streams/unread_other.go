//go:build !linux

package streams

import "os"

// HasUnread is false where no workload can run.
func HasUnread(*os.File) bool { return false }
