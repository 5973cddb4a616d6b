package compare

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// The verdicts.
const (
	Better  = "better"
	Worse   = "worse"
	same    = "same"
	unclear = "unclear"
)

// Verdict is that on a clear change in a metric, which must have a direction.
func Verdict(direction report.Direction, rose bool) string {
	if rose == (direction == report.Higher) {
		return Better
	}
	return Worse
}

// driftFloor is the change, in percent, that a host can cause by itself
// between one stretch of time and another.
const driftFloor = 10.0

// cause is why a verdict is unclear.
type cause int

const (
	decided cause = iota
	singleRun
	noise
	drift
	noDirection
	arbitraryValue
	largestProcessOnly
)

// change is the comparison of one metric.
type change struct {
	role
	from, to figure // the baseline's and the candidate's
	// labelled says that its name needs the labels of its section, to be told from a namesake.
	labelled bool
	// tolerance is the change, in percent, that still counts as the same.
	tolerance float64

	stats.Change
	alpha      float64 // the chance that its interval misses
	paired     bool
	verdict    string
	whyUnclear cause
}

// cleanChange lines up a metric of two clean passes, for a change that gets no verdict. Either may lack it.
func cleanChange(baseline, candidate *Measurement, name string) *change {
	return &change{from: figure{Metric: baseline.cleanMetric(name)}, to: figure{Metric: candidate.cleanMetric(name)}}
}

// comparePairs compares each match.
//
// Among many unchanged metrics and workloads, some look changed by chance. So the
// pairs share 5% of false alarms evenly, and within a pair the metrics of a
// family divide that share (Bonferroni). All limited metrics are one family,
// which holds a gate of any size to the 5%.
func comparePairs(matches []match, settings Settings) []*pair {
	comparisons := float64(max(len(matches), settings.Comparisons))
	var pairs []*pair
	for _, m := range matches {
		p := newPair(m, settings)
		members := map[string]int{}
		for _, c := range p.changes {
			if c.from.varies() || c.to.varies() {
				members[c.family()]++
			}
		}
		for _, c := range p.changes {
			pass := c.to.section.Pass
			alpha := min(m.baseline.alpha(pass, false), m.candidate.alpha(pass, c.limited))
			c.measure(alpha / comparisons / float64(max(1, members[c.family()])))
			c.judge()
		}
		p.withdrawPeakRSSGain()
		pairs = append(pairs, p)
	}
	return pairs
}

// alpha is the level at which a metric's interval holds 95% of the time, given how its pass came to stop.
func (m *Measurement) alpha(pass string, limited bool) float64 {
	series := m.series(pass)
	alpha := stats.AlphaFor(series.Precision > 0)
	if limited && series.UntilDecided {
		alpha /= stats.MostLooks
	}
	return alpha
}

func (c *change) family() string {
	switch {
	case c.limited:
		return "limited"
	case c.rank == ownFigure:
		return "own"
	case c.rank == noHeadline:
		return "rest"
	}
	return "headline " + c.declared.Name
}

// samples are the independent values of a metric: one for each round, or a loose file's repetitions.
// Samples without rounds come from within one execution, and so are a single piece of evidence.
func (f figure) samples() []float64 {
	switch {
	case len(f.Rounds) > 0 && len(f.Rounds) == len(f.Samples):
		return f.Samples
	case len(f.Repetitions) > 0:
		return f.Repetitions
	}
	return []float64{f.Value}
}

func (f figure) varies() bool { return slices.Min(f.samples()) != slices.Max(f.samples()) }

// measure finds the change and its interval, from pairs of rounds if there are any.
func (c *change) measure(alpha float64) {
	c.alpha = alpha
	if c.paired {
		from, to := stats.Pair(c.from.Samples, c.from.Rounds, c.to.Samples, c.to.Rounds)
		if len(c.from.Rounds) > 1 && len(from) > 1 {
			c.Change = stats.Paired(from, to, alpha)
			return
		}
	}
	c.Change = stats.Independent(c.from.samples(), c.to.samples(), alpha)
	c.paired = c.paired && !c.Bounded
}

// judge gives the verdict on a change that has been measured.
func (c *change) judge() {
	c.verdict, c.whyUnclear = unclear, decided
	switch {
	case c.arbitrary:
		c.whyUnclear = arbitraryValue
	case !c.Bounded:
		c.whyUnclear = singleRun
	case c.Within(c.tolerance) && !c.isPastLimit():
		c.verdict = same
	case c.Relative && math.Abs(c.Percent) < c.floor():
		c.whyUnclear = drift
	case !c.Differs():
		c.whyUnclear = noise
	case c.to.Better == "":
		c.whyUnclear = noDirection
	default:
		c.verdict = Verdict(c.to.Better, c.Candidate > c.Baseline)
	}
}

// isPastLimit lets a worse_by that is stricter than the tolerance be exceeded.
func (c *change) isPastLimit() bool {
	loss, _ := c.loss()
	return c.worseBy != nil && c.Differs() && loss > *c.worseBy
}

// loss is by how many percent the metric got worse, and the most that its interval allows.
func (c *change) loss() (seen, worst float64) {
	if c.to.Better == report.Higher {
		return -c.Percent, -c.Low
	}
	return c.Percent, c.High
}

// floor is the smallest change, in percent, that drift cannot explain.
func (c *change) floor() float64 {
	switch {
	case c.paired || c.isSteady():
		return 0
	case c.worseBy != nil:
		return *c.worseBy
	}
	return driftFloor
}

// isSteady reports whether the metric is independent of the host's speed.
func (c *change) isSteady() bool {
	if c.declared.Steady {
		return true
	}
	if !c.declared.Reported {
		return false
	}
	// A workload does not say what its figure depends on. We take a size to be steady, and also any
	// figure that is not a time and never varies.
	constant := !c.from.varies() && !c.to.varies()
	return c.to.Unit == report.Bytes || c.to.Unit != report.Nanoseconds && constant
}

func (c *change) isClear() bool { return c.verdict == Better || c.verdict == Worse }

// size is how large the change is, in percent.
func (c *change) size() float64 {
	if !c.Relative {
		return math.Inf(1)
	}
	return math.Abs(c.Percent)
}
