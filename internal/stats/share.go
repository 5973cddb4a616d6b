package stats

import "math"

// Share is part of whole, in percent. Of a whole of 0 it is not finite, which
// a report shows as a missing figure.
func Share[N ~int | ~int64 | ~uint64 | ~float64](part, whole N) float64 {
	return 100 * float64(part) / float64(whole)
}

// Finite is false for NaN and the infinities, which no format shows as a number.
func Finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
