package stats

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

// Student's sleep data, for which R's t.test gives the intervals below.
func sleep() (a, b []float64) {
	return []float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2}, []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}
}

func TestIntervalsMatchPublishedOnes(t *testing.T) {
	a, b := sleep()
	_, low, high, _ := MeanInterval(a)
	paired, welch := Paired(a, b, Alpha), Independent(a, b, Alpha)
	for _, c := range []struct {
		name      string
		got, want float64
	}{
		{"mean, low", low, -0.5297804}, {"mean, high", high, 2.0297804},
		{"paired", 1.58 - paired.Margin, 0.7001142}, {"Welch", 1.58 + welch.Margin, 3.3654832},
	} {
		if math.Abs(c.got-c.want) > 1e-6 {
			t.Errorf("%s: %v, want %v", c.name, c.got, c.want)
		}
	}
}

func TestMeanIntervalOfATimeStopsAtZero(t *testing.T) {
	if _, low, high, ok := MeanInterval([]float64{1, 100}); !ok || low != 0 || high < 600 {
		t.Errorf("%v to %v, want 0 to 679", low, high)
	}
}

// By definition, Fieller's bounds are the ratios at which a t test of
// candidate - ratio × baseline is just significant.
func TestRatioBoundsAreWhereTheTestTurns(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		a, b := []float64{10, 12, 9, 11, 14}, []float64{21, 22, 20, 25, 26}
		for i := range a {
			a[i], b[i] = sign*a[i], sign*b[i]
		}
		change := Paired(a, b, Alpha)
		for _, bound := range []float64{change.Low, change.High} {
			residuals := make([]float64, len(a))
			for i := range a {
				residuals[i] = b[i] - (1+sign*bound/100)*a[i]
			}
			mean, deviation := stat.MeanStdDev(residuals, nil)
			if got := math.Abs(mean) / deviation * math.Sqrt(5); math.Abs(got-2.776445) > 1e-5 {
				t.Errorf("t is %v at %v%%, want 2.776", got, bound)
			}
		}
	}
}

func TestAnySamplesGiveAConsistentChange(t *testing.T) {
	value := rapid.OneOf(rapid.SampledFrom([]float64{0, 0, 1, 0.1, -3, 1e15}), rapid.Map(rapid.IntRange(-1e6, 1e6), func(n int) float64 { return float64(n) / 7 }))
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 6).Draw(t, "n")
		a, b := rapid.SliceOfN(value, n, n).Draw(t, "a"), rapid.SliceOfN(value, n, n).Draw(t, "b")
		for _, c := range []Change{Paired(a, b, Alpha), Independent(a, b, Alpha), Independent(a[:1], b, Alpha)} {
			if sum := c.Percent + c.Low + c.High + c.Margin; math.IsNaN(sum) || math.IsInf(sum, 0) || c.RunsToSettle(1) < 0 {
				t.Fatalf("%+v is not finite", c)
			}
			if c.Bounded && c.Relative && (c.Low > c.Percent || c.High < c.Percent) {
				t.Fatalf("%+v lies outside its interval", c)
			}
		}
	})
}

func TestPairKeepsSharedRounds(t *testing.T) {
	a, b := Pair([]float64{10, 20, 40}, []int{1, 2, 4}, []float64{21, 31, 41}, []int{2, 3, 4})
	if !slices.Equal(a, []float64{20, 40}) || !slices.Equal(b, []float64{21, 41}) {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestShapes(t *testing.T) {
	for _, c := range []struct {
		name     string
		samples  []float64
		outliers []int
		slow     int
		trend    bool
	}{
		{"equal", []float64{5, 5, 5, 5, 5, 5, 5, 5}, nil, 0, false},
		{"one tick apart", []float64{100, 100, 100, 101, 100, 100, 100, 100}, nil, 0, false},
		{"a spike", []float64{100, 102, 99, 300, 101, 98, 100, 101}, []int{3}, 0, false},
		{"cold caches", []float64{300, 200, 99, 102, 101, 98, 100, 101}, []int{0, 1}, 2, false},
		{"heating up", []float64{100, 103, 106, 109, 112, 115, 118, 121}, nil, 0, true},
		{"too few to say", []float64{300, 100, 100}, nil, 0, false},
	} {
		_, _, trend := Trend(c.samples)
		if outliers, slow := Outliers(c.samples), SlowStart(c.samples); !slices.Equal(outliers, c.outliers) || slow != c.slow || trend != c.trend {
			t.Errorf("%s: outliers %v, slow start %d, trend %v", c.name, outliers, slow, trend)
		}
	}
}
