package workloads

import (
	"encoding/binary"
	"math"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/guest"
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// measure gives how much a reading of this thread grows over n iterations.
func measure(t *testing.T, name string, n int64, read func() float64) float64 {
	steps, _ := stepsOf(name)
	ready, err := steps[0].prepare(trial.Setup{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	ready.Run(1)
	before := read()
	ready.Run(n)
	grown := read() - before
	if err := ready.Check(n + 1); err != nil {
		t.Error(err)
	}
	return grown
}

func TestPagefaultTakesOneFaultAnIteration(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	faults := measure(t, "pagefault", 5000, func() float64 {
		var usage unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_THREAD, &usage)
		return float64(usage.Minflt)
	})
	if faults < 5000 || faults > 5050 {
		t.Errorf("%v faults, want 5000", faults)
	}
}

func TestOnArm64(t *testing.T) {
	if !guest.Enter(t, guest.Machine{Arch: "arm64", QEMU: guest.ExactCounts(), Files: arm64Kernels(t)}) {
		return
	}
	t.Run("every workload computes its answer", runEveryWorkload)
	t.Run("pagefault", TestPagefaultTakesOneFaultAnIteration)
	t.Run("generated kernels count right", runArm64Kernels)
	t.Run("the loops run the stated instructions", func(t *testing.T) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		attr := unix.PerfEventAttr{Type: unix.PERF_TYPE_HARDWARE, Config: unix.PERF_COUNT_HW_INSTRUCTIONS, Bits: unix.PerfBitExcludeKernel}
		attr.Size = uint32(unsafe.Sizeof(attr))
		fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer unix.Close(fd)
		read := func() float64 {
			var count [8]byte
			_, _ = unix.Read(fd, count[:])
			return float64(binary.LittleEndian.Uint64(count[:]))
		}
		for name, each := range map[string]float64{
			"peak-width": 64, "fp-latency": 26, "fp-throughput": 26, "store-forward": 5, "store-forward-blocked": 5,
			"branch-predictable": 6, "branch-random": 6.5, "code-footprint": 2 * 32768,
		} {
			n := int64(1e7 / each)
			if got := measure(t, name, n, read) / float64(n); math.Abs(got/each-1) > 0.005 {
				t.Errorf("%s runs %v instructions an iteration, want %v", name, got, each)
			}
		}
	})
}
