package wall

import (
	"context"
	"slices"
	"sort"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/recording"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/stacks"
)

// addSamples reads those of the first event that measures time, and names only the ones on the path.
func (in *input) addSamples(ctx context.Context, c *criticalPath) error {
	if in.samples == nil {
		return nil
	}
	r, err := recording.Open(in.samples.Disk(), in.naming)
	if err != nil {
		return nil // the profile tells why, and the times stand without functions
	}
	defer r.Close()
	c.hasSamples = true
	var event *perfdata.Event
	var current *part
	crowds := in.crowds(ctx)
	r.Wanted = func(s *perfdata.Sample) bool {
		if !s.Event.IsOfTime() || event != nil && s.Event.IsClock() != event.IsClock() {
			return false
		}
		event, current = s.Event, c.partAt(int(s.Thread.TID), int64(s.Time))
		if crowd := crowds[int(s.Thread.PID)]; crowd != nil && current == nil {
			for _, life := range crowd.Lives {
				if current = c.partAt(life.TID, int64(s.Time)); current != nil {
					break
				}
			}
		}
		return current != nil
	}
	type stackKey struct {
		within *part
		frames string
	}
	byStack := map[stackKey]*part{}
	var frames []byte
	return r.Samples(ctx)(func(s *observed.Sample) {
		crowd := crowds[s.Task.PID]
		if crowd != nil && crowd.isBystander(s.Stack) {
			return
		}
		frames = stacks.AppendKey(frames[:0], s.Stack)
		sampled := byStack[stackKey{current, string(frames)}]
		if sampled == nil {
			sampled = c.newPart(current.activity, slices.Clone(s.Stack))
			byStack[stackKey{current, string(frames)}] = sampled
			current.sampled = append(current.sampled, sampled)
			current.partial = event.IsClock() && (event.UserOnly || crowd != nil)
		}
		c.note(sampled, observed.Window{Start: s.Time - 1, End: s.Time - 1}, s.Weight)
	})
}

// partAt gives the part to which a thread's sample belongs, or nil if it is not on the path.
func (c *criticalPath) partAt(tid int, time int64) *part {
	runs := c.runs[tid]
	at := sort.Search(len(runs), func(i int) bool { return runs[i].End > time })
	if at == len(runs) || !runs[at].Contains(time) {
		return nil
	}
	return runs[at].part
}

// divide hands a part's time to its samples, and keeps what no sample stands for. The sum stays exact.
func (p *part) divide() {
	var total, sum, given int64
	for _, sampled := range p.sampled {
		total += sampled.weight
	}
	// A smaller gap is chance, or the cost of switching. A larger one is what the samples leave out.
	const nearlyAll = 0.9
	divided := p.time
	if total == 0 || p.partial && float64(total) < nearlyAll*float64(p.time) {
		divided = total
	}
	for _, sampled := range p.sampled {
		sum += sampled.weight
		upToHere := divided
		if sum < total {
			upToHere = int64(float64(divided) * float64(sum) / float64(total))
		}
		sampled.time = upToHere - given
		given = upToHere
	}
	p.time -= given
}
