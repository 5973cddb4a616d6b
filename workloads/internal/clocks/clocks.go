// Package clocks holds workloads that show how a host keeps and shares time.
package clocks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// Sleep waits a millisecond for each iteration.
func Sleep(trial.Setup) (trial.Trial, error) {
	start := time.Now()
	return trial.Trial{
		Run: func(n int64) { time.Sleep(time.Duration(n) * time.Millisecond) },
		Check: func(iterations int64) error {
			if slept := time.Since(start); slept < time.Duration(iterations)*time.Millisecond {
				return fmt.Errorf("%d ms of sleep took only %v", iterations, slept)
			}
			return nil
		},
		Work: 1,
	}, nil
}

// sliceSteps take some 50 µs, which is well below the time between timer ticks.
const sliceSteps = 1 << 15

// Noise times many slices of equal work. Whatever makes one slower than the
// fastest came from outside: an interrupt, another process or a change of clock.
func Noise(trial.Setup) (trial.Trial, error) {
	var sum uint64
	counts := map[time.Duration]int64{}
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				start := time.Now()
				sum += slice(1)
				counts[coarse(time.Since(start))]++
			}
		},
		Check: func(iterations int64) error {
			return trial.Expect("the sum", sum, uint64(iterations)*slice(1))
		},
		Percentiles: func() []trial.Percentile { return percentiles(counts, 0, 50, 90, 99, 99.9, 100) },
	}, nil
}

//go:noinline
func slice(x uint64) uint64 {
	for range sliceSteps {
		x = x*x + 1
	}
	return x
}

// coarse keeps three digits, so that a long run needs little memory.
func coarse(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// percentiles are by nearest rank, in nanoseconds.
func percentiles(counts map[time.Duration]int64, ranks ...float64) []trial.Percentile {
	var all, seen int64
	for _, count := range counts {
		all += count
	}
	var points []trial.Percentile
	for _, duration := range slices.Sorted(maps.Keys(counts)) {
		seen += counts[duration]
		for len(ranks) > 0 && float64(seen)*100 >= ranks[0]*float64(all) {
			points, ranks = append(points, trial.Percentile{Rank: ranks[0], Value: float64(duration)}), ranks[1:]
		}
	}
	return points
}
