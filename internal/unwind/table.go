package unwind

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/internal/elfimage"
)

// Table is what one ELF file says about its frames. It remembers the addresses
// asked for, so it is for one goroutine at a time.
type Table struct {
	machine  elf.Machine
	segments []*elf.Prog
	entry    uint64
	python   bool // it holds CPython
	stubs    []elf.SectionHeader
	golang   *goTable
	sections []*section // .eh_frame before .debug_frame
	sites    map[uint64]*site
	jumps    map[uint64]bool // see jumpsOut
	// alike has one site for all addresses with the same rules. A large program has only some thousands,
	// so they stay in the CPU's cache.
	alike   map[string]*site
	program program
	key     []byte
}

// site is what is known of the frame at one address. With no recipe, the frame
// pointer is all there is.
type site struct {
	recipe    *recipe
	golang    *goFrame
	stub      bool // a PLT entry, which has no frame
	outermost bool
}

func (s *site) injected() bool { return s.golang != nil && s.golang.injected }

// frameless reports whether a Go function has taken no stack. One that calls is so only when it asks for more stack.
func (s *site) frameless() bool { return s.golang != nil && s.golang.size == 0 }

// Load reads a file's tables. Beside an error it returns what could be read.
// Keep the file open while walking: on arm64 some instructions are read too.
func Load(file *elf.File) (*Table, error) {
	t := &Table{
		machine: file.Machine, entry: file.Entry, python: isPython(file),
		sites: map[uint64]*site{}, jumps: map[uint64]bool{}, alike: map[string]*site{},
	}
	if file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
		return t, errors.New("only 64-bit little-endian code can be unwound")
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 {
			t.segments = append(t.segments, segment)
		}
	}
	for _, section := range file.Sections {
		if slices.Contains([]string{".plt", ".plt.sec", ".plt.got", ".iplt"}, section.Name) {
			t.stubs = append(t.stubs, section.SectionHeader)
		}
	}
	var failures error
	if section := file.Section(".eh_frame"); section != nil {
		failures = t.add(".eh_frame", elfimage.SectionData(file, ".eh_frame"), section.Addr)
	}
	// Go's .debug_frame only repeats .gopclntab, and is slow to unpack.
	if t.golang = loadGoTable(file); t.golang == nil {
		failures = errors.Join(failures, t.add(".debug_frame", elfimage.SectionData(file, ".debug_frame"), 0))
	}
	return t, failures
}

// add takes .eh_frame with its address, or .debug_frame with 0.
func (t *Table) add(name string, data []byte, address uint64) error {
	read, err := readSection(data, address)
	if len(read.index) > 0 {
		t.sections = append(t.sections, read)
	}
	if err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	return nil
}

// FunctionAt gives the bounds of the code that the tables describe together with an
// address, as objdump numbers it. That is a function, or the cold part of one.
func (t *Table) FunctionAt(address uint64) (start, size uint64, found bool) {
	for _, s := range t.sections {
		if e, found := s.entryFor(address); found {
			return e.begin, e.size, true
		}
	}
	return 0, 0, false
}

// siteAt takes an offset in the file. A nil table knows nothing.
func (t *Table) siteAt(offset uint64) *site {
	if t == nil {
		return &site{}
	}
	found, known := t.sites[offset]
	if !known {
		found = t.describe(offset)
		t.sites[offset] = found
	}
	return found
}

// entryLength is as much code as follows the entry point before it calls or jumps away.
const entryLength = 64

func (t *Table) describe(offset uint64) *site {
	at := slices.IndexFunc(t.segments, func(s *elf.Prog) bool { return offset-s.Off < s.Filesz })
	if at < 0 {
		return &site{}
	}
	segment := t.segments[at]
	address := offset - segment.Off + segment.Vaddr
	if t.golang != nil {
		if found, ok := t.golang.frameAt(address); ok {
			return &site{golang: &found, outermost: found.outermost}
		}
	}
	for _, s := range t.sections {
		e, found := s.entryFor(address)
		if !found || !t.program.runTo(e, address) {
			continue
		}
		here := t.siteOfRow()
		// Only an interrupted frame is at an aligned address: a call is looked up one byte back.
		if t.machine == elf.EM_AARCH64 && address%4 == 0 && !e.signal {
			atEdge := edgeRecipe(here.recipe, segment, int64(address-segment.Vaddr), int64(address-e.begin))
			return &site{recipe: atEdge, outermost: here.outermost}
		}
		return here
	}
	return &site{
		outermost: t.entry != 0 && address-t.entry < entryLength, // the dynamic loader's has no rule
		stub:      t.isStub(address),
	}
}

// siteOfRow gives the site for the row that the program has reached.
func (t *Table) siteOfRow() *site {
	t.key = t.program.appendKey(t.key[:0])
	found := t.alike[string(t.key)]
	if found == nil {
		r := t.program.recipe()
		found = &site{recipe: r, outermost: r.ruleOf(r.link).how == undefined}
		t.alike[string(t.key)] = found
	}
	return found
}

func (t *Table) isStub(address uint64) bool {
	return slices.ContainsFunc(t.stubs, func(s elf.SectionHeader) bool { return address-s.Addr < s.Size })
}
