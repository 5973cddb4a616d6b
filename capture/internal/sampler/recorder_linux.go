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
	// longestPause is the most time between two rounds. Files are opened a round or two late, and a build may
	// delete its programs. It is also how late an interpreter is found. CPython starts up in about that time.
	longestPause = 20 * time.Millisecond
)

// round is what one pass over the rings found.
type round struct {
	records []record
	copies  arena
}

func (r *round) weight() int64 { return int64(min(len(r.copies), maxBacklog)) }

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
	}
	if err = cmp.Or(err, r.filled.SetReadDeadline(time.Time{})); err != nil {
		r.close()
		return nil, err
	}
	go r.run()
	return r, nil
}

// run makes a round whenever a ring has filled to its mark, or the longest pause is over.
func (r *recorder) run() {
	defer close(r.rounds)
	poller, _ := r.filled.SyscallConn() // the file is open
	for last := false; !last; {
		_ = poller.Read(func(uintptr) bool { // its only error is the deadline
			_ = r.filled.SetReadDeadline(time.Now().Add(longestPause))
			last = r.stopped.Load()
			r.collect()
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
	var found *round
	select {
	case found = <-r.spare:
		found.records, found.copies = found.records[:0], found.copies[:0]
	default:
		found = &round{}
	}
	for _, s := range r.streams {
		for _, buffer := range s.rings {
			buffer.drain(func(raw []byte) {
				found.records = append(found.records, found.copies.copyRecord(raw, &s.attr))
			})
		}
	}
	_ = r.backlog.Acquire(context.Background(), found.weight())
	r.rounds <- found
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
