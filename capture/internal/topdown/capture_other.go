//go:build !linux

package topdown

import (
	"errors"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

func newCapture(options) (probe.Capture, error) { return nil, errors.New("top-down needs Linux") }
