package switches

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
)

const (
	// roomyPauses is how many are kept one by one. Beyond that, crowded ones are merged to half as many.
	roomyPauses = 3_000_000
	// The grain starts fine and doubles as needed. It is in nanoseconds.
	finestGrain, coarsestGrain = 1 << 20, 1 << 32
	// crowd is the fewest pauses that are merged, so that a quiet thread stays as it was recorded.
	crowd = 8
)

// makeRoom merges pauses that lie close together. Each thread keeps its time in each state and in each wait, and
// loses only their order within a grain. A wait also loses its waker, so waits are spared while they are few.
func (b *builder) makeRoom() {
	b.completeWaits()
	waits := 0
	for _, t := range b.all {
		for _, pause := range t.Pauses {
			if pause.Wait != nil {
				waits++
			}
		}
	}
	for b.Grain = max(b.Grain, finestGrain); ; b.Grain *= 2 {
		var brief int64
		if waits > b.room/4 {
			brief = b.Grain / crowd
		}
		b.pauses = 0
		for _, t := range b.all {
			t.merge(b.Grain, brief)
			b.pauses += len(t.Pauses)
		}
		if b.pauses <= b.room/2 || b.Grain == coarsestGrain {
			break
		}
	}
	b.room = max(b.room, b.pauses+b.room/2)
}

// ended leaves out the pause that the thread is in.
func (t *thread) ended() []observed.Pause {
	if t.off {
		return t.Pauses[:len(t.Pauses)-1]
	}
	return t.Pauses
}

// merge works in place. It keeps the pauses that the next reading of the run delay covers apart from the earlier ones.
func (t *thread) merge(grain, brief int64) {
	ended := t.ended()
	unsettled, open := ended[t.settled:], t.Pauses[len(ended):]
	kept := appendMerged(t.Pauses[:0], ended[:t.settled], grain, brief)
	t.settled = len(kept)
	kept = appendMerged(kept, unsettled, grain, brief)
	t.Pauses = append(kept, open...)
}

// appendMerged merges each crowd of pauses that lie within one grain, and are preemptions or waits shorter than brief.
func appendMerged(kept, pauses []observed.Pause, grain, brief int64) []observed.Pause {
	var sums []observed.Pause
	for len(pauses) > 0 {
		end := (pauses[0].Start/grain + 1) * grain
		count := slices.IndexFunc(pauses, func(p observed.Pause) bool {
			return p.End > end || p.Wait != nil && p.Merged == 0 && p.Woken-p.Start >= brief
		})
		if count < 0 {
			count = len(pauses)
		}
		group := pauses[:max(count, 1)]
		pauses = pauses[len(group):]
		if len(group) >= crowd || slices.ContainsFunc(group, func(p observed.Pause) bool { return p.Merged > 0 }) {
			sums = sumByWait(sums[:0], group)
			group = sums
		}
		kept = append(kept, group...)
	}
	return kept
}

// sumByWait gives one pause for each wait, laid end to end from the start of the group.
func sumByWait(sums, group []observed.Pause) []observed.Pause {
	for _, p := range group {
		at := slices.IndexFunc(sums, func(sum observed.Pause) bool { return sum.Wait == p.Wait })
		if at < 0 {
			at = len(sums)
			sums = append(sums, observed.Pause{Wait: p.Wait, TimedOut: p.TimedOut})
		}
		sum := &sums[at]
		sum.Woken += p.Woken - p.Start
		sum.End += p.End - p.Start
		sum.Merged += max(p.Merged, 1)
		sum.Seen = sum.Seen || p.Seen
	}
	start := group[0].Start
	for i := range sums {
		sums[i].Start = start
		sums[i].Woken += start
		sums[i].End += start
		start = sums[i].End
	}
	return sums
}
