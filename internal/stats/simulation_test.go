package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

const trials = 10_000

// host makes the noise of one trial: each call is the factor of the next execution.
type host struct {
	name  string
	start func(r *rand.Rand) func() float64
}

func each(draw func(*rand.Rand) float64) func(*rand.Rand) func() float64 {
	return func(r *rand.Rand) func() float64 { return func() float64 { return draw(r) } }
}

func normalHost() host {
	return host{"normal", each(func(r *rand.Rand) float64 { return 1 + 0.03*r.NormFloat64() })}
}

// steadyHosts have noise that is independent from one execution to the next.
func steadyHosts() []host {
	return []host{
		normalHost(),
		{"skewed", each(func(r *rand.Rand) float64 { return 1 + 0.03*math.Exp(r.NormFloat64()) })},
		{"outliers", each(func(r *rand.Rand) float64 {
			if r.Float64() < 0.05 {
				return 1.5 + r.Float64()
			}
			return 1 + 0.03*r.NormFloat64()
		})},
	}
}

func allHosts() []host {
	return append(steadyHosts(),
		host{"drift", func(r *rand.Rand) func() float64 {
			level := 1.0
			return func() float64 {
				level += 0.01
				return level + 0.01*r.NormFloat64()
			}
		}},
		host{"autocorrelated", func(r *rand.Rand) func() float64 {
			level := 0.05 * r.NormFloat64()
			return func() float64 {
				level = 0.9*level + 0.05*math.Sqrt(1-0.9*0.9)*r.NormFloat64()
				return math.Exp(level)
			}
		}},
	)
}

// trial is two variants that take turns in random order, as the runner has them do.
type trial struct {
	random              *rand.Rand
	noise               func() float64
	percent             float64 // the planted change
	baseline, candidate []float64
	quantiles           map[[2]float64]float64
}

func (t *trial) paired(alpha float64) Change {
	return paired(t.baseline, t.candidate, alpha, func(alpha, freedom float64) float64 {
		key := [2]float64{alpha, freedom}
		if t.quantiles[key] == 0 {
			t.quantiles[key] = critical(alpha, freedom)
		}
		return t.quantiles[key]
	})
}

func newTrial(percent float64) *trial {
	return &trial{random: rand.New(rand.NewPCG(1, uint64(percent))), percent: percent, quantiles: map[[2]float64]float64{}}
}

func (t *trial) run(rounds int) {
	for range rounds {
		first, second := t.noise(), t.noise()
		if t.random.IntN(2) == 0 {
			first, second = second, first
		}
		t.baseline, t.candidate = append(t.baseline, first), append(t.candidate, second*(1+t.percent/100))
	}
}

// rates gives the shares of trials, in percent, whose interval left out zero and held the planted change.
func rates(h host, percent float64, analyze func(*trial) Change) (alarms, covered float64) {
	t := newTrial(percent)
	for range trials {
		t.noise, t.baseline, t.candidate = h.start(t.random), t.baseline[:0], t.candidate[:0]
		change := analyze(t)
		if change.Differs() {
			alarms++
		}
		if change.Low <= percent && percent <= change.High {
			covered++
		}
	}
	return 100 * alarms / trials, 100 * covered / trials
}

func holdsErrorRates(t *testing.T, h host, analyze func(*trial) Change) {
	t.Parallel()
	alarms, _ := rates(h, 0, analyze)
	_, small := rates(h, 5, analyze)
	_, large := rates(h, 100, analyze)
	t.Logf("false alarms %.1f%%, coverage %.1f%% and %.1f%%", alarms, small, large)
	if alarms > 6 || min(small, large) < 93 {
		t.Error("want false alarms at or under 6%, and coverage of at least 93%")
	}
}

func pairs(rounds int) func(*trial) Change {
	return func(t *trial) Change {
		t.run(rounds)
		return t.paired(Alpha)
	}
}

func TestPairedIntervalsKeepTheirErrorRates(t *testing.T) {
	for _, h := range allHosts() {
		for _, rounds := range []int{5, 10, 20, 50} {
			t.Run(fmt.Sprint(h.name, "/", rounds), func(t *testing.T) { holdsErrorRates(t, h, pairs(rounds)) })
		}
	}
}

func TestIndependentIntervalsKeepTheirErrorRatesWithoutDrift(t *testing.T) {
	for _, h := range steadyHosts() {
		t.Run(h.name, func(t *testing.T) {
			holdsErrorRates(t, h, func(t *trial) Change {
				t.run(10)
				return Independent(t.baseline, t.candidate, Alpha)
			})
		})
	}
}

// The precisions are those that these hosts reach between 10 and 50 rounds,
// where stopping early does most harm.
func TestStoppingAtAPrecisionKeepsTheErrorRates(t *testing.T) {
	precisions := map[string][]float64{
		"normal": {1.5, 2, 2.5}, "skewed": {3}, "outliers": {5}, "drift": {0.7}, "autocorrelated": {1.1},
	}
	for _, h := range allHosts() {
		for _, precision := range precisions[h.name] {
			t.Run(fmt.Sprint(h.name, "/", precision), func(t *testing.T) {
				holdsErrorRates(t, h, func(t *trial) Change {
					for t.run(MinRoundsToStop); ; t.run(1) {
						change := t.paired(AlphaFor(true))
						if change.Runs == 50 || (change.High-change.Low)/2 <= precision*(1+t.percent/100) {
							return change
						}
					}
				})
			})
		}
	}
}

func TestFivePercentIsFoundInTwentyRuns(t *testing.T) {
	found, _ := rates(normalHost(), 5, pairs(20))
	if t.Logf("found in %.1f%%", found); found < 95 {
		t.Error("want at least 95%")
	}
}

func TestRunsToSettleAreEnough(t *testing.T) {
	// Differences of 1% ± 4.24%: a table of sample sizes gives about 143 pairs for a power of 80%.
	long := newTrial(1)
	long.noise = normalHost().start(long.random)
	change := pairs(200_000)(long)
	change.Margin *= math.Sqrt(200_000/10) * critical(Alpha, 9) / critical(Alpha, change.freedom)
	change.Runs, change.freedom = 10, 9
	runs := change.RunsToSettle(0)
	if found, _ := rates(normalHost(), 1, pairs(runs)); runs < 130 || runs > 160 || found < 75 {
		t.Errorf("%d runs find the change in %.1f%% of trials, want about 143 and 80%%", runs, found)
	}
}

func TestSteadyNoiseSeldomLooksLikeATrend(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{7, 10, 50} {
		seen := 0
		for range 2000 {
			samples := make([]float64, n)
			for i := range samples {
				samples[i] = 1 + 0.1*random.NormFloat64()
			}
			if _, _, found := Trend(samples); found || SlowStart(samples) > 0 {
				seen++
			}
		}
		if seen > 100 {
			t.Errorf("%d samples: a trend or slow start in %d of 2000 trials, want at most 5%%", n, seen)
		}
	}
}
