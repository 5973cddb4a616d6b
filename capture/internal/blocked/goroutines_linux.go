package blocked

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/monotonic"
	"github.com/perfrig/perfrig/internal/rundir"
)

// A goroutine that sleeps or waits for a socket has no thread. One thread, the poller, waits in epoll_pwait
// for them all, on a stack of the scheduler's. To read their own, no version's layout is needed but this:
const (
	stackEnd, savedSP, savedPC, savedSelf = 8, 56, 64, 72 // in runtime.g
	goroutineSize                         = 384
	mostGoroutines, mostSites             = 128, 4
)

// These are the symbols that are looked up.
const (
	goroutineList = "runtime.allgs"
	goSleep       = "time.Sleep"
	goRead        = "internal/poll.(*FD).Read"
	goRequest     = "net/http.(*persistConn).roundTrip"
)

// Goroutine is the stack of one, from SP up.
type Goroutine struct {
	SP, PC uint64
	Stack  []byte
}

// goPoller adds to the wait of Go's poller the goroutines that it may be for, one for each place. Those
// sleep, or await an answer from another process. Which of them holds the program up shows only at its end.
func goPoller(r *Reader, t *Thread) {
	program := r.goProgramOf(t)
	var sites []uint64
	var mainRuns bool
	for i, address := range r.goroutines(t, program) {
		g := bytes.Clone(r.memory(t.TID, address, goroutineSize))
		if len(g) < goroutineSize || wordAt(g, savedSelf) != address {
			continue
		}
		isMain, sp := i == 0, wordAt(g, savedSP)
		mainRuns = mainRuns || isMain && sp == 0
		const topSize = 1024
		lowest := sp - 8 // arm64 saves the frame pointer there
		function, site := program.waitIn(r.memory(t.TID, lowest, topSize), lowest)
		found := rundir.Goroutine{Main: isMain, MainRuns: mainRuns}
		if function == goSleep {
			found.Due = r.dueOf(t, g)
		}
		// Other readers are mostly idle connections.
		asks := (function == goRequest || function == goRead && isMain) && !slices.Contains(t.Wait.Peers, t.PID)
		if found.Due == 0 && !asks || slices.Contains(sites, site) || len(sites) == mostSites {
			continue
		}
		sites = append(sites, site)
		stack := bytes.Clone(r.memory(t.TID, sp, int(min(wordAt(g, stackEnd)-sp, stackSize))))
		t.Goroutines = append(t.Goroutines, Goroutine{SP: sp, PC: wordAt(g, savedPC), Stack: stack})
		t.Wait.Goroutines = append(t.Wait.Goroutines, found)
	}
}

func wordAt(data []byte, at uint64) uint64 { return binary.NativeEndian.Uint64(data[at:]) }

// goroutines gives the addresses of the oldest, of which the first is main.
func (r *Reader) goroutines(t *Thread, program goProgram) (addresses []uint64) {
	if program == nil {
		return nil
	}
	slice := r.memory(t.TID, program[goroutineList].Value, 16)
	if len(slice) < 16 {
		return nil
	}
	pointers := r.memory(t.TID, wordAt(slice, 0), 8*int(min(wordAt(slice, 8), mostGoroutines)))
	for at := range uint64(len(pointers) / 8) {
		addresses = append(addresses, wordAt(pointers, 8*at))
	}
	return addresses
}

// dueOf gives the time at which a sleeping goroutine is to wake, or 0. From Go 1.23 on
// that follows the address of its timer, at a place in runtime.g that depends on the version.
func (r *Reader) dueOf(t *Thread, g []byte) int64 {
	now := monotonic.Now().Nanoseconds()
	const farthest = int64(365 * 24 * time.Hour)
	isAddress := func(word uint64) bool { return len(r.memory(t.TID, word, 1)) > 0 }
	for at := uint64(goroutineSize - 8); at > savedSelf; at -= 8 {
		due := int64(wordAt(g, at))
		if due > now && due < now+farthest && isAddress(wordAt(g, at-8)) && !isAddress(uint64(due)) {
			return due
		}
	}
	return 0
}

// goProgram has the symbols that are looked up, by name.
type goProgram map[string]elf.Symbol

// waitIn follows the frame pointers in the top of a stack, which lies at an address. Each has a return address after it.
func (p goProgram) waitIn(top []byte, address uint64) (function string, site uint64) {
	holds := func(at uint64) bool { return at < uint64(len(top)) && at+16 <= uint64(len(top)) }
	const innermostFrame = 64 // the most that runtime.gopark takes
	for first := uint64(0); first <= innermostFrame; first += 8 {
		for at := first; holds(at); {
			next, returnsTo := wordAt(top, at)-address, wordAt(top, at+8)
			if next <= at || next > stackSize {
				break
			}
			for _, name := range []string{goSleep, goRead, goRequest} {
				if returnsTo-p[name].Value >= p[name].Size {
					continue
				}
				if holds(next) {
					return name, wordAt(top, next+8)
				}
				return name, returnsTo
			}
			at = next
		}
	}
	return "", 0
}

type programFile struct {
	device, inode uint64
	changed       unix.Timespec
}

func (r *Reader) goProgramOf(t *Thread) goProgram {
	var file unix.Stat_t
	path := processFile(t.TID, "exe")
	if unix.Stat(path, &file) != nil {
		return nil
	}
	key := programFile{file.Dev, file.Ino, file.Ctim}
	program, known := r.goPrograms[key]
	if !known {
		program = readGoProgram(path)
		r.goPrograms[key] = program
	}
	return program
}

// readGoProgram gives nil for a program that is not Go's, or is stripped or position-independent.
func readGoProgram(path string) goProgram {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	if file.Type != elf.ET_EXEC || file.Section(".gopclntab") == nil {
		return nil
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil
	}
	program := goProgram{}
	for _, symbol := range symbols {
		switch symbol.Name {
		case goroutineList, goSleep, goRead, goRequest:
			program[symbol.Name] = symbol
		}
	}
	return program
}
