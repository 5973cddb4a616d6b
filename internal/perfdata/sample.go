package perfdata

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Sample is one interruption. Event.Has tells which fields were recorded.
type Sample struct {
	Event  *Event
	Period uint64 // how many events it stands for
	Time   uint64 // in nanoseconds
	CPU    int    // or -1
	Thread *Thread
	Kernel bool // the CPU was in kernel mode
	IP     uint64
	// Mapping holds IP, and is nil if nothing known does.
	Mapping *Mapping

	// Chain is the call stack, leaf first and without markers. Its first
	// KernelFrames addresses are the kernel's. The first of each part is where
	// the code was stopped, and the others are return addresses.
	Chain        []uint64
	KernelFrames int
	// Broken says that the recorder knew the chain not to reach the outermost frame.
	Broken bool
	// Registers and Stack are there when the user part of the chain is still to be unwound.
	Registers []uint64
	Stack     []byte

	Branches []Branch // newest first; entries of all zeros do occur
	// Address, Weight and DataSource describe a memory access: where, its
	// latency in cycles, and its union perf_mem_data_src.
	Address, Weight, DataSource uint64

	readings []reading
	kernel   *Space
}

// Locate finds the mapping that holds any address of the sample, or gives nil.
func (s *Sample) Locate(address uint64) *Mapping {
	if mapping := s.Thread.Space.Find(address); mapping != nil {
		return mapping
	}
	return s.kernel.Find(address)
}

// Branch is one taken branch.
type Branch struct{ From, To, Flags uint64 }

// Mispredicted is false too where the CPU does not tell.
func (b Branch) Mispredicted() bool { return b.Flags&1 != 0 }

// Predicted is false too where the CPU does not tell.
func (b Branch) Predicted() bool { return b.Flags&2 != 0 }

// Cycles is the time since the branch before, or 0 where the CPU does not tell.
func (b Branch) Cycles() uint64 { return b.Flags >> 4 & 0xffff }

// Type is the kernel's PERF_BR_ number, or 0 if it was not recorded.
func (b Branch) Type() int { return int(b.Flags >> 20 & 0xf) }

const (
	modeMask   = 7
	modeKernel = 1
	modeUser   = 2

	firstMarker    = math.MaxUint64 - 4094
	markerKernel   = math.MaxUint64 - 127
	markerUser     = math.MaxUint64 - 511
	markerDeferred = math.MaxUint64 - 639
)

type reading struct{ id, count uint64 }

func (d *decoder) deliver(w *waiting, c *cursor) {
	if w.event == nil {
		c.short = true
		return
	}
	s := &d.sample
	pid, tid := s.readStart(w.event, c)
	s.readCounters(c)
	s.Chain, s.KernelFrames, s.Broken = s.Chain[:0], 0, false
	if s.Event.Has(HasChain) {
		s.Chain = appendWords(s.Chain, c.words(c.u64(), 1))
		s.removeMarkers(d.deferred)
	}
	if s.Event.Has(hasRaw) {
		c.take(uint64(c.u32()))
	}
	s.readBranches(c)
	s.readEnd(c)
	if c.short {
		return
	}
	s.Thread, s.kernel = d.machine.Thread(pid, tid), &d.machine.kernel
	s.Kernel, s.Mapping = w.misc&modeMask == modeKernel, nil
	if s.Kernel {
		s.Mapping = s.kernel.Find(s.IP)
	} else if w.misc&modeMask == modeUser {
		s.Mapping = s.Thread.Space.Find(s.IP)
	}
	if len(s.readings) == 0 {
		d.visit(s)
	}
	// Each counter that was read along makes a sample, which weighs what the counter has gained.
	for _, r := range s.readings {
		last := d.counts[r.id]
		d.counts[r.id] = r.count
		if event := d.byID[r.id]; event != nil && r.count > last {
			s.Event, s.Period = event, r.count-last
			d.visit(s)
		}
	}
}

