//go:build !linux

package counters

import (
	"errors"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

func newCapture(options) (probe.Capture, error) { return nil, errors.New("counting needs Linux") }
