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
	PID, TID int32
	Name     string // what perf calls the command
	Space    *Space // shared by the threads of a process
}

// machine follows the threads and their mappings through a recording.
type machine struct {
	threads  map[int32]*Thread
	last     *Thread
	kernel   Space
	modules  map[Module]*Module
	inOrder  []*Module
	buildIDs map[string]string
}

func newMachine(buildIDs map[string]string) *machine {
	idle := &Thread{Name: "swapper", Space: &Space{}}
	return &machine{threads: map[int32]*Thread{0: idle}, last: idle, modules: map[Module]*Module{}, buildIDs: buildIDs}
}

// thread also makes one that no record announced. Samples can follow a thread's
// exit, so it stays until its id is used again.
func (m *machine) thread(pid, tid int32) *Thread {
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

func (m *machine) create(pid, tid int32) *Thread {
	t := &Thread{PID: pid, TID: tid, Name: fmt.Sprintf(":%d", tid), Space: &Space{}}
	if pid != tid {
		t.Space = m.thread(pid, pid).Space
	}
	m.threads[tid], m.last = t, t
	return t
}

const (
	miscExec    = 1 << 13 // on a fork: the mappings will follow
	miscData    = 1 << 13
	miscBuildID = 1 << 14
)

func (m *machine) fork(misc uint16, c *cursor) {
	pid, parentPID, tid, parentTID := int32(c.u32()), int32(c.u32()), int32(c.u32()), int32(c.u32())
	if c.short {
		return
	}
	parent := m.thread(parentPID, parentTID)
	child := m.create(pid, tid)
	if parent.Name != fmt.Sprintf(":%d", parentTID) {
		child.Name = parent.Name
	}
	if pid == tid && pid != parentPID && misc&miscExec == 0 {
		child.Space.mappings = slices.Clone(parent.Space.mappings)
	}
}

func (m *machine) comm(misc uint16, c *cursor) {
	pid, tid := int32(c.u32()), int32(c.u32())
	if c.short {
		return
	}
	t := m.thread(pid, tid)
	t.Name = beforeNUL(c.data)
	if misc&miscExec != 0 {
		*t.Space = Space{Version: t.Space.Version + 1}
	}
}

func (m *machine) mmap(r record, c *cursor) {
	pid, tid := int32(c.u32()), int32(c.u32())
	start, size, offset := c.u64(), c.u64(), c.u64()
	var module Module
	if r.kind == recordMmap2 {
		if identity := c.take(24); r.misc&miscBuildID == 0 {
			module.Inode = wordAt(identity, 8)
		} else if !c.short {
			module.BuildID = hex.EncodeToString(identity[4:][:min(identity[0], 20)])
		}
		c.u64() // protection and flags
	}
	if c.short || r.misc&modeMask > modeUser { // a guest's
		return
	}
	module.Path = beforeNUL(c.data)
	mapping := &Mapping{Start: start, End: start + min(size, math.MaxUint64-start), Offset: offset, Data: r.misc&miscData != 0}
	space := &m.kernel
	if r.misc&modeMask == modeKernel {
		module.Kind = KernelModule
		if anchor, isImage := strings.CutPrefix(module.Path, KernelPath); isImage {
			module.Kind, module.Path, module.Anchor, module.AnchorAt = Kernel, KernelPath, anchor, offset
			// Old recorders start the kernel at 0, or give it no size when addresses are hidden.
			if start == 0 && offset != 0 {
				mapping.Start = offset
			} else if size == 0 {
				mapping.End = math.MaxUint64
			}
		}
	} else {
		space = m.thread(pid, tid).Space
		if isAnonymous(module.Path) && !mapping.Data {
			module = Module{Kind: Generated, Path: "[JIT]", PID: pid}
		}
	}
	if module.Kind != File {
		mapping.Offset = mapping.Start
	}
	mapping.Module = m.intern(module)
	space.add(mapping)
}

func isAnonymous(path string) bool {
	return path == "" || slices.ContainsFunc(
		[]string{"//anon", "[anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[heap]", "[stack"},
		func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (m *machine) intern(module Module) *Module {
	if module.BuildID == "" {
		module.BuildID = m.buildIDs[module.Path]
	}
	if strings.Trim(module.BuildID, "0") == "" {
		module.BuildID = ""
	}
	known := m.modules[module]
	if known == nil {
		known = new(module)
		known.Index = len(m.modules)
		m.modules[module], m.inOrder = known, append(m.inOrder, known)
	}
	return known
}
