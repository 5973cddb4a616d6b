package unwind

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/testenv"
)

// cLibrary gives it with the entries that delve finds in it.
func cLibrary(t testing.TB) (*elf.File, func() frame.FrameDescriptionEntries) {
	path, _ := exec.Command(testenv.Program(t, "gcc"), "-print-file-name=libc.so.6").Output()
	file, err := elf.Open(strings.TrimSpace(string(path)))
	if err != nil {
		testenv.Skip(t, "needs the GNU C library: %v", err)
	}
	t.Cleanup(func() { file.Close() })
	return file, func() frame.FrameDescriptionEntries {
		data := elfimage.SectionData(file, ".eh_frame")
		entries, err := frame.Parse(data, binary.LittleEndian, 0, 8, file.Section(".eh_frame").Addr)
		testenv.Must(t, err)
		return entries
	}
}

func BenchmarkLoad(b *testing.B) {
	file, byDelve := cLibrary(b)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			_, _ = Load(file)
		}
	})
	b.Run("delve", func(b *testing.B) {
		for b.Loop() {
			slices.SortFunc(byDelve(), func(a, b *frame.FrameDescriptionEntry) int { return cmp.Compare(a.Begin(), b.Begin()) })
		}
	})
}

func TestRowsAgreeWithDelveThroughoutTheCLibrary(t *testing.T) {
	file, byDelve := cLibrary(t)
	table, err := Load(file)
	testenv.Must(t, err)
	compared := 0
	for _, entry := range byDelve() {
		for address := entry.Begin(); address < entry.End(); address += 37 {
			found, _ := table.sections[0].entryFor(address)
			if found.begin != entry.Begin() || found.begin+found.size != entry.End() {
				t.Fatalf("%#x is in %+v, and for delve from %#x to %#x", address, found, entry.Begin(), entry.End())
			}
			theirs, err := entry.EstablishFrame(address)
			if err != nil || theirs.CFA.Rule != frame.RuleCFA {
				continue
			}
			ok := table.program.runTo(found, address)
			ours := table.siteOfRow().recipe
			if compared++; !ok || ours.cfa.register != int(theirs.CFA.Reg) || ours.cfa.offset != theirs.CFA.Offset {
				t.Fatalf("at %#x the CFA is %+v, and delve's %+v", address, ours.cfa, theirs.CFA)
			}
			for register := range registerCount {
				got := ours.ruleOf(register)
				want := theirs.Regs[uint64(register)]
				if saved := want.Rule == frame.RuleOffset; saved != (got.how == atOffset) || saved && got.offset != want.Offset {
					t.Fatalf("at %#x register %d is %+v, and delve's %+v", address, register, got, want)
				}
			}
		}
	}
	if compared < 10000 {
		t.Errorf("only %d rows were compared", compared)
	}
}

// Addresses in the made-up programs. The function at start is the outermost.
const code, start, stackAt = 0x1000, 0x2000, 0x7000

// madeUp has one amd64 function with the given instructions.
func madeUp(instructions []byte) *Table {
	var section []byte
	entry := func(parts ...[]byte) {
		body := bytes.Join(parts, nil)
		section = append(binary.LittleEndian.AppendUint32(section, uint32(len(body))), body...)
	}
	entry([]byte{0xff, 0xff, 0xff, 0xff, 3, 0, 1, 0x78, 16, frame.DW_CFA_def_cfa, 7, 8, frame.DW_CFA_offset | 16, 1})
	entry(make([]byte, 4), stackOf(code, 0x100), instructions)
	entry(make([]byte, 4), stackOf(start, 0x100), []byte{frame.DW_CFA_undefined, 16})
	table := &Table{
		segments: []*elf.Prog{{ProgHeader: elf.ProgHeader{Filesz: 0x4000}}},
		sites:    map[uint64]*site{}, alike: map[string]*site{},
	}
	_ = table.add("made up", section, 0)
	return table
}

func stackOf(words ...uint64) []byte {
	stack, _ := binary.Append(nil, binary.LittleEndian, words)
	return stack
}

