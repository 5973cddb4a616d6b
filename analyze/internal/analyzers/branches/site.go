package branches

import (
	"cmp"
	"fmt"
	"path"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/symbols"
)

// place is the same for an instruction in every process, wherever it was loaded.
type place struct {
	module *perfdata.Module // nil where nothing known was mapped
	offset uint64
}

// site is an instruction that a sample names. There is one value for each.
type site struct {
	place
	address  uint64 // where it was first seen to run
	mapping  *perfdata.Mapping
	function *symbols.Function // or nil
}

type sites struct{ groups[place, site] }

func (all *sites) at(mapping *perfdata.Mapping, address uint64) *site {
	p := place{offset: address}
	if mapping != nil {
		p = place{mapping.Module, mapping.OffsetOf(address)}
	}
	s := all.byKey[p]
	if s == nil {
		s = all.groups.at(p)
		*s = site{place: p, address: address, mapping: mapping}
	}
	return s
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.moduleIndex(), q.moduleIndex()), cmp.Compare(p.offset, q.offset))
}

func byPlace(a, b *site) int { return a.compare(b.place) }

func (p place) moduleIndex() int {
	if p.module == nil {
		return -1
	}
	return p.module.Index
}

// within reports whether p lies at q or less than limit bytes after it.
func (p place) within(q place, limit uint64) bool {
	return p.module == q.module && p.offset >= q.offset && p.offset-q.offset < limit
}

func (s *site) inKernel() bool {
	if s.module == nil {
		return s.address>>63 == 1
	}
	return s.module.Kind == perfdata.Kernel || s.module.Kind == perfdata.KernelModule
}

func (s *site) startsFunction() bool { return s.function != nil && s.function.Offset == s.offset }

// inFile is the address as objdump gives it, or without symbols the offset in the file.
func (s *site) inFile() uint64 {
	if s.function == nil {
		return s.offset
	}
	return s.offset - s.function.Offset + s.function.Address
}

// String is the same from run to run wherever it can be, so that tables compare.
func (s *site) String() string {
	switch {
	case s.startsFunction():
		return s.function.Name
	case s.function != nil:
		return fmt.Sprintf("%s+%#x", s.function.Name, s.offset-s.function.Offset)
	case s.module != nil && s.module.Kind == perfdata.File:
		return fmt.Sprintf("%s+%#x", s.module.Name(), s.offset)
	}
	return hex(s.address)
}

// source is the site's file and line, where they are known.
func (s *site) source() string {
	if s.function != nil {
		if line := s.function.Line(s.offset); line.Number > 0 {
			return fmt.Sprintf("%s:%d", path.Base(line.File), line.Number)
		}
	}
	return ""
}

func hex(address uint64) string { return fmt.Sprintf("%#x", address) }
