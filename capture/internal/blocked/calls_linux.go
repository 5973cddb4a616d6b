package blocked

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/rundir"
)

// call is a system call that may block.
type call struct {
	name     string
	describe describer
}

// describer fills in a thread's Wait from the arguments of its call.
type describer func(*Reader, *Thread)

// calls has them by their numbers on this architecture.
func calls() map[int]call {
	child, file, other := is(rundir.WaitChild), is(rundir.WaitFile), is(rundir.WaitOther)
	const none = -1
	rows := []struct {
		name         string
		amd64, arm64 int // from Linux's syscall_64.tbl and asm-generic/unistd.h
		describe     describer
	}{
		{"nanosleep", 35, 101, both(is(rundir.WaitSleep), timespecAt(0))},
		{"clock_nanosleep", 230, 115, clockSleep},
		{"futex", 202, 98, futex},
		{"flock", 73, 32, fileLock}, {"fcntl", 72, 25, fileLock},
		{"semop", 65, 193, semaphore}, {"semtimedop", 220, 192, both(semaphore, timespecAt(3))},
		{"wait4", 61, 260, child}, {"waitid", 247, 95, child},
		{"vfork", 58, none, child}, {"clone", 56, 220, child}, {"clone3", 435, 435, child},
		{"pause", 34, none, other}, {"rt_sigsuspend", 130, 133, other},
		{"rt_sigtimedwait", 128, 137, timespecAt(2)},

		{"poll", 7, none, both(poll, millisecondsAt(2))}, {"ppoll", 271, 73, both(poll, timespecAt(2))},
		{"select", 23, none, both(selected, timevalAt(4))}, {"pselect6", 270, 72, both(selected, timespecAt(4))},
		{"epoll_wait", 232, none, both(epoll, millisecondsAt(3))},
		{"epoll_pwait", 281, 22, both(both(epoll, millisecondsAt(3)), goPoller)},
		{"epoll_pwait2", 441, 441, both(epoll, timespecAt(3))},

		{"read", 0, 63, onFile}, {"readv", 19, 65, onFile}, {"pread64", 17, 67, onFile},
		{"preadv", 295, 69, onFile}, {"preadv2", 327, 286, onFile},
		{"write", 1, 64, onFile}, {"writev", 20, 66, onFile}, {"pwrite64", 18, 68, onFile},
		{"pwritev", 296, 70, onFile}, {"pwritev2", 328, 287, onFile},
		{"recvfrom", 45, 207, onFile}, {"recvmsg", 47, 212, onFile}, {"recvmmsg", 299, 243, onFile},
		{"sendto", 44, 206, onFile}, {"sendmsg", 46, 211, onFile}, {"sendmmsg", 307, 269, onFile},
		{"accept", 43, 202, onFile}, {"accept4", 288, 242, onFile}, {"connect", 42, 203, onFile},
		{"fsync", 74, 82, onFile}, {"fdatasync", 75, 83, onFile}, {"sync_file_range", 277, 84, onFile},
		{"syncfs", 306, 267, onFile}, {"ftruncate", 77, 46, onFile}, {"fallocate", 285, 47, onFile},
		{"ioctl", 16, 29, onFile}, {"getdents64", 217, 61, onFile}, {"fstat", 5, 80, onFile},
		{"sendfile", 40, 71, onFile}, {"splice", 275, 76, onFile}, {"copy_file_range", 326, 285, onFile},

		{"open", 2, none, both(onPath(0), fifo)}, {"stat", 4, none, onPath(0)}, {"lstat", 6, none, onPath(0)},
		{"access", 21, none, onPath(0)}, {"rename", 82, none, onPath(0)}, {"mkdir", 83, none, onPath(0)},
		{"rmdir", 84, none, onPath(0)}, {"unlink", 87, none, onPath(0)}, {"execve", 59, 221, exec},
		{"openat", 257, 56, both(onPath(1), fifo)}, {"openat2", 437, 437, both(onPath(1), fifo)},
		{"statx", 332, 291, onPath(1)}, {"faccessat", 269, 48, onPath(1)}, {"readlinkat", 267, 78, onPath(1)},
		{"mkdirat", 258, 34, onPath(1)}, {"unlinkat", 263, 35, onPath(1)}, {"renameat", 264, 38, onPath(1)},
		{"renameat2", 316, 276, onPath(1)}, {"newfstatat", 262, 79, onPath(1)},
		{"close", 3, 57, file}, {"sync", 162, 81, file}, {"msync", 26, 227, file}, {"io_getevents", 208, 4, file},
		{"io_uring_enter", 426, 426, other},
		{"mmap", 9, 222, other}, {"munmap", 11, 215, other}, {"mprotect", 10, 226, other}, {"madvise", 28, 233, other},
	}
	byNumber := map[int]call{}
	for _, row := range rows {
		switch runtime.GOARCH {
		case "amd64":
			byNumber[row.amd64] = call{row.name, row.describe}
		case "arm64":
			byNumber[row.arm64] = call{row.name, row.describe}
		}
	}
	return byNumber
}

