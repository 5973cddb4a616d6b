// Package memory holds workloads that load the caches, the memory and the pager.
//
// Working sets ask for huge pages, so that a large one shows the memory rather
// than the TLB. They are written once before the clock starts, since pages that
// were never written all share one page of zeros.
package memory

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"unsafe"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// viewAs sees a region as items.
func viewAs[Item any](region []byte) []Item {
	var item Item
	return unsafe.Slice((*Item)(unsafe.Pointer(&region[0])), uintptr(len(region))/unsafe.Sizeof(item))
}

// Memcpy copies Size bytes.
func Memcpy(setup trial.Setup) (trial.Trial, error) {
	// The gap keeps a load and the store before it from sharing their low address bits.
	gap := (2048 - setup.Size) & 4095
	region, free, err := allocate(2*setup.Size + gap)
	if err != nil {
		return trial.Trial{}, err
	}
	from, to := region[:setup.Size], region[setup.Size+gap:]
	for i := range from {
		from[i], to[i] = byte(i%251+1), 0
	}
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				copy(to, from)
			}
		},
		Check: func(int64) error {
			if !bytes.Equal(from, to) {
				return errors.New("the copy differs from its source")
			}
			return nil
		},
		Work: float64(setup.Size), Close: free,
	}, nil
}

// link fills a cache line.
type link struct {
	next *link
	_    [64 - unsafe.Sizeof(uintptr(0))]byte
}

// Chase follows pointers through all lines of a working set, in an order that
// no prefetcher can guess.
func Chase(setup trial.Setup) (trial.Trial, error) {
	region, free, err := allocate(setup.Size)
	if err != nil {
		return trial.Trial{}, err
	}
	links := viewAs[link](region)
	order := make([]uint32, len(links))
	for i := range order {
		order[i] = uint32(i)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	// Linking in order leaves the caches as a lap would.
	for i, at := range order {
		links[at].next = &links[order[(i+1)%len(order)]]
	}
	current := &links[order[0]]
	return trial.Trial{
		Run: func(n int64) { current = follow(current, n) },
		Check: func(iterations int64) error {
			if current != &links[order[iterations%int64(len(order))]] {
				return errors.New("the chase ended on the wrong line")
			}
			return nil
		},
		Work: 1, Close: free,
	}, nil
}

func follow(at *link, steps int64) *link {
	for range steps {
		at = at.next
	}
	return at
}
