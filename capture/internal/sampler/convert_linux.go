package sampler

import (
	"cmp"
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/unwind"
)

// tally is what a recording holds.
type tally struct{ samples, lost, throttles uint64 }

// converter puts records in order of time, unwinds the samples and writes them out.
type converter struct {
	arch    *unwind.Arch
	file    *dataFile
	machine *perfdata.Machine
	modules modules
	// begin is when the measurement starts. Before it perfrig itself was at
	// work, finding out what a running target has mapped.
	begin uint64
	tally

	pending []record
	horizon uint64 // the latest time of the rounds before this one

	// These are used again for each sample.
	guessed, registers, chain []uint64
	out                       fields
}

func newConverter(arch *unwind.Arch, file *dataFile) *converter {
	return &converter{arch: arch, file: file, machine: perfdata.NewMachine(), modules: modules{}}
}

// addRound holds back what is newer than the round before: a ring that was
// read earlier may yet get an older record, such as the mmap of sampled code.
// So it is done with a round's records once it has had the next.
func (c *converter) addRound(records []record) {
	defer c.file.refresh()
	c.pending = append(c.pending, records...)
	if len(c.pending) == 0 {
		return
	}
	slices.SortStableFunc(c.pending, func(a, b record) int { return cmp.Compare(a.time, b.time) })
	ready := sort.Search(len(c.pending), func(i int) bool { return c.pending[i].time > c.horizon })
	c.horizon = max(c.horizon, c.pending[len(c.pending)-1].time)
	for i := range ready {
		c.convert(&c.pending[i])
	}
	c.pending = slices.Delete(c.pending, 0, ready)
	if ready > 0 {
		c.file.endRound()
	}
}

func (c *converter) convert(r *record) {
	switch r.kind() {
	case unix.PERF_RECORD_SAMPLE:
		if r.time >= c.begin {
			c.samples++
			c.file.write(c.unwound(r))
		}
		return
	case unix.PERF_RECORD_LOST:
		c.lost += r.word(headerSize + 8)
	case unix.PERF_RECORD_LOST_SAMPLES:
		c.lost += r.word(headerSize)
	case unix.PERF_RECORD_THROTTLE:
		c.throttles++
	default:
		c.machine.Apply(r.kind(), r.misc(), r.data[headerSize:])
	}
	c.file.write(r.data)
}

// unwound is the sample with the user's part of its chain replaced.
func (c *converter) unwound(r *record) []byte {
	thread := c.machine.Thread(int32(r.number(sampleTask)), int32(r.number(sampleTask+4)))
	if r.chainAt == 0 {
		const sampleIP = 16
		c.modules.locator(thread)(r.word(sampleIP)) // so that the file has its build id
		return r.data
	}
	depth := int(r.word(r.chainAt))
	c.guessed = appendWords(c.guessed[:0], r.data[r.chainAt+8:][:8*depth])
	chain := c.guessed
	if marker := slices.Index(chain, userContext); marker >= 0 {
		chain = c.walk(thread, r, chain[:marker+1], chain[marker+1:])
	}
	c.out = append(c.out[:0], r.data[:r.chainAt]...)
	c.out = append(c.out.u64(uint64(len(chain))).u64(chain...), r.data[r.chainAt+8+8*depth:]...)
	order.PutUint16(c.out[6:], uint16(len(c.out)))
	return c.out
}

// walk takes a chain up to its user marker, and the kernel's guess at the rest.
func (c *converter) walk(thread *perfdata.Thread, r *record, kernel, guessed []uint64) []uint64 {
	c.chain = append(c.chain[:0], kernel...)
	if len(guessed) == 0 {
		return c.chain[:len(kernel)-1]
	}
	locate := c.modules.locator(thread)
	// Within an exec the registers are still those of the program that is gone, as is its stack.
	if _, _, mapped := locate(guessed[0]); mapped && len(r.stack) > 0 {
		thread.Space.InExec = false
	} else if thread.Space.InExec && len(kernel) > 1 {
		return c.chain[:len(kernel)-1]
	}
	complete := false
	if r.registers == nil {
		c.chain = append(c.chain, guessed[0])
	} else {
		c.registers = appendWords(c.registers[:0], r.registers)
		registers := c.arch.Registers(c.arch.Mask(), c.registers)
		snapshot := unwind.Snapshot{Registers: registers, Stack: r.stack, Chain: guessed}
		c.chain, complete = c.arch.Walk(&snapshot, locate, c.chain)
	}
	if !complete {
		c.chain = append(c.chain, userContext)
	}
	return c.chain
}

// finish writes what is pending, and a record for the part of the kernel's
// total of lost records that no ring has told of.
func (c *converter) finish(lost, id uint64) {
	c.addRound(nil)
	if lost > c.lost {
		body := fields(nil).u64(id, lost-c.lost).u64(0, c.horizon, 0, id)
		untold := record{data: framed(unix.PERF_RECORD_LOST, 0, body)}
		c.convert(&untold)
	}
}
