// Package calls holds workloads that are made of function calls.
package calls

import (
	"math/rand/v2"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// lengths gives the steps of light in one iteration after another, 4,096 on
// average: enough that the way down the chain costs under 1%. They vary, or on a
// quiet host a sampler could fall in step with the loop and hit one part too often.
func lengths() func() int {
	random := rand.NewPCG(1, 2)
	return func() int { return 2048 + int(random.Uint64()%4097) }
}

// Chain calls down through level1 to level8, which spends three quarters of its
// time in heavy and one in light. The selftest looks for these names.
func Chain(trial.Setup) (trial.Trial, error) {
	var sum uint64
	next := lengths()
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				sum += level1(next())
			}
		},
		Check: func(iterations int64) error {
			const levels = 8
			want, again := uint64(0), lengths()
			for range iterations {
				power := powerOf(again())
				want += levels + power*power*power + power
			}
			return trial.Expect("the sum", sum, want)
		},
		Work: 1,
	}, nil
}

//go:noinline
func level1(steps int) uint64 { return level2(steps) + 1 }

//go:noinline
func level2(steps int) uint64 { return level3(steps) + 1 }

//go:noinline
func level3(steps int) uint64 { return level4(steps) + 1 }

//go:noinline
func level4(steps int) uint64 { return level5(steps) + 1 }

//go:noinline
func level5(steps int) uint64 { return level6(steps) + 1 }

//go:noinline
func level6(steps int) uint64 { return level7(steps) + 1 }

//go:noinline
func level7(steps int) uint64 { return level8(steps) + 1 }

//go:noinline
func level8(steps int) uint64 { return heavy(3*steps) + light(steps) + 1 }

// The two loops wait for their multiplications, so where the linker puts them
// does not change their speed. Calling base gives each a frame, without which
// a walk by frame pointers would skip level8.

//go:noinline
func heavy(steps int) uint64 {
	factor, power := base(), uint64(1)
	for range steps {
		power *= factor
	}
	return power
}

//go:noinline
func light(steps int) uint64 {
	factor, power := base(), uint64(1)
	for range steps {
		power *= factor
	}
	return power
}

//go:noinline
func base() uint64 { return 0x9e3779b97f4a7c15 }

// powerOf gives the loops' answer by repeated squaring.
func powerOf(steps int) uint64 {
	power := uint64(1)
	for factor := base(); steps > 0; steps, factor = steps/2, factor*factor {
		if steps%2 == 1 {
			power *= factor
		}
	}
	return power
}
