package sampler

import (
	"fmt"
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/unwind"
)

// mapping is a stretch of executable memory.
type mapping struct {
	start, end, offset uint64
	module             *module
}

// space is the code of one process.
type space struct {
	pid      uint32
	mappings []mapping // in order, and apart
	threads  int
	inExec   bool // none of its new code has run yet
}

// spaces follows the processes through fork, exec and mmap.
type spaces struct {
	byPID   map[uint32]*space
	modules map[identity]*module
}

func newSpaces() *spaces {
	return &spaces{byPID: map[uint32]*space{}, modules: map[identity]*module{}}
}

// held gives, by the path that was mapped, other paths to the files that are open.
func (s *spaces) held() map[string][]string {
	paths := map[string][]string{}
	for _, m := range s.modules {
		if m.file != nil {
			paths[m.path] = append(paths[m.path], fmt.Sprint("/proc/self/fd/", m.file.Fd()))
		}
	}
	return paths
}

func (s *spaces) close() {
	for _, m := range s.modules {
		if m.file != nil {
			m.file.Close()
		}
	}
}

func (s *spaces) of(pid uint32) *space {
	if s.byPID[pid] == nil {
		s.byPID[pid] = &space{pid: pid, threads: 1}
	}
	return s.byPID[pid]
}

// Offsets in PERF_RECORD_MMAP2.
const (
	mmapStart, mmapLength, mmapOffset = 16, 24, 32
	mmapIDSize, mmapID, mmapInode     = 40, 44, 48
	mmapProtection, mmapPath          = 64, 72
)

func (s *spaces) apply(r *record) {
	switch pid := r.number(headerSize); r.kind() {
	case unix.PERF_RECORD_MMAP2:
		if r.number(mmapProtection)&unix.PROT_EXEC != 0 {
			start := r.word(mmapStart)
			s.of(pid).add(mapping{start, start + r.word(mmapLength), r.word(mmapOffset), s.moduleOf(r)})
		}
	case unix.PERF_RECORD_COMM:
		if r.misc()&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
			s.byPID[pid] = &space{pid: pid, threads: 1, inExec: true}
		}
	case unix.PERF_RECORD_FORK:
		if parent := r.number(headerSize + 4); parent == pid {
			s.of(pid).threads++
		} else {
			s.byPID[pid] = &space{pid: pid, threads: 1, mappings: slices.Clone(s.of(parent).mappings)}
		}
	case unix.PERF_RECORD_EXIT:
		if s.of(pid).threads--; s.of(pid).threads == 0 {
			delete(s.byPID, pid)
		}
	}
}

func (s *spaces) moduleOf(r *record) *module {
	id := identity{path: cString(r.data[mmapPath:])}
	if r.misc()&unix.PERF_RECORD_MISC_MMAP_BUILD_ID != 0 {
		id.buildID = string(r.data[mmapID:][:min(r.data[mmapIDSize], buildIDSize)])
	} else {
		id.inode, id.generation = r.word(mmapInode), r.word(mmapInode+8)
	}
	if s.modules[id] == nil {
		s.modules[id] = &module{identity: id}
	}
	return s.modules[id]
}

// add replaces what the new mapping overlaps, since the kernel tells of no unmapping.
func (s *space) add(added mapping) {
	first := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > added.start })
	end := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].start >= added.end })
	pieces := []mapping{added}
	if first < end {
		if before := s.mappings[first]; before.start < added.start {
			before.end = added.start
			pieces = []mapping{before, added}
		}
		if after := s.mappings[end-1]; after.end > added.end {
			after.start, after.offset = added.end, after.offset+added.end-after.start
			pieces = append(pieces, after)
		}
	}
	s.mappings = slices.Replace(s.mappings, first, max(first, end), pieces...)
}

// locate is an unwind.Locator.
func (s *space) locate(address uint64) (*unwind.Table, uint64, bool) {
	at := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > address })
	if at == len(s.mappings) || s.mappings[at].start > address {
		return nil, 0, false
	}
	m := &s.mappings[at]
	return m.module.use(s.pid), address - m.start + m.offset, true
}