// readStart reads the first fields. Their order is not that of their bits.
func (s *Sample) readStart(event *Event, c *cursor) (pid, tid int32) {
	has := event.SampleType
	s.Event, s.Period, s.CPU = event, max(event.Period, 1), -1
	c.optional(has, hasIdentifier)
	s.IP = c.optional(has, HasIP)
	pid, tid = -1, -1
	if has&HasTID != 0 {
		pid, tid = c.ids()
	}
	s.Time, s.Address = c.optional(has, HasTime), c.optional(has, HasAddress)
	c.optional(has, hasID)
	c.optional(has, hasStreamID)
	if has&HasCPU != 0 {
		s.CPU = int(int32(c.u64()))
	}
	if has&HasPeriod != 0 {
		s.Period = c.u64()
	}
	return pid, tid
}

func (s *Sample) readCounters(c *cursor) {
	s.readings = s.readings[:0]
	if !s.Event.Has(hasRead) {
		return
	}
	format := s.Event.readFormat
	first := c.u64() // the only count, or the size of the group
	c.optional(format, readEnabled)
	c.optional(format, readRunning)
	add := func(count uint64) {
		if format&readID != 0 {
			s.readings = append(s.readings, reading{c.u64(), count})
		}
		c.optional(format, readLost)
	}
	if format&readGroup == 0 {
		add(first)
		return
	}
	for ; first > 0 && !c.short; first-- {
		add(c.u64())
	}
}

// removeMarkers also reads perfrig's mark of a broken chain: a second user marker at the end.
func (s *Sample) removeMarkers(deferred map[uint64][]byte) {
	if last := len(s.Chain) - 1; last > 0 && s.Chain[last-1] == markerDeferred {
		user := deferred[s.Chain[last]]
		s.Chain = appendWords(append(s.Chain[:last-1], markerUser), user)
		s.Broken = len(user) == 0
	}
	kept, context := 0, uint64(0)
	for i, address := range s.Chain {
		if address >= firstMarker {
			s.Broken = s.Broken || address == markerUser && context == markerUser && i == len(s.Chain)-1
			context = address
			continue
		}
		s.Chain[kept] = address
		kept++
		if context == markerKernel {
			s.KernelFrames = kept
		}
	}
	s.Chain = s.Chain[:kept]
}

func (s *Sample) readBranches(c *cursor) {
	s.Branches = s.Branches[:0]
	if !s.Event.Has(HasBranches) {
		return
	}
	count := c.u64()
	c.optional(s.Event.BranchType, branchIndex)
	order := binary.LittleEndian
	for entries := c.words(count, 3); len(entries) >= 24; entries = entries[24:] {
		from, to, flags := order.Uint64(entries), order.Uint64(entries[8:]), order.Uint64(entries[16:])
		s.Branches = append(s.Branches, Branch{from, to, flags})
	}
	if s.Event.BranchType&branchCounters != 0 {
		c.words(count, 1)
	}
	if s.Event.BranchType&branchCallStack == 0 {
		return
	}
	// The CPU kept the open calls rather than a history, so they are the user part of the chain.
	if len(s.Chain) > s.KernelFrames {
		s.Chain = s.Chain[:s.KernelFrames+1]
		for _, call := range s.Branches {
			s.Chain = append(s.Chain, call.From+1)
		}
	}
	s.Branches = s.Branches[:0]
}

func (s *Sample) readEnd(c *cursor) {
	has := s.Event.SampleType
	s.Registers, s.Stack = s.Registers[:0], nil
	if abi := c.optional(has, hasRegisters); abi != 0 {
		s.Registers = appendWords(s.Registers, c.words(uint64(bits.OnesCount64(s.Event.RegisterMask)), 1))
	}
	if size := c.optional(has, HasStack); size != 0 {
		stack := c.take(size)
		s.Stack = slices.Clip(stack[:min(c.u64(), uint64(len(stack)))])
	}
	s.Weight = c.optional(has, HasWeight)
	if has&hasWeightStruct != 0 {
		s.Weight &= math.MaxUint32
	}
	s.DataSource = c.optional(has, HasDataSource)
}
