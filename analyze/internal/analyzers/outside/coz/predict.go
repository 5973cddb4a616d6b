package coz

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfrig/perfrig/analyze/internal/read/coz"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

const (
	// A line needs this many experiments, one of them with no speed-up, and
	// this many different speed-ups beside it.
	leastExperiments, leastSpeedups = 5, 3
	// halved is the line's speed-up for which the program's is predicted.
	halved = 0.5
	// negligible is a program speed-up, in percent, that is not worth any work.
	negligible = 5.0
	// mostInFlight is more than any program has under way. Debian's coz leaves
	// the counters of latency points uninitialised, and then reports an address.
	mostInFlight = 1e8
)

// The verdicts on a line.
const (
	gains   = "gains"
	slows   = "slows"
	noGain  = "no gain"
	unclear = "unclear"
	tooFew  = "too few"
)

// trial is an experiment as one point saw it. Its cost is time / visits.
type trial struct{ speedup, time, visits float64 }

// pooled is the cost of several trials together.
func pooled(trials []trial) float64 {
	var time, visits float64
	for _, t := range trials {
		time += t.time
		visits += t.visits
	}
	return time / visits
}

// prediction is what speeding up one line would do. Shares are in percent.
type prediction struct {
	line            string
	recorded        int
	trials          []trial
	verdict         string
	gain            float64 // with the line's time halved
	low, high       float64
	speedups, gains []float64 // the measured curve
}

// trialsAt gives each line's trials. By Little's law, a latency is the number
// in flight over the rate of arrivals; without that number, the rate stands in.
func trialsAt(experiments []coz.Experiment, at coz.Point, asLatency bool) []*prediction {
	byLine := map[string]*prediction{}
	for _, e := range experiments {
		visit, found := lists.Find(e.Visits, func(v coz.Visit) bool { return v.Point == at })
		if !found {
			continue
		}
		if byLine[e.Line] == nil {
			byLine[e.Line] = &prediction{line: e.Line, verdict: tooFew}
		}
		p, t := byLine[e.Line], trial{e.Speedup, e.Duration, visit.Count}
		if asLatency {
			t.time, t.visits = e.Duration*visit.InFlight, visit.Arrivals
		}
		p.recorded++
		if t.visits >= 1 && !e.Outlasted {
			p.trials = append(p.trials, t)
		}
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b *prediction) int { return cmp.Compare(a.line, b.line) })
}

// knowsInFlight reports whether a latency point's counts of work under way can be true.
func knowsInFlight(experiments []coz.Experiment, at coz.Point) bool {
	most := 0.0
	for _, e := range experiments {
		for _, v := range e.Visits {
			if v.Point == at {
				most = max(most, v.InFlight)
			}
		}
	}
	return most > 0 && most < mostInFlight
}

// rank fits the lines and sorts them, the best first. The intervals share one
// chance of a false alarm, or among many lines one would always seem to gain.
func rank(lines []*prediction) {
	fitted := lists.Filter(lines, (*prediction).hasEnough)
	for _, p := range fitted {
		p.fit(stats.Alpha / float64(len(fitted)))
	}
	slices.SortStableFunc(lines, func(a, b *prediction) int {
		return cmp.Or(cmp.Compare(b.standing(), a.standing()), cmp.Compare(b.gain, a.gain),
			cmp.Compare(b.recorded, a.recorded))
	})
}

// standing keeps a large guess below a smaller gain that is established.
func (p *prediction) standing() int {
	switch p.verdict {
	case gains:
		return 2
	case tooFew:
		return 0
	}
	return 1
}

func (p *prediction) bySpeedup() map[float64][]trial {
	groups := map[float64][]trial{}
	for _, t := range p.trials {
		groups[t.speedup] = append(groups[t.speedup], t)
	}
	return groups
}

func (p *prediction) hasEnough() bool {
	groups := p.bySpeedup()
	return len(p.trials) >= leastExperiments && len(groups) > leastSpeedups && pooled(groups[0]) > 0
}

// fit draws a straight line from the line's own baseline, since other lines may
// run in another phase of the program. The baseline is measured too, so its
// error is part of the slope's.
func (p *prediction) fit(alpha float64) {
	groups := p.bySpeedup()
	base := pooled(groups[0])
	for _, speedup := range slices.Sorted(maps.Keys(groups)) {
		p.speedups = append(p.speedups, 100*speedup)
		p.gains = append(p.gains, 100*(1-pooled(groups[speedup])/base))
	}
	gainOf := func(t trial) float64 { return 1 - t.time/t.visits/base }
	var sumX, sumXX, sumXY, squares float64
	for _, t := range p.trials {
		sumX += t.speedup
		sumXX += t.speedup * t.speedup
		sumXY += t.speedup * gainOf(t)
	}
	slope := sumXY / sumXX
	for _, t := range p.trials {
		residual := gainOf(t) - slope*t.speedup
		squares += residual * residual
	}
	freedom, leverage := float64(len(p.trials)-2), sumX/sumXX
	variance := squares / freedom * (1/sumXX + leverage*leverage/float64(len(groups[0])))
	margin := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-alpha/2) * math.Sqrt(variance)
	p.gain, p.low, p.high = 100*halved*slope, 100*halved*(slope-margin), 100*halved*(slope+margin)
	switch {
	case !stats.Finite(margin):
		p.verdict, p.gain, p.speedups = tooFew, 0, nil
	case p.low > 0 && p.gain >= 1:
		p.verdict = gains
	case p.high < 0 && p.gain <= -1:
		p.verdict = slows
	case p.high < negligible:
		p.verdict = noGain
	default:
		p.verdict = unclear
	}
}
