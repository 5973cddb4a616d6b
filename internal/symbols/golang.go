package symbols

import (
	"debug/elf"
	"debug/gosym"
)

// goTable is Go's own table of functions and lines, which stripping leaves in.
// A nil one knows nothing.
type goTable gosym.Table

func loadGoTable(file *elf.File) *goTable {
	data, code := sectionData(file, ".gopclntab"), file.Section(".text")
	if data == nil {
		data = sectionData(file, ".data.rel.ro.gopclntab")
	}
	if data == nil || code == nil {
		return nil
	}
	// With cgo, C code comes first in .text. The table's header tells where Go's
	// starts, and from Go 1.26 on runtime.moduledata does.
	start := code.Addr
	for _, field := range []struct {
		data []byte
		at   int
	}{{sectionData(file, ".go.module"), 22 * 8}, {data, 3 * 8}} {
		if len(field.data) >= field.at+8 && file.ByteOrder.Uint64(field.data[field.at:])-code.Addr < code.Size {
			start = file.ByteOrder.Uint64(field.data[field.at:])
		}
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, start))
	if err != nil {
		return nil
	}
	return (*goTable)(table)
}

func (t *goTable) symbols() []elf.Symbol {
	if t == nil {
		return nil
	}
	symbols := make([]elf.Symbol, len(t.Funcs))
	for i, f := range t.Funcs {
		symbols[i] = elf.Symbol{Name: f.Name, Value: f.Entry, Size: f.End - f.Entry}
	}
	return symbols
}

func (t *goTable) lineAt(address uint64) Line {
	if t == nil {
		return Line{}
	}
	if file, number, _ := (*gosym.Table)(t).PCToLine(address); number > 0 {
		return Line{file, number}
	}
	return Line{}
}
