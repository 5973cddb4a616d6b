package branches

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/symbols"
)

// class is a set of traits of an instruction. One may have several, such as load and store.
type class uint16

const (
	loads class = 1 << iota
	stores
	branching
	calling
	onStack
	onGlobal
	scalarFloat
	vector128
	vector256
	vector512
	dividing
	atomic
	padding
	undecoded
)

var classNames = []string{
	"load", "store", "branch", "call", "stack access", "global access", "scalar float",
	"vector 128", "vector 256", "vector 512", "divide or root", "atomic", "nop", "not decoded",
}

type instruction struct {
	symbols.Instruction
	kind  kind
	class class
}

// listings holds the functions that have been disassembled.
type listings map[*symbols.Function][]instruction

// from gives the instructions from a site to the end of its function, or nil.
func (l listings) from(s *site) []instruction {
	if s.function == nil {
		return nil
	}
	all, known := l[s.function]
	if !known {
		for _, i := range s.function.Instructions() {
			k, c := classOf(s.function.Arch(), i.Text)
			all = append(all, instruction{i, k, c})
		}
		l[s.function] = all
	}
	at, found := slices.BinarySearchFunc(all, s.offset, func(i instruction, offset uint64) int {
		return cmp.Compare(i.Offset, offset)
	})
	if !found {
		return nil
	}
	return all[at:]
}

func (l listings) kindAt(s *site) kind {
	if rest := l.from(s); rest != nil {
		return rest[0].kind
	}
	return unknown
}

// between gives the instructions from start to end, both included, or nil.
func (l listings) between(start, end *site) []instruction {
	first, last := l.from(start), l.from(end)
	if start.function != end.function || last == nil || len(first) < len(last) {
		return nil
	}
	return first[:len(first)-len(last)+1]
}

// straight is between for code that can have run without a taken branch.
func (l listings) straight(start, end *site) []instruction {
	code := l.between(start, end)
	alwaysBranches := func(i instruction) bool { return i.kind != unknown && i.kind != conditional }
	if code == nil || slices.ContainsFunc(code[:len(code)-1], alwaysBranches) {
		return nil
	}
	return code
}

// classOf reads an instruction in GNU syntax.
func classOf(arch, text string) (kind, class) {
	text, _, _ = strings.Cut(text, " <") // the name of a callee
	read := classOfX86
	if arch == "arm64" {
		read = classOfARM64
	}
	if strings.HasPrefix(text, ".") {
		return unknown, undecoded
	}
	k, c := read(text)
	if k != unknown {
		c |= branching
	}
	if k.isCall() {
		c |= calling
	}
	return k, c
}

func startsWith(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func holds(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func when(condition bool, c class) class {
	if condition {
		return c
	}
	return 0
}

var x86Prefixes = []string{
	"lock", "rep", "repz", "repe", "repn", "repnz", "repne", "bnd", "notrack",
	"data16", "data32", "addr32", "cs", "ds", "xacquire", "xrelease",
}

func classOfX86(text string) (kind, class) {
	op, operands, _ := strings.Cut(text, " ")
	c := when(op == "lock", atomic)
	for slices.Contains(x86Prefixes, op) || strings.HasPrefix(op, "rex") {
		op, operands, _ = strings.Cut(operands, " ")
	}
	inMemory := holds(operands, "(", "%fs:", "%gs:") && !startsWith(operands, "%st")
	indirect := strings.HasPrefix(operands, "*")
	switch {
	case startsWith(op, "nop", "endbr"):
		return unknown, padding
	case startsWith(op, "ret"):
		return ret, 0
	case startsWith(op, "call") && indirect:
		return indirectCall, when(inMemory, loads)
	case startsWith(op, "call"):
		return call, 0
	case startsWith(op, "jmp") && indirect:
		return indirectJump, when(inMemory, loads)
	case startsWith(op, "jmp"):
		return jump, 0
	case startsWith(op, "j", "loop"):
		return conditional, 0
	case startsWith(op, "push"):
		return unknown, stores | onStack | when(inMemory, loads)
	case startsWith(op, "pop", "leave") && !startsWith(op, "popcnt"):
		return unknown, loads | onStack | when(inMemory, stores)
	case inMemory && !startsWith(op, "lea"):
		c |= x86Access(op, operands) | when(holds(operands, "(%rsp", "(%esp"), onStack)
		c |= when(holds(operands, "(%rip"), onGlobal)
	}
	return unknown, c | x86Width(op, operands) | when(holds(op, "div", "sqrt"), dividing)
}

// x86Access relies on the destination coming last.
func x86Access(op, operands string) class {
	operands, _, _ = strings.Cut(operands, "{") // a mask
	last := operands[strings.LastIndex(operands, ",")+1:]
	plain := strings.TrimPrefix(op, "v")
	switch {
	case startsWith(op, "xchg"):
		return loads | stores | atomic
	case startsWith(op, "cmpxchg", "xadd"), startsWith(op, "movs") && holds(operands, "%es:"):
		return loads | stores
	case !holds(last, ")", ":"),
		startsWith(op, "cmp", "test", "mul", "imul", "div", "idiv", "prefetch", "scas"),
		slices.Contains([]string{"bt", "btw", "btl", "btq"}, op),
		startsWith(op, "f") && !holds(op, "st"):
		return loads
	case startsWith(plain, "mov", "set", "stos", "extract", "pextr", "pmov", "maskmov", "pmaskmov", "f"),
		holds(op, "scatter", "compress"):
		return stores
	}
	return loads | stores
}

func x86Width(op, operands string) class {
	packed := startsWith(strings.TrimPrefix(op, "v"), "p", "broadcast")
	switch {
	case holds(operands, "%zmm"):
		return vector512
	case holds(operands, "%ymm"):
		return vector256
	case !holds(operands, "%xmm"):
		return when(startsWith(op, "f"), scalarFloat)
	case !packed && (strings.HasSuffix(op, "ss") || strings.HasSuffix(op, "sd") ||
		holds(op, "ss2", "sd2", "2ss", "2sd")):
		return scalarFloat
	}
	return vector128
}

func classOfARM64(text string) (kind, class) {
	op, operands, _ := strings.Cut(text, " ")
	switch {
	case op == "nop":
		return unknown, padding
	case startsWith(op, "ret"):
		return ret, 0
	case op == "bl":
		return call, 0
	case startsWith(op, "blr"):
		return indirectCall, 0
	case op == "br":
		return indirectJump, 0
	case op == "b":
		return jump, 0
	case startsWith(op, "b.", "cbz", "cbnz", "tbz", "tbnz"):
		return conditional, 0
	}
	c := when(startsWith(op, "ld"), loads) | when(startsWith(op, "st"), stores)
	c |= when(holds(operands, "[sp", "[x29"), onStack)
	c |= when(startsWith(op, "ldx", "ldax", "stx", "stlx"), atomic) | when(holds(op, "div", "sqrt"), dividing)
	if startsWith(operands, "v", "{v", "q") {
		return unknown, c | vector128
	}
	return unknown, c | when(startsWith(op, "f"), scalarFloat)
}
