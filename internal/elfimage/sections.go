package elfimage

import "debug/elf"

// SectionData is nil for a section that is missing or unreadable.
func SectionData(file *elf.File, name string) []byte {
	section := file.Section(name)
	if section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	data, err := section.Data()
	if err != nil {
		return nil
	}
	return data
}

// GoTable returns Go's own table of functions, which stripping leaves in, and
// the address at which Go's code starts. The table is nil for any other program.
func GoTable(file *elf.File) (table []byte, start uint64) {
	table, code := SectionData(file, ".gopclntab"), file.Section(".text")
	if table == nil {
		table = SectionData(file, ".data.rel.ro.gopclntab")
	}
	if table == nil || code == nil {
		return nil, 0
	}
	// With cgo, C code comes first in .text. The table's header tells where Go's
	// starts, and from Go 1.26 on only runtime.moduledata does.
	for _, field := range []struct {
		data []byte
		at   int
	}{{table, 3 * 8}, {SectionData(file, ".go.module"), 22 * 8}} {
		if len(field.data) >= field.at+8 && file.ByteOrder.Uint64(field.data[field.at:])-code.Addr < code.Size {
			return table, file.ByteOrder.Uint64(field.data[field.at:])
		}
	}
	return table, code.Addr
}