func is(kind string) describer { return func(_ *Reader, t *Thread) { t.Wait.Kind = kind } }

func both(first, second describer) describer {
	return func(r *Reader, t *Thread) {
		first(r, t)
		second(r, t)
	}
}

func millisecondsAt(argument int) describer {
	return func(_ *Reader, t *Thread) {
		t.Wait.Timeout = max(0, int64(int32(t.Arguments[argument]))) * int64(time.Millisecond)
	}
}

func timespecAt(argument int) describer {
	return func(r *Reader, t *Thread) { t.Wait.Timeout = r.time(t, argument, time.Nanosecond) }
}

func timevalAt(argument int) describer {
	return func(r *Reader, t *Thread) { t.Wait.Timeout = r.time(t, argument, time.Microsecond) }
}

// time reads the seconds and the fraction that an argument points to. It is 0 for never.
func (r *Reader) time(t *Thread, argument int, unit time.Duration) int64 {
	if t.Arguments[argument] == 0 {
		return 0
	}
	data := r.memory(t.TID, t.Arguments[argument], 16)
	if len(data) < 16 {
		return 0
	}
	seconds, fraction := binary.NativeEndian.Uint64(data), binary.NativeEndian.Uint64(data[8:])
	if seconds > math.MaxUint32 || fraction > math.MaxUint32 {
		return 0
	}
	return int64(seconds)*int64(time.Second) + int64(fraction)*int64(unit)
}

// deadline turns a time on some clock into one on CLOCK_MONOTONIC.
func (r *Reader) deadline(t *Thread, argument int, clock int32) int64 {
	due := r.time(t, argument, time.Nanosecond)
	var theirs, ours unix.Timespec
	if due == 0 || unix.ClockGettime(clock, &theirs) != nil || unix.ClockGettime(unix.CLOCK_MONOTONIC, &ours) != nil {
		return 0
	}
	return due - theirs.Nano() + ours.Nano()
}

func clockSleep(r *Reader, t *Thread) {
	t.Wait.Kind = rundir.WaitSleep
	if t.Arguments[1]&unix.TIMER_ABSTIME != 0 {
		t.Wait.Deadline = r.deadline(t, 2, int32(t.Arguments[0]))
		return
	}
	timespecAt(2)(r, t)
}

// futex follows futex(2), and glibc's layout of a mutex.
func futex(r *Reader, t *Thread) {
	const (
		plainWait, lockInheriting, waitUntil = 0, 6, 9
		private, realTime                    = 128, 256
		contended, ownerOffset, ownerMask    = 2, 8, 1<<30 - 1
	)
	address, operation, expected := t.Arguments[0], t.Arguments[1], int32(t.Arguments[2])
	t.Wait.Kind, t.Wait.Object = rundir.WaitLock, fmt.Sprintf("%#x", address)
	t.Wait.Shared = operation&private == 0
	switch operation & (private - 1) {
	case plainWait:
		timespecAt(3)(r, t)
	case lockInheriting:
		expected = r.number(t.TID, address)
	case waitUntil:
		clock := int32(unix.CLOCK_MONOTONIC)
		if operation&realTime != 0 {
			clock = unix.CLOCK_REALTIME
		}
		t.Wait.Deadline = r.deadline(t, 3, clock)
	}
	// The word that a join or a robust mutex waits on is the other thread's id.
	owner := expected & ownerMask
	if expected == contended {
		owner = r.number(t.TID, address+ownerOffset)
	}
	// Any other number is the workload's data, which is not to be stored.
	if owner > 0 && unix.Access(taskFile(t.PID, owner, ""), unix.F_OK) == nil {
		t.Wait.Owner = owner
	}
}

