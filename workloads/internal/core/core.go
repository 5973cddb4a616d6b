// Package core holds loops that each load one part of a CPU core.
//
// They are written in assembly, since a compiler would turn the branch into a
// conditional move, or drop the store and the load altogether.
package core

import (
	"fmt"
	"math"
	"runtime"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// What one iteration of each loop does. The assembly depends on these.
const (
	issueInstructions = 64
	issueAdds         = 16
	floatAdds         = 24
	footprintBlocks   = 32768 // of 16 bytes, each with one addition and one jump
)

// PeakWidth runs instructions that wait for nothing.
func PeakWidth(trial.Setup) (trial.Trial, error) {
	return counting(issueInstructions, issueAdds, issueLoop)
}

// FloatLatency runs additions that each wait for the one before.
func FloatLatency(trial.Setup) (trial.Trial, error) {
	return counting(floatAdds, floatAdds, func(n int64) int64 { return int64(addChain(n)) })
}

// FloatThroughput runs the same additions in twelve independent chains.
func FloatThroughput(trial.Setup) (trial.Trial, error) {
	return counting(floatAdds, floatAdds, func(n int64) int64 { return int64(addStreams(n)) })
}

// StoreForward loads what it has just stored.
func StoreForward(trial.Setup) (trial.Trial, error) {
	return counting(1, 1, func(n int64) int64 { return forwardLoop(n, new(int64)) })
}

// StoreForwardBlocked loads more than it has just stored.
func StoreForwardBlocked(trial.Setup) (trial.Trial, error) {
	return counting(1, 1, func(n int64) int64 { return blockedLoop(n, new(int64)) })
}

// CodeFootprint runs through more code and jumps than the core's caches hold.
func CodeFootprint(trial.Setup) (trial.Trial, error) {
	return counting(footprintBlocks, footprintBlocks, func(n int64) (sum int64) {
		for range n {
			sum += footprint()
		}
		return sum
	})
}

// counting makes a trial of a loop that adds up step for each iteration.
func counting(work float64, step int64, loop func(n int64) int64) (trial.Trial, error) {
	var sum int64
	return trial.Trial{
		Run:   func(n int64) { sum += loop(n) },
		Check: func(iterations int64) error { return trial.Expect("the sum", sum, iterations*step) },
		Work:  work,
	}, supported()
}

func supported() error {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return fmt.Errorf("needs amd64 or arm64, not %s", runtime.GOARCH)
	}
	return nil
}

// The linear congruential generator of Knuth's MMIX. Its top bit follows no
// pattern that a branch predictor can learn.
const (
	multiplier = 6364136223846793005
	increment  = 1442695040888963407
	topBit     = 1 << 63
)

// BranchRandom takes a branch on a random bit.
func BranchRandom(trial.Setup) (trial.Trial, error) { return branches(topBit, 0.5) }

// BranchPredictable runs the same code with that bit masked off.
func BranchPredictable(trial.Setup) (trial.Trial, error) { return branches(0, 0) }

func branches(mask uint64, share float64) (trial.Trial, error) {
	var state uint64
	var hits int64
	return trial.Trial{
		Run: func(n int64) {
			var more int64
			state, more = branchLoop(n, state, mask, multiplier, increment)
			hits += more
		},
		// Running the generator again would double the time and blur a profile.
		Check: func(iterations int64) error {
			want := share * float64(iterations)
			if math.Abs(float64(hits)-want) > 8*math.Sqrt(want) {
				return fmt.Errorf("%d of %d bits were set, not about %.0f", hits, iterations, want)
			}
			return trial.Expect("the generator's state", state, stateAfter(iterations))
		},
		Work: 1,
	}, supported()
}

// stateAfter jumps the generator ahead from 0, by squaring its step.
func stateAfter(steps int64) (state uint64) {
	times, plus := uint64(multiplier), uint64(increment)
	for ; steps > 0; steps /= 2 {
		if steps%2 == 1 {
			state = state*times + plus
		}
		times, plus = times*times, plus*times+plus
	}
	return state
}
