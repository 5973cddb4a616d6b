// Package trial times the region of interest of a prepared workload.
//
// Allocating, filling and checking stay outside the clock. Iterations run in
// batches of some milliseconds: long enough to hide the clock, and short enough
// to notice a deadline or Ctrl-C, which a loop in assembly cannot.
package trial

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Setup is what a workload is prepared with. Each uses what applies to it.
type Setup struct {
	Size    int64
	Threads int
}

// Trial is a workload that is ready to run.
type Trial struct {
	// Run carries out n more iterations; n is at least 1.
	Run func(n int64)
	// Check compares the outcome of all iterations with the known answer.
	Check func(iterations int64) error
	// Work is what an iteration does: operations, loads or bytes.
	Work float64
	// Code names the instructions in use, where the CPU decides that.
	Code string
	// Percentiles, if set, gives results that replace the average.
	Percentiles func() []Percentile
	// Close, if set, frees what the collector cannot.
	Close func()
}

// Percentile is a point of a distribution.
type Percentile struct{ Rank, Value float64 }

const (
	batchTime = 10 * time.Millisecond
	maxBatch  = 1 << 30 // lets a loop count in 32 bits
)

// Time runs so many iterations, or with 0 as many as fill the duration.
func (t Trial) Time(ctx context.Context, iterations int64, duration time.Duration) (done int64, elapsed time.Duration, err error) {
	batch := int64(1)
	for done < iterations || iterations == 0 && elapsed < duration {
		if err := ctx.Err(); err != nil {
			return done, elapsed, err
		}
		if iterations > 0 {
			batch = min(batch, iterations-done)
		}
		start := time.Now()
		t.Run(batch)
		took := time.Since(start)
		done, elapsed = done+batch, elapsed+took
		if took < batchTime/2 && batch < maxBatch {
			batch *= 2
		}
	}
	return done, elapsed, nil
}

// Together calls work for each thread at once, and waits for all.
func Together(threads int, work func(thread int)) {
	var group sync.WaitGroup
	for thread := 1; thread < threads; thread++ {
		group.Go(func() { work(thread) })
	}
	work(0)
	group.Wait()
}

// Expect is the check of one value.
func Expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, not %v", what, got, want)
	}
	return nil
}
