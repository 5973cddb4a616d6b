package strace

import (
	"math"
	"slices"
)

// trimmedEachSide is how many values simpler's trimmed mean drops at each end.
const trimmedEachSide = 10

// summary describes a set of durations. All of it is zero for an empty one.
type summary struct {
	count                         int
	median, mean, least, greatest float64
	deviation                     float64 // the sample's standard deviation; not finite for one value
	trimmedMean                   float64 // not finite unless some values are left
}

// centreOf gives only the count, the mean and the median. It reorders times, with the lower half first.
func centreOf(times []int64) summary {
	n := len(times)
	if n == 0 {
		return summary{}
	}
	s := summary{count: n, mean: mean(times)}
	place(times, n/2)
	s.median = float64(times[n/2])
	if n%2 == 0 {
		s.median = (s.median + float64(slices.Max(times[:n/2]))) / 2
	}
	return s
}

// summarize reorders times.
func summarize(times []int64) summary {
	s, n := centreOf(times), len(times)
	if n == 0 {
		return s
	}
	s.least, s.greatest = float64(slices.Min(times)), float64(slices.Max(times))
	squares := 0.0
	for _, t := range times {
		squares += (float64(t) - s.mean) * (float64(t) - s.mean)
	}
	s.deviation, s.trimmedMean = math.Sqrt(squares/float64(n-1)), math.NaN()
	if n > 2*trimmedEachSide {
		place(times[:n/2+1], trimmedEachSide)
		place(times[n/2:], n-n/2-trimmedEachSide-1)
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

// place puts the k-th smallest value at k, with none larger before it and none
// smaller after. Sorting every span's times would take a fifth of a long log's analysis.
func place(times []int64, k int) {
	for tries := 64; len(times) > 32 && tries > 0; tries-- {
		a, b, c := times[0], times[len(times)/2], times[len(times)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		smaller := partition(times, pivot)
		if k < smaller {
			times = times[:smaller]
			continue
		}
		if smaller == 0 { // the pivot is the least value, so set aside all that equal it
			smaller = partition(times, pivot+1)
			if k < smaller {
				return
			}
		}
		times, k = times[smaller:], k-smaller
	}
	slices.Sort(times)
}

// partition moves the values below a limit to the front, and counts them. No
// duration is negative, so a difference's sign serves in place of a branch.
func partition(times []int64, limit int64) int {
	below := 0
	for i, t := range times {
		times[i], times[below] = times[below], t
		below += int(uint64(t-limit) >> 63)
	}
	return below
}
