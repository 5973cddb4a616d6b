package pacing

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/internal/stats"
)

const (
	// MinIntervals is the least from which drift is computed.
	MinIntervals = 3
	// DriftThreshold is the change, in percent, that is worth a finding.
	DriftThreshold = 5
)

// Drift compares the last quarter of a run with its first, by medians, so
// that a few spikes do not make a trend.
type Drift struct {
	Early, Late float64
	Percent     float64
	PerMinute   float64
	// Clear is true when the change reaches DriftThreshold and the middle
	// halves of both quarters lie apart.
	Clear bool
}

// DriftOf takes one value for each interval, with the interval's time in seconds.
func DriftOf(seconds, values []float64) (Drift, bool) {
	n := len(values)
	if n < MinIntervals {
		return Drift{}, false
	}
	quarter := (n + 3) / 4
	early := slices.Sorted(slices.Values(values[:quarter]))
	late := slices.Sorted(slices.Values(values[n-quarter:]))
	d := Drift{Early: stats.Median(early), Late: stats.Median(late)}
	minutes := (stats.Median(seconds[n-quarter:]) - stats.Median(seconds[:quarter])) / 60
	if d.Early <= 0 || minutes <= 0 {
		return Drift{}, false
	}
	d.Percent = 100 * (d.Late/d.Early - 1)
	d.PerMinute = (d.Late - d.Early) / minutes
	low, high := quarter/4, quarter-1-quarter/4
	apart := late[low] > early[high] || late[high] < early[low]
	d.Clear = quarter > 1 && apart && math.Abs(d.Percent) >= DriftThreshold
	return d, true
}
