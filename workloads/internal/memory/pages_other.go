//go:build !linux

package memory

import (
	"errors"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// allocate takes at least a page, which Go aligns to one.
func allocate(size int64) ([]byte, func(), error) {
	return make([]byte, max(size, 64<<10))[:size], nil, nil
}

// PageFault needs Linux's way of handing pages back.
func PageFault(trial.Setup) (trial.Trial, error) { return trial.Trial{}, errors.New("needs Linux") }
