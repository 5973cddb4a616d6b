package strace

import (
	"math"
	"slices"
)

// trimmedEachSide is how many values simpler's trimmed mean drops at each end.
const trimmedEachSide = 10

// summary describes a set of durations. All but count are zero for an empty one.
type summary struct {
	count                         int
	median, mean, least, greatest float64
	deviation                     float64 // the sample's standard deviation; needs two values
	trimmedMean                   float64 // needs more than twice trimmedEachSide
}

// summarize sorts times in place.
func summarize(times []int64) summary {
	n := len(times)
	if n == 0 {
		return summary{}
	}
	slices.Sort(times)
	s := summary{count: n, mean: mean(times), least: float64(times[0]), greatest: float64(times[n-1])}
	s.median = (float64(times[(n-1)/2]) + float64(times[n/2])) / 2
	if n > 1 {
		squares := 0.0
		for _, t := range times {
			squares += (float64(t) - s.mean) * (float64(t) - s.mean)
		}
		s.deviation = math.Sqrt(squares / float64(n-1))
	}
	if n > 2*trimmedEachSide {
		s.trimmedMean = mean(times[trimmedEachSide : n-trimmedEachSide])
	}
	return s
}

func mean(times []int64) float64 {
	sum := 0.0
	for _, t := range times {
		sum += float64(t)
	}
	return sum / float64(len(times))
}