func walk(table *Table, pc, fp uint64, stack []byte, chain ...uint64) ([]uint64, bool) {
	const bpSPAndIP = 0b111 << 6
	arch := ArchOf("x86_64")
	snapshot := Snapshot{Registers: arch.Registers(bpSPAndIP, []uint64{fp, stackAt, pc}), Stack: stack, Chain: chain}
	return arch.Walk(&snapshot, func(address uint64) (*Table, uint64, bool) { return table, address, address-code < 0x3000 }, nil)
}

func TestWalksEndCompleteOrBroken(t *testing.T) {
	// What linkers write for a PLT: 8 bytes more once an entry has pushed its number.
	plt := []byte{frame.DW_CFA_def_cfa_expression, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22}
	pushes := []byte{frame.DW_CFA_advance_loc | 4, frame.DW_CFA_def_cfa_offset, 16}
	const caller, bare = start + 5, 0x3000
	for _, c := range []struct {
		name               string
		instructions       []byte
		pc, fp             uint64
		stack, chain, want []uint64
		complete           bool
	}{
		{"before a push", pushes, code + 3, 0, []uint64{caller, 0}, nil, []uint64{code + 3, caller}, true},
		{"after it", pushes, code + 4, 0, []uint64{0, caller}, nil, []uint64{code + 4, caller}, true},
		{"a precise sample with a later stack", pushes, code + 3, 0, []uint64{0, caller}, []uint64{code + 4}, []uint64{code + 4, caller}, true},
		{"a PLT entry", plt, code + 0x10, 0, []uint64{caller, 0}, nil, []uint64{code + 0x10, caller}, true},
		{"late in one", plt, code + 0x1b, 0, []uint64{0, caller}, nil, []uint64{code + 0x1b, caller}, true},
		{"the copy ends", pushes, code + 4, 0, []uint64{0}, nil, []uint64{code + 4}, false},
		{"a return to no code", nil, code, 0, []uint64{0xbad0000}, nil, []uint64{code}, false},
		{"no table, but a frame pointer", nil, bare, stackAt + 8, []uint64{0, 0, caller}, nil, []uint64{bare, caller}, true},
		{"no table, and rbp happens to be 0", nil, bare, 0, []uint64{caller}, nil, []uint64{bare}, false},
		{"the kernel's chain beyond the copy", nil, bare, 0x9000, nil, []uint64{bare, bare + 9, caller}, []uint64{bare, bare + 9, caller}, true},
		{"but not through code without frame pointers", nil, bare, 0x9000, nil, []uint64{bare, code + 9, caller}, []uint64{bare, code + 9}, false},
	} {
		got, complete := walk(madeUp(c.instructions), c.pc, c.fp, stackOf(c.stack...), c.chain...)
		if !slices.Equal(got, c.want) || complete != c.complete {
			t.Errorf("%s: got %x, %v", c.name, got, complete)
		}
	}
}

func checkAnyWalk(t rapid.TB, instructions, stack []byte) {
	table := madeUp(instructions)
	_ = table.add("damaged", instructions, code)
	table.golang = &goTable{text: 0x3000, count: uint64(len(stack) / 8), quantum: 1, functions: stack, values: instructions}
	for _, pc := range []uint64{code + 8, 0x3008} {
		if frames, _ := walk(table, pc, stackAt, stack); len(frames) == 0 || frames[0] != pc || len(frames) > maxDepth {
			t.Fatalf("got %x", frames)
		}
	}
}

func TestAnyTableAndStackGiveABoundedWalk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkAnyWalk(t, rapid.SliceOf(rapid.Byte()).Draw(t, "instructions"), stackOf(rapid.SliceOf(rapid.Uint64Range(code, stackAt+64)).Draw(t, "stack")...))
	})
}

func FuzzWalk(f *testing.F) {
	f.Add([]byte{frame.DW_CFA_remember_state, frame.DW_CFA_expression, 16, 2, 0x77, 0, frame.DW_CFA_restore_state}, stackOf(code+9, start+1))
	f.Fuzz(func(t *testing.T, instructions, stack []byte) { checkAnyWalk(t, instructions, stack) })
}
