package compare

import (
	"fmt"
	"math"

	"github.com/perfrig/perfrig/internal/units"
)

// speed words a clear change in wall time. The baseline's name follows it.
func (c *change) speed() string {
	switch {
	case c.Baseline >= 1.5*c.Candidate:
		return units.Count(c.Baseline/c.Candidate) + " times as fast as"
	case c.verdict == Better:
		return "it takes " + units.Percent(-c.Percent) + " less time than"
	case c.Candidate >= 2*c.Baseline:
		return "it takes " + units.Count(c.Candidate/c.Baseline) + " times as long as"
	}
	return "it takes " + units.Percent(c.Percent) + " more time than"
}

func signed(percent float64) string {
	if percent < 0 {
		return units.Percent(percent)
	}
	return "+" + units.Percent(math.Abs(percent))
}

// amount is the change in percent, or from a baseline of 0 in the metric's unit.
func (c *change) amount() string {
	if c.Relative {
		return signed(c.Percent)
	}
	return units.Format(c.Candidate, c.to.Unit) + " from 0"
}

// interval is the change with its interval.
func (c *change) interval() string {
	switch {
	case !c.Bounded:
		return c.amount()
	case !c.Relative:
		return fmt.Sprintf("%s (± %s)", c.amount(), units.Format(c.Margin, c.to.Unit))
	}
	return fmt.Sprintf("%s (%s to %s)", c.amount(), signed(c.Low), signed(c.High))
}

func (c *change) evidence() string {
	from, to := units.Format(c.Baseline, c.to.Unit), units.Format(c.Candidate, c.to.Unit)
	if c.from.Name != c.to.Name {
		to = c.to.Name + " " + to
	}
	means := fmt.Sprintf("%s %s → %s", c.from.Name, from, to)
	if !c.Bounded {
		return means
	}
	if c.paired {
		return fmt.Sprintf("%s, %s, over %s interleaved pairs", means, c.interval(), units.Count(c.Runs))
	}
	counted := "executions"
	if len(c.to.Rounds) == 0 {
		counted = "repetitions"
	}
	return fmt.Sprintf("%s, %s, over %d and %d %s",
		means, c.interval(), len(c.from.samples()), len(c.to.samples()), counted)
}
