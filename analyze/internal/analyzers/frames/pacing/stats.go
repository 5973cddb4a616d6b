// Package pacing judges a series of frame times.
//
// "1% low" has three meanings that can differ by a factor of five, so all three
// are computed, each under its own name.
package pacing

import (
	"math"
	"slices"
)

// HitchFactor is how many typical frames long a hitch is, at least.
const HitchFactor = 2

// Stats describe frame times in nanoseconds.
type Stats struct {
	Count                   int
	Total                   int64
	P50, P90, P95, P99, Max int64
	// SlowestMean is the mean of the slowest 1% of the frames, rounded up to whole frames.
	SlowestMean float64
	// SlowestByTime is the frame at which the slowest frames add up to 1% of Total.
	SlowestByTime int64
	Hitches       int
	HitchTime     int64 // of all hitches together
	// Steady counts the frames within steadyTolerance of P50.
	Steady int
}

// Of describes the times. It fails if most of them are zero, or there are none.
func Of(times []int64) (Stats, bool) {
	// AnyPS5's own rule, so that these equal the figures of its summary line.
	return describe(times, func(percent, n int) int { return min(n-1, percent*n/100) })
}

// ByNearestRank is Of with the usual percentiles, which are one frame lower where a share is a whole number of frames.
func ByNearestRank(times []int64) (Stats, bool) {
	return describe(times, func(percent, n int) int { return (percent*n+99)/100 - 1 })
}

func describe(times []int64, index func(percent, n int) int) (Stats, bool) {
	if len(times) == 0 {
		return Stats{}, false
	}
	sorted := slices.Clone(times)
	slices.Sort(sorted)
	n := len(sorted)
	at := func(percent int) int64 { return sorted[index(percent, n)] }
	s := Stats{Count: n, P50: at(50), P90: at(90), P95: at(95), P99: at(99), Max: sorted[n-1]}
	for _, time := range sorted {
		s.Total += time
		if s.IsHitch(time) {
			s.Hitches++
			s.HitchTime += time
		}
		if math.Abs(float64(time-s.P50)) <= steadyTolerance*float64(s.P50) {
			s.Steady++
		}
	}
	slowest := sorted[n-(n+99)/100:]
	for _, time := range slowest {
		s.SlowestMean += float64(time)
	}
	s.SlowestMean /= float64(len(slowest))
	var sum int64
	for _, time := range slices.Backward(sorted) {
		s.SlowestByTime = time
		sum += time
		if float64(sum) >= float64(s.Total)/100 {
			break
		}
	}
	return s, s.P50 > 0
}

// IsHitch reports whether a frame of that time is a hitch.
func (s Stats) IsHitch(time int64) bool { return float64(time) > HitchFactor*float64(s.P50) }

// MeanFPS is frames over time. The mean of each frame's rate would hide the slow ones.
func (s Stats) MeanFPS() float64 { return float64(s.Count) * 1e9 / float64(s.Total) }
