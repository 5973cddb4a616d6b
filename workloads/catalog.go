package workloads

import (
	"runtime"
	"slices"
	"time"

	"github.com/perfrig/perfrig/workloads/internal/calls"
	"github.com/perfrig/perfrig/workloads/internal/clocks"
	"github.com/perfrig/perfrig/workloads/internal/core"
	"github.com/perfrig/perfrig/workloads/internal/memory"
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

// each is the time of one piece of work.
func each(piece string) rate {
	return rate{"ns/" + piece, func(work float64, elapsed time.Duration) float64 { return float64(elapsed) / work }}
}

func workingSet(usual string) *sizing {
	return &sizing{usual: usual, least: 1 << 10, most: 64 << 30, bytes: true}
}

func catalog() []entry {
	return slices.Concat(ladder(), onMemory(), onCore(), onCallsAndClocks())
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

func onMemory() []entry {
	stream := func(name string, prepare func(trial.Setup) (trial.Trial, error), iteration string) entry {
		return entry{
			Workload: Workload{name, iteration, "memory bandwidth, or that of the cache that holds the working set"},
			group:    "stream", prepare: prepare, rate: billions("GB/s"), size: workingSet("192MiB"), threads: 1,
		}
	}
	return []entry{{
		Workload: Workload{"pointer-chase", "a load that waits for the one before, at each size of working set", "memory latency, or that of the cache that holds the working set"},
		prepare:  memory.Chase, rate: each("load"), size: workingSet("16KiB,256KiB,4MiB,128MiB"),
	}, {
		Workload: Workload{"stream", "a pass of each of the three kinds in turn", "memory bandwidth"},
	},
		stream("stream-read", memory.StreamRead, "a pass that sums an array"),
		stream("stream-copy", memory.StreamCopy, "a pass of a = b"),
		stream("stream-triad", memory.StreamTriad, "a pass of a = b + 3c"),
		{
			Workload: Workload{"memcpy", "a copy of a buffer; filling and checking are not timed", "memory bandwidth, or that of the cache that holds both buffers"},
			prepare:  memory.Memcpy, rate: billions("GB/s"), size: &sizing{usual: "32MiB", least: 1, most: 32 << 30, bytes: true},
		}, {
			Workload: Workload{"pagefault", "exactly one minor page fault", "the kernel: handling faults and clearing pages"},
			prepare:  memory.PageFault, rate: each("fault"),
		}, {
			Workload: Workload{"false-sharing", "an atomic add by each thread, to neighbouring counters", "memory: one cache line moves back and forth between the cores"},
			prepare:  memory.FalseSharing, rate: each("add"), threads: 2,
		}, {
			Workload: Workload{"false-sharing-padded", "the same, with a cache line for each counter", "core: the atomic add itself"},
			prepare:  memory.Padded, rate: each("add"), threads: 2,
		}}
}

func onCore() []entry {
	return []entry{{
		Workload: Workload{"branch-predictable", "a branch that always goes one way", "core: the random number generator, with no mispredictions"},
		prepare:  core.BranchPredictable, rate: each("branch"),
	}, {
		Workload: Workload{"branch-random", "the same branch on a random bit", "bad speculation: one misprediction in two iterations"},
		prepare:  core.BranchRandom, rate: each("branch"),
	}, {
		Workload: Workload{"fp-latency", "24 floating-point additions in one chain", "core: the latency of an addition"},
		prepare:  core.FloatLatency, rate: each("add"),
	}, {
		Workload: Workload{"fp-throughput", "24 floating-point additions in 12 chains", "core: the number of floating-point units"},
		prepare:  core.FloatThroughput, rate: each("add"),
	}, {
		Workload: Workload{"peak-width", "exactly 64 instructions that wait for nothing", "none: retiring, at an IPC near the width of the core"},
		prepare:  core.PeakWidth, rate: billions("instructions/ns"),
	}, {
		Workload: Workload{"store-forward", "a store, and a load of the same 8 bytes", "core: the latency of forwarding a store to a load"},
		prepare:  core.StoreForward, rate: each("load"),
	}, {
		Workload: Workload{"store-forward-blocked", "a store of 4 bytes, and a load of 8", "memory: the load waits until the store has reached the cache"},
		prepare:  core.StoreForwardBlocked, rate: each("load"),
	}, {
		Workload: Workload{"code-footprint", "32,768 jumps through 512 KiB of code", "front end: misses in the instruction cache and the branch target buffer"},
		prepare:  core.CodeFootprint, rate: each("jump"),
	}}
}

func onCallsAndClocks() []entry {
	return []entry{{
		Workload: Workload{"permute", "all orders of 8 items, by recursion", "calls and short loops, nearly all in one recursive function"},
		prepare:  calls.Permute, rate: each("permutation"), size: &sizing{usual: "8", least: 1, most: 12},
	}, {
		Workload: Workload{"callchain", "a call down through level1 to level8, then heavy and light", "core: multiplications, 75% in heavy and 25% in light, both under level8"},
		prepare:  calls.Chain, rate: each("chain"),
	}, {
		Workload: Workload{"noise", "a slice of fixed work, timed by itself", "none: the spread comes from interrupts, other processes and clock changes"},
		prepare:  clocks.Noise, rate: each("slice"),
	}, {
		Workload: Workload{"sleep", "a millisecond of sleep", "waiting: wall time with almost no CPU time"},
		prepare:  clocks.Sleep, rate: each("sleep"),
	}}
}
