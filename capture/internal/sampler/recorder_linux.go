package sampler

import (
	"cmp"
	"context"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"
)

const (
	// maxBacklog is how many bytes of records may wait to be unwound. Beyond
	// that the rings fill, and the kernel counts what it drops.
	maxBacklog = 128 << 20
	// longestPause is the most time between two passes over the rings, and so how late
	// an interpreter is found. CPython takes about as long to start.
	longestPause = 20 * time.Millisecond
	// A round is handed over at this age or size. Each one wakes several threads, which disturbs the workload.
	longestRound, largestRound = 100 * time.Millisecond, 512 << 10
)

// round is what some passes over the rings found.
type round struct {
	records []record
	copies  arena
}

func (r *round) weight() int64 { return int64(min(r.copies.size, maxBacklog)) }

// recorder empties the rings on a goroutine of its own, as reading a large
// library's unwind tables takes longer than a ring lasts.
type recorder struct {
	streams streams
	// filled is an epoll of the events, for which Go's own poller waits. After each system call
	// that blocks, as poll does, Go's monitor thread would wake sixty times and disturb the workload.
	filled  *os.File
	stopped atomic.Bool
	backlog *semaphore.Weighted
	rounds  chan *round
	spare   chan *round // whose memory may be used again

	found *round
	begun time.Time // when the round began
	// mapped has the files that were mapped so far, and latestFile when the last one was added.
	mapped     map[string]bool
	latestFile time.Time
}

func startRecorder(opened streams) (*recorder, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(epoll, true)
	for _, s := range opened {
		for _, descriptor := range s.descriptors {
			readable := unix.EpollEvent{Events: unix.EPOLLIN}
			err = cmp.Or(err, unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, int(descriptor), &readable))
		}
	}
	r := &recorder{
		streams: opened, filled: os.NewFile(uintptr(epoll), "epoll"),
		backlog: semaphore.NewWeighted(maxBacklog), rounds: make(chan *round, 1024), spare: make(chan *round, 4),
		found: &round{}, mapped: map[string]bool{},
	}
	if err = cmp.Or(err, r.filled.SetReadDeadline(time.Time{})); err != nil {
		r.close()
		return nil, err
	}
	go r.run()
	return r, nil
}

// run makes a pass whenever a ring has filled to its mark, or the longest pause is over.
func (r *recorder) run() {
	defer close(r.rounds)
	poller, _ := r.filled.SyscallConn() // the file is open
	for last := false; !last; {
		_ = poller.Read(func(uintptr) bool { // its only error is the deadline
			_ = r.filled.SetReadDeadline(time.Now().Add(longestPause))
			last = r.stopped.Load()
			r.collect()
			if last || r.isDue() {
				r.handOver()
			}
			return last
		})
		_ = r.filled.SetReadDeadline(time.Time{})
	}
}

func (r *recorder) stop() {
	r.stopped.Store(true)
	_ = r.filled.SetReadDeadline(time.Now())
}

func (r *recorder) collect() {
	for _, s := range r.streams {
		for _, buffer := range s.rings {
			buffer.drain(func(raw []byte) {
				r.found.records = append(r.found.records, r.found.copies.copyRecord(raw, &s.attr))
				if order.Uint32(raw) == unix.PERF_RECORD_MMAP2 && !r.mapped[string(mappedPath(raw))] {
					r.mapped[string(mappedPath(raw))] = true
					r.latestFile = time.Now()
				}
			})
		}
	}
}

// isDue hurries for a while after a new file. That is opened a round or two late, and a build may delete its programs.
func (r *recorder) isDue() bool {
	return time.Since(r.latestFile) < longestRound || time.Since(r.begun) >= longestRound ||
		r.found.copies.size >= largestRound
}

func (r *recorder) handOver() {
	_ = r.backlog.Acquire(context.Background(), r.found.weight())
	r.rounds <- r.found
	r.begun = time.Now()
	select {
	case r.found = <-r.spare:
		*r.found = round{r.found.records[:0], arena{chunk: r.found.copies.chunk[:0]}}
	default:
		r.found = &round{}
	}
}

// deliver passes on the rounds until the recorder has stopped. A round's records last until the next has been taken.
func (r *recorder) deliver(take func([]record)) {
	previous := &round{}
	for found := range r.rounds {
		take(found.records)
		r.backlog.Release(found.weight())
		select {
		case r.spare <- previous:
		default:
		}
		previous = found
	}
}

func (r *recorder) close() { _ = r.filled.Close() }
