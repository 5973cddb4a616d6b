package perfdata

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Thread is a task as it is at the time of a sample.
type Thread struct {
	Index    int // from 0, in order of first sight
	PID, TID int32
	Name     string // what perf calls the command
	Space    *Space // shared by the threads of a process
}

// Machine follows threads and their address spaces through fork, exec and mmap.
// The sampler unwinds by one while it records, and a reader names by one later,
// so the two agree on what lay at an address.
type Machine struct {
	threads  map[int32]*Thread
	last     *Thread
	created  int // threads, without the idle one
	kernel   Space
	modules  map[Module]*Module
	inOrder  []*Module
	buildIDs map[string]string // by path, for the records that have none
}

// NewMachine returns a machine on which nothing has run yet.
func NewMachine() *Machine {
	idle := &Thread{Name: "swapper", Space: &Space{}}
	return &Machine{
		threads: map[int32]*Thread{0: idle}, last: idle,
		modules: map[Module]*Module{}, buildIDs: map[string]string{},
	}
}

// Modules lists those that have been mapped so far, in order of Index.
func (m *Machine) Modules() []*Module { return m.inOrder }

// Apply takes one of the kernel's records, which must come in order of time. It
// ignores the kinds that change nothing, and reports whether the record was whole.
func (m *Machine) Apply(kind uint32, misc uint16, body []byte) bool {
	c := cursor{data: body}
	switch kind {
	case recordMmap, recordMmap2:
		m.mmap(kind, misc, &c)
	case recordComm:
		m.comm(misc, &c)
	case recordFork:
		m.fork(misc, &c)
	}
	return !c.short
}

// Thread finds a thread, or makes one that no record announced. Samples can
// follow a thread's exit, so it stays until its id is used again.
func (m *Machine) Thread(pid, tid int32) *Thread {
	if m.last.TID == tid && m.last.PID == pid {
		return m.last
	}
	t := m.threads[tid]
	if t == nil || t.PID != pid && pid != -1 {
		t = m.create(pid, tid)
	}
	m.last = t
	return t
}

func (m *Machine) create(pid, tid int32) *Thread {
	m.created++
	t := &Thread{Index: m.created, PID: pid, TID: tid, Name: placeholderName(tid), Space: &Space{}}
	if pid != tid {
		t.Space = m.Thread(pid, pid).Space
	}
	m.threads[tid] = t
	m.last = t
	return t
}

// placeholderName is what perf calls a thread whose name was not recorded.
func placeholderName(tid int32) string { return fmt.Sprintf(":%d", tid) }

const (
	miscExec    = 1 << 13 // on a fork: the mappings will follow
	miscData    = 1 << 13
	miscBuildID = 1 << 14
)

func (m *Machine) fork(misc uint16, c *cursor) {
	pid, parentPID := c.ids()
	tid, parentTID := c.ids()
	if c.short {
		return
	}
	parent := m.Thread(parentPID, parentTID)
	child := m.create(pid, tid)
	if parent.Name != placeholderName(parentTID) {
		child.Name = parent.Name
	}
	if pid == tid && pid != parentPID && misc&miscExec == 0 {
		child.Space.mappings = slices.Clone(parent.Space.mappings)
	}
}

func (m *Machine) comm(misc uint16, c *cursor) {
	pid, tid := c.ids()
	if c.short {
		return
	}
	t := m.Thread(pid, tid)
	t.Name = beforeNUL(c.data)
	if misc&miscExec != 0 {
		*t.Space = Space{Version: t.Space.Version + 1, InExec: true}
	}
}

func (m *Machine) mmap(kind uint32, misc uint16, c *cursor) {
	pid, tid := c.ids()
	start, size, offset := c.u64(), c.u64(), c.u64()
	end := start + min(size, math.MaxUint64-start)
	mapping := &Mapping{Start: start, End: end, Offset: offset, Data: misc&miscData != 0}
	var module Module
	if kind == recordMmap2 {
		identity := c.take(24)
		c.u64() // protection and flags
		if misc&miscBuildID == 0 {
			module.Inode = wordAt(identity, 8)
			mapping.Generation = wordAt(identity, 16)
		} else if !c.short {
			module.BuildID = hex.EncodeToString(identity[4:][:min(identity[0], 20)])
		}
	}
	isGuest := misc&modeMask > modeUser
	if c.short || isGuest {
		return
	}
	module.Path = beforeNUL(c.data)
	space := &m.kernel
	if misc&modeMask == modeKernel {
		describeKernel(&module, mapping, size)
	} else {
		space = m.Thread(pid, tid).Space
		if isAnonymous(module.Path) && !mapping.Data {
			module = Module{Kind: Generated, Path: GeneratedPath, PID: pid}
		}
	}
	if module.Kind != File {
		mapping.Offset = mapping.Start
	}
	mapping.Module = m.intern(module)
	space.add(mapping)
}

// describeKernel tells the kernel's image from its modules. The record of the
// image has a symbol's name after its path, and that symbol's address as its offset.
func describeKernel(module *Module, mapping *Mapping, size uint64) {
	anchor, isImage := strings.CutPrefix(module.Path, KernelPath)
	if !isImage {
		module.Kind = KernelModule
		return
	}
	module.Kind, module.Path = Kernel, KernelPath
	module.Anchor, module.AnchorAt = anchor, mapping.Offset
	// Old recorders start the kernel at 0, or give it no size when addresses are hidden.
	if mapping.Start == 0 && mapping.Offset != 0 {
		mapping.Start = mapping.Offset
	} else if size == 0 {
		mapping.End = math.MaxUint64
	}
}

func isAnonymous(path string) bool {
	return path == "" || slices.ContainsFunc(
		[]string{"//anon", "[anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[heap]", "[stack"},
		func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (m *Machine) intern(module Module) *Module {
	if module.BuildID == "" {
		module.BuildID = m.buildIDs[module.Path]
	}
	if strings.Trim(module.BuildID, "0") == "" {
		module.BuildID = ""
	}
	known := m.modules[module]
	if known == nil {
		known = new(module)
		known.Index = len(m.inOrder)
		m.modules[module] = known
		m.inOrder = append(m.inOrder, known)
	}
	return known
}
