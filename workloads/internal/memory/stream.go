package memory

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// stride is how many numbers the vector loops take at a time.
const stride = 32

// streamFunc makes one pass over a thread's arrays.
type streamFunc func(arrays [][]float64)

// StreamRead sums an array.
func StreamRead(setup trial.Setup) (trial.Trial, error) {
	return stream(setup, 1, 1, func(arrays [][]float64) {
		// Spoiling the array on a wrong sum leaves it to the check, and shares nothing between threads.
		if a := arrays[0]; sum(a) != float64(len(a)) {
			a[0] = -1
		}
	})
}

// StreamCopy copies one array to another.
func StreamCopy(setup trial.Setup) (trial.Trial, error) {
	return stream(setup, 2, 2, func(arrays [][]float64) { copy(arrays[0], arrays[1]) })
}

// StreamTriad computes a = b + 3c.
func StreamTriad(setup trial.Setup) (trial.Trial, error) {
	return stream(setup, 3, 2+3*3, func(arrays [][]float64) { triad(arrays[0], arrays[1], arrays[2], 3) })
}

// stream splits the working set into so many arrays for each thread, filled with
// 1, 2 and 3. After any number of passes, the first must hold only want.
func stream(setup trial.Setup, count int, want float64, pass streamFunc) (trial.Trial, error) {
	length := int(setup.Size/8) / setup.Threads / count / stride * stride
	if length == 0 {
		return trial.Trial{}, fmt.Errorf("%d threads need a --size of at least %d", setup.Threads, setup.Threads*count*stride*8)
	}
	region, free, err := allocate(setup.Size)
	if err != nil {
		return trial.Trial{}, err
	}
	arrays := slices.Collect(slices.Chunk(viewAs[float64](region)[:length*count*setup.Threads], length))
	own := slices.Collect(slices.Chunk(arrays, count))
	trial.Together(setup.Threads, func(thread int) {
		for i, array := range own[thread] {
			for j := range array {
				array[j] = float64(i + 1)
			}
		}
	})
	return trial.Trial{
		Run: func(n int64) {
			trial.Together(setup.Threads, func(thread int) {
				for range n {
					pass(own[thread])
				}
			})
		},
		Check: func(int64) error {
			for _, arrays := range own {
				if at := slices.IndexFunc(arrays[0], func(x float64) bool { return x != want }); at >= 0 {
					return trial.Expect("an element", arrays[0][at], want)
				}
			}
			return nil
		},
		Work: float64(8 * length * len(arrays)), Close: free,
	}, nil
}
