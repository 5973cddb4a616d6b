package blocked

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/rundir"
)

// stackSize is how much of a stack is copied.
const stackSize = 60 << 10

// Thread is a blocked thread.
type Thread struct {
	PID, TID int32
	Wait     rundir.Wait
	// The kernel tells no other registers than these. Arguments is empty outside a system call.
	SP, PC    uint64
	Arguments []uint64
	Stack     []byte // from SP up
	// Goroutines has the stack of each in Wait.Goroutines.
	Goroutines []Goroutine
}

// Reader is for one goroutine at a time.
type Reader struct {
	// processes lists those among which the other end of a pipe or a socket is sought.
	processes func() []int32
	calls     map[int]call
	buffer    []byte
	channels  map[heldChannel]rundir.Wait
	// goPrograms has nil for a file whose goroutines cannot be found.
	goPrograms map[programFile]goProgram
}

// NewReader takes a function that lists the living processes of the workload.
func NewReader(processes func() []int32) *Reader {
	return &Reader{
		processes: processes, calls: calls(), buffer: make([]byte, stackSize),
		channels: map[heldChannel]rundir.Wait{}, goPrograms: map[programFile]goProgram{},
	}
}

// ErrAwake says that the thread is not blocked.
var ErrAwake = errors.New("the thread is not blocked")

// Look reads a thread. Its error is os.ErrPermission where the kernel denies that.
func (r *Reader) Look(pid, tid int32) (*Thread, error) {
	text, err := r.read(taskFile(pid, tid, "syscall"))
	if err != nil {
		return nil, err
	}
	number, words, blocked := parseCall(string(text))
	if !blocked {
		return nil, ErrAwake
	}
	last := len(words) - 1
	t := &Thread{PID: pid, TID: tid, Arguments: words[:last-1], SP: words[last-1], PC: words[last]}
	t.Stack = bytes.Clone(r.memory(tid, t.SP, stackSize))
	t.Wait.Kind = rundir.WaitOther
	known, isKnown := r.calls[number]
	switch {
	case number < 0:
		if r.State(pid, tid) == 'D' { // rather than stopped by a signal
			t.Wait.Kind = rundir.WaitPageFault
		}
	case isKnown && t.SP>>32 != 0: // a 32-bit process numbers its calls in another way
		t.Wait.Call = known.name
		known.describe(r, t)
	}
	return t, nil
}

// parseCall takes the number of the call, its six arguments, and sp and pc.
// Outside a call the number is -1, and there are no arguments.
func parseCall(text string) (number int, words []uint64, blocked bool) {
	first, rest, _ := strings.Cut(text, " ")
	number, err := strconv.Atoi(first)
	if err != nil {
		return 0, nil, false
	}
	for field := range strings.FieldsSeq(rest) {
		word, err := strconv.ParseUint(field, 0, 64)
		if err != nil {
			return 0, nil, false
		}
		words = append(words, word)
	}
	wanted := 8
	if number < 0 {
		wanted = 2
	}
	return number, words, len(words) == wanted && words[wanted-1] != 0
}

// Times gives a thread's CPU time and the total of its finished waits for a CPU, in nanoseconds.
func (r *Reader) Times(pid, tid int32) (ran, delay int64, known bool) {
	text, _ := r.read(taskFile(pid, tid, "schedstat"))
	figures := strings.Fields(string(text))
	if len(figures) < 3 || figures[2] == "0" { // a kernel that keeps no account gives zeros
		return 0, 0, false
	}
	ran, _ = strconv.ParseInt(figures[0], 10, 64) // the kernel printed both
	delay, _ = strconv.ParseInt(figures[1], 10, 64)
	return ran, delay, true
}

// State is the letter that ps shows, or 0 for a thread that is gone. Any user may read it.
func (r *Reader) State(pid, tid int32) byte {
	text, _ := r.read(taskFile(pid, tid, "stat"))
	at := bytes.LastIndexByte(text, ')') + len(") ")
	if at >= len(text) {
		return 0
	}
	return text[at]
}

// Command is a process's command line. It is empty early in an exec, and after the exit.
func Command(pid int32) []string {
	text, _ := os.ReadFile(processFile(pid, "cmdline"))
	if len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(text), "\x00"), "\x00")
}

func processFile(pid int32, name string) string {
	return "/proc/" + strconv.Itoa(int(pid)) + "/" + name
}

func taskFile(pid, tid int32, name string) string {
	return processFile(pid, "task/"+strconv.Itoa(int(tid))+"/"+name)
}

// read takes three system calls where os.ReadFile takes eight. The result lasts until the buffer's next use.
func (r *Reader) read(path string) ([]byte, error) {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(file)
	n, err := unix.Read(file, r.buffer[:os.Getpagesize()])
	return r.buffer[:max(n, 0)], err
}

// memory gives as many of the bytes as are mapped. The result lasts until the buffer's next use.
func (r *Reader) memory(tid int32, address uint64, size int) []byte {
	local := []unix.Iovec{{Base: &r.buffer[0]}}
	local[0].SetLen(size)
	n, _ := unix.ProcessVMReadv(int(tid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	return r.buffer[:max(n, 0)]
}

// number reads 32 bits of the workload's memory, or gives 0.
func (r *Reader) number(tid int32, address uint64) int32 {
	data := r.memory(tid, address, 4)
	if len(data) < 4 {
		return 0
	}
	return int32(binary.NativeEndian.Uint32(data))
}
