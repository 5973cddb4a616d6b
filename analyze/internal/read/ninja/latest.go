package ninja

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/lists"
)

const (
	// tick allows for file times, which lag the clock by up to a timer tick.
	tick = int64(15 * time.Millisecond)
	// handover allows for the time from one command's work to ninja's next.
	handover = int64(60 * time.Millisecond)
	// drift allows for a busy machine, and for the clock of a long build.
	drift = int64(250 * time.Millisecond)

	// Windows stamps count 100 ns from the year 2000, Unix ones 1 ns from 1970.
	leastWindowsStamp, leastUnixStamp = int64(1e15), int64(1e17)
)

// Run is the steps of one invocation of ninja.
type Run struct {
	Steps []Step
	// Origin is when its clock started, in Unix nanoseconds, or 0 if unknown.
	Origin int64
}

// WrittenSince says that all lines are newer than a Unix time in nanoseconds. An
// older stamp is then that of a file which its step left as it was, and dates nothing.
func (l *Log) WrittenSince(since int64) {
	for i, step := range l.Steps {
		if step.stamp < since-tick {
			l.Steps[i].stamp = 0
		}
	}
}

// Latest picks the last run out of the log.
//
// Runs are appended, so a drop in the end times marks a new one. That is not
// enough: a slow step after a short run shows no drop, and recompacting shuffles
// the lines. So each step's time stamp is asked when its run began.
func (l *Log) Latest() Run {
	if len(l.Steps) == 0 {
		return Run{}
	}
	steps := slices.Clone(l.Steps)
	byStamp := func(a, b Step) int { return cmp.Compare(a.stamp, b.stamp) }
	newest := slices.MaxFunc(steps, byStamp).stamp
	oldest := slices.MinFunc(steps, byStamp).stamp
	tail := lastAscent(steps)
	if newest < leastWindowsStamp || len(steps) > 1 && newest-oldest < int64(time.Millisecond) {
		return Run{Steps: steps[tail:]}
	}
	if newest < leastUnixStamp {
		for i := range steps {
			steps[i].stamp *= 100
		}
	}
	origin, slack := findOrigin(steps, slices.MaxFunc(steps, byStamp), l.Version)
	var members []int
	for i, step := range steps {
		early := origin - step.latestOrigin()
		if early <= max(tick, min(step.End/2, slack)) || isWholeSecond(step) && early < int64(time.Second) {
			members = append(members, i)
		}
	}
	appended, several := repeatsAnOutput(steps), len(members) > 1
	members = slices.DeleteFunc(members, func(i int) bool {
		// Ninja starts again, with a new clock, the moment it has rebuilt its manifest.
		return i < tail && (appended || several && slices.Contains(steps[i].Outputs, ManifestName))
	})
	if len(members) == 0 {
		return Run{Steps: steps[tail:]}
	}
	run := Run{Steps: withUnstamped(steps, members, tail, appended)}
	if newest >= leastUnixStamp {
		run.Origin = origin
	}
	return run
}

// A stamp lies within its step, which bounds the origin of the step's run.
func (s Step) earliestOrigin() int64 { return s.stamp - s.End }
func (s Step) latestOrigin() int64   { return s.stamp - s.Start }

// isWholeSecond marks a stamp from a file system that keeps only seconds.
func isWholeSecond(s Step) bool { return s.stamp%int64(time.Second) == 0 }

// findOrigin dates the run of the newest step. Version 5 stamps a step when its
// output is written, near its end. Later versions stamp its start, except for
// restat rules, so there the other steps have to show which it was.
func findOrigin(steps []Step, newest Step, version int) (origin, slack int64) {
	byEnd := newest.earliestOrigin()
	for _, step := range steps {
		byEnd = max(byEnd, step.earliestOrigin())
	}
	if version == 5 {
		return byEnd, 0
	}
	near := func(a, b, within int64) bool { return max(a-b, b-a) <= within }
	startAgrees, endAgrees := 0, 0
	for _, step := range steps {
		switch {
		case near(step.latestOrigin(), newest.latestOrigin(), tick):
			if !near(step.Duration(), newest.Duration(), 2*tick) {
				startAgrees++
			}
		case step.latestOrigin() < byEnd-tick || step.Name() == newest.Name():
		case near(step.End, newest.Start, handover) && newest.Start > handover,
			near(step.latestOrigin(), newest.earliestOrigin(), handover),
			near(step.earliestOrigin(), newest.earliestOrigin(), handover):
			endAgrees++
		}
	}
	if endAgrees > startAgrees {
		return byEnd, 0
	}
	return newest.latestOrigin(), drift
}

// lastAscent is the index from which end times no longer drop and no output repeats.
func lastAscent(steps []Step) int {
	seen := map[string]bool{}
	for i := len(steps) - 1; i > 0; i-- {
		seen[steps[i].Name()] = true
		if steps[i-1].End > steps[i].End || seen[steps[i-1].Name()] {
			return i
		}
	}
	return 0
}

// repeatsAnOutput proves that the log ends with the latest run, in order:
// recompacting leaves one line for each output.
func repeatsAnOutput(steps []Step) bool {
	return len(lists.Distinct(lists.Map(steps, Step.Name))) < len(steps)
}

// withUnstamped adds to the members the steps that only their place can date:
// those that wrote no output, or left it with an old time.
func withUnstamped(steps []Step, members []int, tail int, appended bool) []Step {
	const tooManyForChance = 3 // members in order, in a shuffled log
	if first := members[0]; first >= tail && (appended || len(members) >= tooManyForChance) {
		for i := first - 1; i >= tail; i-- {
			if steps[i].stamp == 0 && i == first-1 || releases(steps[i], steps[first:]) {
				first = i
			}
		}
		return steps[first:]
	}
	var run []Step
	for i, step := range steps {
		_, member := slices.BinarySearch(members, i)
		if member || step.stamp == 0 && i >= tail && members[0] >= tail {
			run = append(run, step)
		}
	}
	return run
}

// releases reports whether a step of the run started as this one ended, before
// any step of the run itself had ended.
func releases(step Step, run []Step) bool {
	return step.Duration() > tick && slices.ContainsFunc(run, func(next Step) bool {
		return step.End <= next.Start && next.Start <= step.End+tick && next.Start < run[0].End
	})
}
