package blocked

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// A goroutine that sleeps or waits for a socket has no thread. One thread, the poller, waits in epoll_pwait
// for them all, on a stack of the scheduler's. To read their own, no version's layout is needed but this:
const (
	savedSP, savedPC, savedSelf = 56, 64, 72 // in runtime.g
	mostGoroutines              = 128
)

// These are the symbols that are looked up.
const (
	goroutineList = "runtime.allgs"
	goSleep       = "time.Sleep"
	goRead        = "internal/poll.(*FD).Read"
	goAccept      = "internal/poll.(*FD).Accept"
)

// parked is a goroutine that waits in one of those functions, which was called from site.
type parked struct {
	in           string
	site, sp, pc uint64
	isMain       bool
}

// goPoller gives Go's poller the stack of the goroutine that holds the program up, where that is clear.
func goPoller(r *Reader, t *Thread) {
	all := r.parkedGoroutines(t)
	in := func(function string) []parked {
		return lists.Filter(all, func(g parked) bool { return g.in == function })
	}
	sleepers, readers := in(goSleep), in(goRead)
	// A client's goroutine may sleep between two tries, or as a heartbeat beside a read that is what takes the time.
	isClient := len(readers) > 0 && len(in(goAccept)) == 0 && !slices.Contains(t.Wait.Peers, t.PID)
	var chosen parked
	switch {
	case len(sleepers) > 0 && sleepers[0].isMain:
		chosen = sleepers[0]
	case isClient && readers[0].isMain:
		chosen, t.Wait.Timeout = readers[0], 0
	case isClient, len(sleepers) == 0:
		return
	case slices.ContainsFunc(sleepers, func(g parked) bool { return g.site != sleepers[0].site }):
		return
	default:
		chosen = sleepers[0]
	}
	if chosen.in == goSleep && (chosen.isMain || len(sleepers) == len(all)) {
		t.Wait = rundir.Wait{Kind: rundir.WaitSleep, Call: t.Wait.Call, Timeout: t.Wait.Timeout}
	}
	t.SP, t.PC, t.Arguments, t.Stack = chosen.sp, chosen.pc, nil, bytes.Clone(r.memory(t.TID, chosen.sp, stackSize))
}

func wordAt(data []byte, at uint64) uint64 { return binary.NativeEndian.Uint64(data[at:]) }

// parkedGoroutines looks at the oldest, of which the first is main. It finds none in a process that is not Go's.
func (r *Reader) parkedGoroutines(t *Thread) (found []parked) {
	program := r.goProgramOf(t)
	if program == nil {
		return nil
	}
	slice := r.memory(t.TID, program[goroutineList].Value, 16)
	if len(slice) < 16 {
		return nil
	}
	pointers := bytes.Clone(r.memory(t.TID, wordAt(slice, 0), 8*int(min(wordAt(slice, 8), mostGoroutines))))
	for i := range uint64(len(pointers) / 8) {
		address := wordAt(pointers, 8*i)
		saved := r.memory(t.TID, address, savedSelf+8)
		if len(saved) < savedSelf+8 || wordAt(saved, savedSelf) != address {
			continue
		}
		g := parked{sp: wordAt(saved, savedSP), pc: wordAt(saved, savedPC), isMain: i == 0}
		const topSize = 512
		lowest := g.sp - 8 // arm64 saves the frame pointer there
		if g.in, g.site = program.waitIn(r.memory(t.TID, lowest, topSize), lowest); g.in != "" {
			found = append(found, g)
		}
	}
	return found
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
			if next <= at || !holds(next) {
				break
			}
			for _, name := range []string{goSleep, goRead, goAccept} {
				if returnsTo-p[name].Value < p[name].Size {
					return name, wordAt(top, next+8)
				}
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
		case goroutineList, goSleep, goRead, goAccept:
			program[symbol.Name] = symbol
		}
	}
	return program
}
