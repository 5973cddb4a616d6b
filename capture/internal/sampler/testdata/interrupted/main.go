// Command interrupted has Go's runtime break into short functions many times:
// it preempts them, or turns their faults into panics.
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"
)

var (
	sink *uint64
	done atomic.Bool
)

//go:noinline
func leaf(counter *uint64) { *counter++ }

//go:noinline
func between() { leaf(sink) }

//go:noinline
func heavy() {
	for range 100 {
		between()
	}
}

//go:noinline
func work() {
	defer func() { _ = recover() }()
	heavy()
}

func main() {
	times, _ := strconv.Atoi(os.Args[2])
	if os.Args[1] == "fault" {
		for range times {
			work()
		}
		return
	}
	sink = new(uint64)
	runtime.GOMAXPROCS(2)
	go func() {
		for range times {
			time.Sleep(100 * time.Microsecond)
			runtime.ReadMemStats(new(runtime.MemStats)) // stops the world
		}
		done.Store(true)
	}()
	for !done.Load() {
		work()
	}
}
