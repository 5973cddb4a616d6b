//go:build !linux

package sudo

import (
	"errors"
	"os"
)

func become(account) error { return errors.New("this needs Linux") }

// IsRoot reports whether this process is root.
func IsRoot() bool { return os.Geteuid() == 0 }

// AsRoot runs work.
func AsRoot(work func() error) error { return work() }

// Observing runs work.
func Observing(work func() error) error { return work() }
