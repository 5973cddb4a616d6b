package memory

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

func mapPages(size int) ([]byte, error) {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", units.Bytes(size), err)
	}
	return region, nil
}

// allocate returns a region that starts on a huge page, and what frees it.
func allocate(size int64) ([]byte, func(), error) {
	const hugePage = 2 << 20
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		if total := float64(system.Totalram) * float64(system.Unit); float64(size) > 0.8*total {
			return nil, nil, fmt.Errorf("%s is too much for this host's %s; give a smaller --size", units.Bytes(size), units.Bytes(total))
		}
	}
	mapping, err := mapPages(int(size) + 2*hugePage)
	if err != nil {
		return nil, nil, err
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // a kernel without them refuses
	skip := -uintptr(unsafe.Pointer(&mapping[0])) % hugePage
	return mapping[skip:][:size], func() { _ = unix.Munmap(mapping) }, nil
}

// PageFault takes exactly one minor fault for each iteration, by writing to
// pages and handing them back to the kernel.
func PageFault(trial.Setup) (trial.Trial, error) {
	const pages = 1024
	pageSize := os.Getpagesize()
	region, err := mapPages(pages * pageSize)
	if err != nil {
		return trial.Trial{}, err
	}
	_ = unix.Madvise(region, unix.MADV_NOHUGEPAGE) // a kernel without them refuses
	var next int
	var fresh int64
	var failure error
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				// The write comes first, since a read would take a fault of its own.
				page := region[next:]
				page[0] = 1
				page[1]++
				if page[1] == 1 {
					fresh++
				}
				if next += pageSize; next == len(region) {
					next, failure = 0, errors.Join(failure, unix.Madvise(region, unix.MADV_DONTNEED))
				}
			}
		},
		Check: func(iterations int64) error {
			return errors.Join(failure, trial.Expect("the number of fresh pages", fresh, iterations))
		},
		Work: 1, Close: func() { _ = unix.Munmap(region) },
	}, nil
}
