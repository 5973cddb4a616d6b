package workloads

import (
	"runtime"
	"slices"
	"time"

	"github.com/perfrig/perfrig/workloads/internal/mmm"
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// entry is a workload, or without prepare the name of a group of them.
type entry struct {
	Workload
	group   string
	prepare func(trial.Setup) (trial.Trial, error)
	rate    rate
	size    *sizing // nil if it has no size
	threads int     // the default; 0 if it has only ever one
}

// rate turns work and time into a result.
type rate struct {
	unit string
	of   func(work float64, elapsed time.Duration) float64
}

// billions is work a nanosecond, which is billions a second.
func billions(unit string) rate {
	return rate{unit, func(work float64, elapsed time.Duration) float64 { return work / float64(elapsed) }}
}

func catalog() []entry {
	return slices.Concat(ladder())
}

func ladder() []entry {
	step := func(name string, prepare func(trial.Setup) (trial.Trial, error), threads int, iteration, bottleneck string) entry {
		return entry{
			Workload: Workload{name, iteration, bottleneck}, group: "mmm", prepare: prepare,
			rate: billions("GFLOP/s"), size: &sizing{usual: "512", least: 1, most: 8192}, threads: threads,
		}
	}
	return []entry{
		{Workload: Workload{"mmm", "a matrix multiply, by each of the five steps in turn", "each step removes that of the step before"}},
		step("mmm-naive", mmm.Naive, 0, "a multiply by the textbook's three loops",
			"memory: walking down a column misses the cache at every step"),
		step("mmm-loop-order", mmm.LoopOrder, 0, "a multiply that walks along rows",
			"loads and stores: three for each multiply-add"),
		step("mmm-tiled", mmm.Tiled, 0, "a multiply in tiles that fit the caches and registers",
			"core: scalar arithmetic, one number at a time"),
		step("mmm-vectorised", mmm.Vectorised, 0, "a tiled multiply with AVX2 or NEON",
			"core: the vector multiply-add units"),
		step("mmm-threaded", mmm.Threaded, runtime.GOMAXPROCS(0), "a vectorised multiply on all CPUs",
			"the number of cores, and waiting for the slowest thread"),
	}
}
