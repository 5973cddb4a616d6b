package symbols

import (
	"cmp"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/unwind"
)

// maxCode is the size of the largest function whose code is read.
const maxCode = 1 << 20

// image is an ELF file that is known to be a module. Its large parts are read when first needed.
type image struct {
	file            *elf.File
	debug           *elf.File // a separate debug file, or nil
	path, debugPath string
	modified        time.Time
	// anchor is set where file is only a debug file. It is a function whose offset in the binary is known.
	anchor  *Function
	hasMini bool // MiniDebugInfo gave names

	dwarf       func() *debugInfo
	golang      func() *goTable
	unwindTable func() *unwind.Table
}

func (r *Resolver) newImage(file *elf.File, path string, modified time.Time) *image {
	im := &image{file: file, path: path, modified: modified}
	im.dwarf = sync.OnceValue(func() *debugInfo { return r.readDWARF(im) })
	im.golang = sync.OnceValue(func() *goTable { return loadGoTable(file) })
	im.unwindTable = sync.OnceValue(func() *unwind.Table {
		table, _ := unwind.Load(file) // what it lacks shows as broken stacks
		return table
	})
	return im
}

func (im *image) close() {
	im.file.Close()
	if im.debug != nil {
		im.debug.Close()
	}
}

// with gives the debug file if it has that section, and else the mapped file.
func (im *image) with(section string) *elf.File {
	if im.debug != nil && im.debug.Section(section) != nil {
		return im.debug
	}
	return im.file
}

func (im *image) has(section string) bool { return im.with(section).Section(section) != nil }

func (r *Resolver) readDWARF(im *image) *debugInfo {
	file, path := im.with(".debug_info"), im.path
	if file == im.debug {
		path = im.debugPath
	}
	packages := append([]string{im.path + ".dwp", path + ".dwp"}, r.files...)
	for _, folder := range r.folders {
		packages = append(packages, filepath.Join(folder, filepath.Base(im.path)+".dwp"))
	}
	split := &splitFiles{
		folders: append([]string{filepath.Dir(im.path), filepath.Dir(path)}, r.folders...),
		packed:  sync.OnceValue(func() *dwarfPackage { return readPackage(packages) }),
	}
	shared := r.findSharedFile(file, path)
	if shared != nil {
		defer shared.Close()
	}
	return loadDebugInfo(file, shared, split)
}

func (im *image) hasCode() bool { return im.anchor == nil }

func (im *image) hasNames() bool { return im.has(".symtab") || im.hasMini || im.golang() != nil }

func (im *image) arch() string {
	return map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_386: "386", elf.EM_AARCH64: "arm64"}[im.file.Machine]
}

// segmentAt gives the loaded segment that holds an offset of the file, or nil.
func (im *image) segmentAt(offset uint64) *elf.Prog {
	for _, segment := range im.file.Progs {
		if segment.Type == elf.PT_LOAD && offset-segment.Off < segment.Filesz && im.hasCode() {
			return segment
		}
	}
	return nil
}

func (im *image) read(offset, size uint64) []byte {
	segment := im.segmentAt(offset)
	if segment == nil || size > maxCode {
		return nil
	}
	code := make([]byte, size)
	if n, _ := segment.ReadAt(code, int64(offset-segment.Off)); n < len(code) {
		return nil
	}
	return code
}

func (im *image) inlined(address uint64) (names []string) {
	info := im.dwarf()
	for call := info.callAt(address); call != nil; call = call.parent {
		if name := info.nameOf(call.origin); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// lines gives a line for each name of inlined, and then that of the function that holds them.
func (im *image) lines(address uint64) []Line {
	info := im.dwarf()
	lines := []Line{info.lineAt(address)}
	for call := info.callAt(address); call != nil; call = call.parent {
		if info.nameOf(call.origin) == "" { // it gets no frame, so its code counts for the line of its call
			lines = lines[:len(lines)-1]
		}
		lines = append(lines, call.from)
	}
	if lines[0].Number == 0 {
		lines[0] = im.golang().lineAt(address)
	}
	return lines
}

// functions lists the code by its offset in the mapped file, whose layout a debug file does not keep.
func (im *image) functions() []*Function {
	owner := im.with(".symtab")
	symbols, _ := owner.Symbols()
	if len(symbols) == 0 {
		owner = im.file
		symbols, _ = owner.DynamicSymbols()
	}
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return !isCode(owner, s) })
	if owner.Section(".symtab") == nil {
		symbols = append(symbols, im.golang().symbols()...)
		symbols = append(symbols, im.miniSymbols()...)
	}
	symbols = append(symbols, stubs(im.file)...)
	if owner.Machine == elf.EM_ARM {
		for i := range symbols {
			symbols[i].Value &^= 1 // the mark of Thumb code
		}
	}
	slices.SortFunc(symbols, func(a, b elf.Symbol) int {
		if a.Value != b.Value {
			return cmp.Compare(a.Value, b.Value)
		}
		return preferred(a, b)
	})
	symbols = slices.CompactFunc(symbols, func(a, b elf.Symbol) bool { return a.Value == b.Value })

	var functions []*Function
	var end uint64 // of the last function
	for i, s := range symbols {
		size := s.Size
		if size == 0 { // assembly often has none
			if s.Value < end || int(s.Section) >= len(owner.Sections) {
				continue
			}
			section := owner.Sections[s.Section]
			size = max(section.Addr+section.Size, s.Value) - s.Value
			if i+1 < len(symbols) {
				size = min(size, symbols[i+1].Value-s.Value)
			}
		}
		if offset, mapped := im.offsetOf(s.Value); mapped && size > 0 {
			name, _, _ := strings.Cut(s.Name, "@@")
			functions = append(functions, &Function{Name: name, Offset: offset, Address: s.Value, Size: size})
			end = s.Value + size
		}
	}
	sortByOffset(functions)
	return functions
}

// miniSymbols leaves out those without a size, whose sections are numbered as in the inner file.
func (im *image) miniSymbols() []elf.Symbol {
	inner := elfimage.MiniDebugInfo(im.file)
	if inner == nil {
		return nil
	}
	symbols, _ := inner.Symbols()
	im.hasMini = len(symbols) > 0
	return slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return s.Size == 0 || !isCode(inner, s) })
}

func (im *image) offsetOf(address uint64) (uint64, bool) {
	for _, segment := range im.file.Progs {
		if segment.Type != elf.PT_LOAD {
			continue
		}
		if at := im.anchor; at != nil && max(address-segment.Vaddr, at.Address-segment.Vaddr) < segment.Memsz {
			return address - at.Address + at.Offset, true
		}
		if im.hasCode() && address-segment.Vaddr < segment.Filesz {
			return address - segment.Vaddr + segment.Off, true
		}
	}
	return 0, false
}

// isCode leaves out Arm's marks of code and data, which start with $.
func isCode(file *elf.File, s elf.Symbol) bool {
	kind := elf.ST_TYPE(s.Info)
	mayBeCode := kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC || kind == elf.STT_NOTYPE
	return mayBeCode && s.Name != "" && s.Name[0] != '$' &&
		int(s.Section) < len(file.Sections) && file.Sections[s.Section].Flags&elf.SHF_EXECINSTR != 0
}

// preferred orders the aliases of one function: the public name before the inner ones.
func preferred(a, b elf.Symbol) int {
	rank := func(s elf.Symbol) []int {
		local := 0
		if elf.ST_BIND(s.Info) == elf.STB_LOCAL {
			local = 1
		}
		return []int{-int(min(s.Size, 1)), local, len(s.Name) - len(strings.TrimLeft(s.Name, "_")), len(s.Name)}
	}
	return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
}
