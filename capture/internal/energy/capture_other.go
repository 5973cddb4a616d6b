//go:build !linux

package energy

import (
	"errors"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

func newCapture() (probe.Capture, error) { return nil, errors.New("measuring energy needs Linux") }
