package memory

import (
	"errors"
	"sync/atomic"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// FalseSharing gives each thread a counter of its own, next to the others'.
func FalseSharing(setup trial.Setup) (trial.Trial, error) { return countApart(setup.Threads, 1) }

// Padded puts the counters 256 bytes apart, since some CPUs have lines of 128
// bytes and some fetch lines in pairs.
func Padded(setup trial.Setup) (trial.Trial, error) { return countApart(setup.Threads, 32) }

func countApart(threads, stride int) (trial.Trial, error) {
	region, free, err := allocate(int64(threads * stride * 8))
	if err != nil {
		return trial.Trial{}, err
	}
	clear(region)
	counters := viewAs[atomic.Int64](region)
	return trial.Trial{
		Run: func(n int64) {
			trial.Together(threads, func(thread int) {
				counter := &counters[thread*stride]
				for range n {
					counter.Add(1)
				}
			})
		},
		Check: func(iterations int64) (err error) {
			for thread := range threads {
				err = errors.Join(err, trial.Expect("a counter", counters[thread*stride].Load(), iterations))
			}
			return err
		},
		Work: 1, Close: free,
	}, nil
}
