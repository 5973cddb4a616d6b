// Package energy reads the CPU's energy meters (RAPL) around an execution.
//
// The meters belong to whole packages, so they include all else that ran. perf's
// events come first, since the kernel widens them to 64 bits; the files of
// powercap wrap around, and are read often enough to see each turn.
package energy

import "github.com/perfrig/perfrig/capture/internal/probe"

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{
		Name: "energy",
		New: func(given probe.Options) (probe.Capture, error) {
			if err := given.Decode(nil); err != nil {
				return nil, err
			}
			return newCapture()
		},
	}
}
