package symbols

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"path"
	"path/filepath"

	"github.com/perfrig/perfrig/internal/elfimage"
)

// GNU's attributes for split DWARF before version 5.
const (
	gnuDwoName    = dwarf.Attr(0x2130)
	gnuDwoID      = dwarf.Attr(0x2131)
	gnuRangesBase = dwarf.Attr(0x2132)
	gnuAddrBase   = dwarf.Attr(0x2133)
)

// splitFiles finds what -gsplit-dwarf leaves out of a binary. That keeps only a
// skeleton of each unit with its lines, and the inlined calls are in a .dwo file or a package of those.
type splitFiles struct {
	info, addr, ranges []byte   // of the binary
	folders            []string // where to look
	packed             func() *dwarfPackage
}

// treeOf gives nil for a unit that is no skeleton, or whose other part is missing or of another build.
func (s *splitFiles) treeOf(skeleton *dwarf.Entry) *tree {
	name, _ := either(skeleton, dwarf.AttrDwoName, gnuDwoName).(string)
	if name == "" {
		return nil
	}
	id := unitID(skeleton, s.info)
	if found := s.open(skeleton, id, s.packed().unit(id)); found != nil {
		return found
	}
	built, _ := skeleton.Val(dwarf.AttrCompDir).(string)
	paths := []string{name, path.Join(built, name)}
	for _, folder := range s.folders {
		paths = append(paths, filepath.Join(folder, name), filepath.Join(folder, path.Base(name)))
	}
	var found *tree
	file, _ := firstELF(paths, func(_ string, file *elf.File) bool {
		found = s.open(skeleton, id, splitSections(file))
		return found != nil
	})
	if file != nil {
		file.Close()
	}
	return found
}

func either(entry *dwarf.Entry, standard, gnu dwarf.Attr) any {
	if value := entry.Val(standard); value != nil {
		return value
	}
	return entry.Val(gnu)
}

// unitID is in an attribute, or from version 5 on at the end of the unit's header.
func unitID(unit *dwarf.Entry, info []byte) uint64 {
	if id, isOld := unit.Val(gnuDwoID).(int64); isOld || unit.Offset < 8 {
		return uint64(id)
	}
	return binary.LittleEndian.Uint64(info[unit.Offset-8:])
}

func splitSections(file *elf.File) map[string][]byte {
	sections := map[string][]byte{}
	for _, name := range []string{"info", "abbrev", "str", "str_offsets", "rnglists"} {
		sections[name] = elfimage.SectionData(file, ".debug_"+name+".dwo")
	}
	return sections
}

func from(data []byte, offset int64) []byte { return data[min(uint64(offset), uint64(len(data))):] }

// open cuts each table to start where the unit's part of it does, since package dwarf takes those bases to be 0.
func (s *splitFiles) open(skeleton *dwarf.Entry, id uint64, sections map[string][]byte) *tree {
	const offsetsHeader, listsHeader = 8, 12
	abbrev, offsets := sections["abbrev"], sections["str_offsets"]
	if skeleton.Val(gnuDwoName) == nil {
		offsets = from(offsets, offsetsHeader)
	} else { // GNU's two forms of index become the standard ones, in as many bytes
		abbrev = bytes.ReplaceAll(abbrev, []byte{0x81, 0x3e}, []byte{0x9b, 0})
		abbrev = bytes.ReplaceAll(abbrev, []byte{0x82, 0x3e}, []byte{0x9a, 0})
	}
	addrBase, _ := either(skeleton, dwarf.AttrAddrBase, gnuAddrBase).(int64)
	rangesBase, _ := skeleton.Val(gnuRangesBase).(int64)
	data, err := dwarf.New(abbrev, nil, nil, sections["info"], nil, nil, from(s.ranges, rangesBase), sections["str"])
	if err != nil {
		return nil
	}
	// Only a section of types can fail.
	_ = data.AddSection(".debug_addr", from(s.addr, addrBase))
	_ = data.AddSection(".debug_str_offsets", offsets)
	_ = data.AddSection(".debug_rnglists", from(sections["rnglists"], listsHeader))
	for entries := data.Reader(); ; entries.SkipChildren() {
		entry, _ := entries.Next()
		if entry == nil {
			return nil
		}
		if entry.Tag == dwarf.TagCompileUnit && unitID(entry, sections["info"]) == id {
			return &tree{data: data, root: entry.Offset, base: skeleton.AttrField(dwarf.AttrLowpc)}
		}
	}
}

// dwarfPackage is a .dwp file. A nil one has no units.
type dwarfPackage struct {
	sections map[string][]byte
	index    []byte
}

func readPackage(paths []string) *dwarfPackage {
	isPackage := func(_ string, file *elf.File) bool { return file.Section(".debug_cu_index") != nil }
	file, _ := firstELF(paths, isPackage)
	if file == nil {
		return nil
	}
	defer file.Close()
	return &dwarfPackage{splitSections(file), elfimage.SectionData(file, ".debug_cu_index")}
}

// unit gives a unit's part of each section, by the index of DWARF 5, section 7.3.5.3.
func (p *dwarfPackage) unit(id uint64) map[string][]byte {
	const headerWords = 4
	if p == nil || len(p.index) < 4*headerWords {
		return nil
	}
	word := func(at uint64) uint64 { return uint64(binary.LittleEndian.Uint32(p.index[4*at:])) }
	columns, units, slots := word(1), word(2), word(3)
	kinds := headerWords + 3*slots
	if columns > 16 || kinds+columns*(1+2*units) > uint64(len(p.index)/4) {
		return nil
	}
	names := map[uint64]string{1: "info", 3: "abbrev", 6: "str_offsets", 8: "rnglists"}
	for slot := range slots {
		row := word(headerWords + 2*slots + slot)
		if word(headerWords+2*slot)|word(headerWords+2*slot+1)<<32 != id || row == 0 || row > units {
			continue
		}
		parts := map[string][]byte{"str": p.sections["str"]}
		for column := range columns {
			name, cell := names[word(kinds+column)], kinds+row*columns+column
			part := from(p.sections[name], int64(word(cell)))
			parts[name] = part[:min(word(cell+units*columns), uint64(len(part)))]
		}
		return parts
	}
	return nil
}
