package sampler

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ring is the buffer in which the kernel leaves one CPU's records.
type ring struct {
	descriptor int
	memory     []byte // a page of control, then the data
	control    *unix.PerfEventMmapPage
	data       []byte
	joined     []byte // for a record that wraps around the end
}

func mapRing(descriptor, size int) (*ring, error) {
	memory, err := unix.Mmap(descriptor, 0, os.Getpagesize()+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &ring{
		descriptor: descriptor, memory: memory, data: memory[os.Getpagesize():],
		control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&memory[0])),
	}, nil
}

func (r *ring) unmap() { _ = unix.Munmap(r.memory) }

// drain hands over each waiting record. Its bytes are valid only during the call.
func (r *ring) drain(take func([]byte)) {
	head, size := atomic.LoadUint64(&r.control.Data_head), uint64(len(r.data))
	for tail := r.control.Data_tail; tail < head; {
		start := tail % size
		length := uint64(order.Uint16(r.data[start+6:]))
		if length < headerSize {
			break
		}
		if end := start + length; end <= size {
			take(r.data[start:end])
		} else {
			r.joined = append(append(r.joined[:0], r.data[start:]...), r.data[:end-size]...)
			take(r.joined)
		}
		tail += length
	}
	atomic.StoreUint64(&r.control.Data_tail, head)
}
