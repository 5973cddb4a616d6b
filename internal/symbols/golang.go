package symbols

import (
	"debug/elf"
	"debug/gosym"

	"github.com/perfrig/perfrig/internal/elfimage"
)

// goTable is Go's own table of functions and lines, which stripping leaves in.
// A nil one knows nothing.
type goTable gosym.Table

func loadGoTable(file *elf.File) *goTable {
	data, start := elfimage.GoTable(file)
	if data == nil {
		return nil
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