// exec drops the stack, as the registers may be those of the program that is gone.
func exec(_ *Reader, t *Thread) { t.Wait.Kind, t.Stack = rundir.WaitFile, nil }

func semaphore(_ *Reader, t *Thread) {
	t.Wait.Kind, t.Wait.Shared = rundir.WaitLock, true
	t.Wait.Object = fmt.Sprint("semaphore ", int32(t.Arguments[0]))
}

// fileLock takes all who have the file open for its peers, as the lock may change hands before the wait ends.
func fileLock(r *Reader, t *Thread) {
	t.Wait.Kind, t.Wait.Shared = rundir.WaitLock, true
	t.Wait.Object, _ = os.Readlink(descriptorFile(t.TID, int(int32(t.Arguments[0]))))
	t.Wait.Peers = r.holders(func(pid int32, _ int, link string) bool { return link == t.Wait.Object && pid != t.PID })
}

func onFile(r *Reader, t *Thread) { r.describeAny(t, []int{int(int32(t.Arguments[0]))}) }

// onPath takes the argument that is the path. One before it is the folder to which that is relative.
func onPath(argument int) describer {
	return func(r *Reader, t *Thread) {
		name, _, _ := strings.Cut(string(r.memory(t.TID, t.Arguments[argument], unix.PathMax)), "\x00")
		if !path.IsAbs(name) {
			link := processFile(t.TID, "cwd")
			if folder := int(int32(t.Arguments[0])); argument > 0 && folder != unix.AT_FDCWD {
				link = descriptorFile(t.TID, folder)
			}
			folder, _ := os.Readlink(link)
			name = path.Join(folder, name)
		}
		t.Wait.Kind, t.Wait.Object = rundir.WaitFile, name
	}
}

// fifo tells the open of a named pipe by where the kernel waits. A look at the path could hang with its file server.
func fifo(r *Reader, t *Thread) {
	place, _ := r.read(taskFile(t.PID, t.TID, "wchan"))
	if name, _, _ := strings.Cut(string(place), "."); name == "wait_for_partner" || name == "fifo_open" {
		t.Wait.Kind = rundir.WaitPipe
	}
}

// mostDescriptors is how many of those in a poll are looked at.
const mostDescriptors = 16

func poll(r *Reader, t *Thread) {
	const entrySize = 8
	var descriptors []int
	entries := r.memory(t.TID, t.Arguments[0], entrySize*int(min(uint32(t.Arguments[1]), mostDescriptors)))
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		if descriptor := int32(binary.NativeEndian.Uint32(entries)); descriptor >= 0 {
			descriptors = append(descriptors, int(descriptor))
		}
	}
	r.describeAny(t, descriptors)
}

func selected(r *Reader, t *Thread) {
	const largestSet = 1024
	count := int(min(uint32(t.Arguments[0]), largestSet))
	var descriptors []int
	for _, address := range t.Arguments[1:3] { // the sets to read and to write
		set := r.memory(t.TID, address, (count+7)/8)
		for descriptor := range min(count, 8*len(set)) {
			if set[descriptor/8]>>(descriptor%8)&1 != 0 {
				descriptors = append(descriptors, descriptor)
			}
		}
	}
	r.describeAny(t, descriptors)
}

func epoll(r *Reader, t *Thread) {
	text, _ := r.read(processFile(t.TID, fmt.Sprint("fdinfo/", int32(t.Arguments[0]))))
	var descriptors []int
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "tfd:" {
			descriptor, _ := strconv.Atoi(words[1]) // the kernel printed it
			descriptors = append(descriptors, descriptor)
		}
	}
	r.describeAny(t, descriptors)
}
