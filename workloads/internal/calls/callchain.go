// Package calls holds workloads that are made of function calls.
package calls

import (
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// lightSteps is long enough that the way down the chain costs under 1%.
const (
	lightSteps = 4096
	heavySteps = 3 * lightSteps
)

// Chain calls down through level1 to level8, which spends three quarters of its
// time in heavy and one in light. The selftest looks for these names.
func Chain(trial.Setup) (trial.Trial, error) {
	var sum uint64
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				sum += level1()
			}
		},
		Check: func(iterations int64) error {
			const levels = 8
			return trial.Expect("the sum", sum, uint64(iterations)*(levels+powerOf(heavySteps)+powerOf(lightSteps)))
		},
		Work: 1,
	}, nil
}

//go:noinline
func level1() uint64 { return level2() + 1 }

//go:noinline
func level2() uint64 { return level3() + 1 }

//go:noinline
func level3() uint64 { return level4() + 1 }

//go:noinline
func level4() uint64 { return level5() + 1 }

//go:noinline
func level5() uint64 { return level6() + 1 }

//go:noinline
func level6() uint64 { return level7() + 1 }

//go:noinline
func level7() uint64 { return level8() + 1 }

//go:noinline
func level8() uint64 { return heavy() + light() + 1 }

// The two loops wait for their multiplications, so where the linker puts them
// does not change their speed. Calling base gives each a frame, without which
// a walk by frame pointers would skip level8.

//go:noinline
func heavy() uint64 {
	factor, power := base(), uint64(1)
	for range heavySteps {
		power *= factor
	}
	return power
}

//go:noinline
func light() uint64 {
	factor, power := base(), uint64(1)
	for range lightSteps {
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
