package stats

import (
	"math"
	"slices"
	"strconv"
)

// Typical is a trimmed mean, with Yuen's standard error. It leaves out a sixth of the samples at
// each end. History and bisect use it in place of the mean, since they decide from few samples of
// each commit, and one spike would decide for them.
type Typical struct {
	Value, Error float64
	freedom      float64
}

// TypicalOf takes at least one sample. The error of a single one is infinite.
func TypicalOf(samples []float64) Typical {
	if len(samples) == 1 {
		return Typical{Value: samples[0], Error: math.Inf(1), freedom: 1}
	}
	sorted := slices.Sorted(slices.Values(samples))
	cut := len(sorted) / 6
	kept := sorted[cut : len(sorted)-cut]
	value, _ := meanVariance(kept)
	for i, sample := range sorted {
		sorted[i] = min(max(sample, kept[0]), kept[len(kept)-1])
	}
	_, variance := meanVariance(sorted)
	all, left := float64(len(sorted)), float64(len(kept))
	return Typical{Value: value, Error: math.Sqrt(variance * (all - 1) / left / (left - 1)), freedom: left - 1}
}

// Minus is the difference from an independent value, with Welch's degrees of freedom.
func (t Typical) Minus(other Typical) Typical {
	a, b := t.Error*t.Error, other.Error*other.Error
	difference := Typical{Value: t.Value - other.Value, Error: math.Sqrt(a + b), freedom: min(t.freedom, other.freedom)}
	if a+b > 0 && Finite(a+b) {
		difference.freedom = (a + b) * (a + b) / (a*a/t.freedom + b*b/other.freedom)
	}
	return difference
}

// Interval misses with probability alpha.
func (t Typical) Interval(alpha float64) (low, high float64) {
	margin := critical(alpha, t.freedom) * t.Error
	return t.Value - margin, t.Value + margin
}

// Evidence is the Bayes factor of the t test against a value of 0. If that is the true value, the
// evidence reaches N with a probability of at most 1/N, however often one looks as the samples come in.
func (t Typical) Evidence() float64 {
	const effectVariance = 2 // of the prior on the value, in units of the samples' variance
	if t.Value == 0 || !Finite(t.Error) {
		return 0
	}
	widening := 1 + (t.freedom+1)*effectVariance
	noise, signal := t.freedom*t.Error*t.Error, t.Value*t.Value
	return math.Pow((noise+signal)/(noise+signal/widening), (t.freedom+1)/2) / math.Sqrt(widening)
}

// SigmaOfDistances estimates the standard deviation of some noise from the distances between successive
// samples. Spikes and steps hardly change it.
func SigmaOfDistances(distances []float64) float64 {
	const ofNormal = 0.954 // the median distance between two standard normal values
	return Median(distances) / ofNormal
}

// Scale turns values into numbers whose differences are relative changes.
type Scale struct {
	unit float64 // 0 takes logarithms
}

// ScaleFor takes logarithms if it can. Values that reach 0 or below are divided by their mean size instead.
func ScaleFor(values []float64) Scale {
	if len(values) == 0 || slices.Min(values) > 0 {
		return Scale{}
	}
	unit := math.SmallestNonzeroFloat64
	for _, value := range values {
		unit += math.Abs(value) / float64(len(values))
	}
	return Scale{unit}
}

// Of puts a value on the scale.
func (s Scale) Of(value float64) float64 {
	if s.unit == 0 {
		return math.Log(value)
	}
	return value / s.unit
}

// Value is the inverse of Of. It keeps 12 digits, so that a count comes back as a whole number.
func (s Scale) Value(scaled float64) float64 {
	value := scaled * s.unit
	if s.unit == 0 {
		value = math.Exp(scaled)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return rounded
}

// Percent is the change that a difference makes to a level, both on the scale. From 0 it is not finite.
func (s Scale) Percent(level, difference float64) float64 {
	if s.unit == 0 {
		return 100 * math.Expm1(difference)
	}
	return 100 * difference / math.Abs(level)
}
