//go:build !linux

package streams

import (
	"errors"
	"os"
)

func enlarge(*os.File) {}

func (*Streams) connectPTY(Config) ([]*os.File, error) { return nil, errors.New("a pty needs Linux") }
