package unwind

// The DWARF operations (DWARF 5, 7.7.1) that compilers and C libraries use in
// frame rules: for PLT entries, realigned stacks and signal frames.
const (
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDrop       = 0x13
	opAnd        = 0x1a
	opMinus      = 0x1c
	opMul        = 0x1e
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opGe         = 0x2a
	opLit0       = 0x30
	opLit31      = 0x4f
	opBreg0      = 0x70
	opBreg31     = 0x8f
)

// evaluate runs an expression on a stack that starts with the given values.
func (w *walker) evaluate(expression []byte, stack ...uint64) (uint64, bool) {
	c := &cursor{data: expression}
	pop := func() (top uint64) {
		if len(stack) == 0 {
			c.failed = true
			return 0
		}
		top, stack = stack[len(stack)-1], stack[:len(stack)-1]
		return top
	}
	for c.more() {
		var value uint64
		known := true
		switch op := c.fixed(1); {
		case op >= opLit0 && op <= opLit31:
			value = op - opLit0
		case op >= opBreg0 && op <= opBreg31:
			value, known = w.registers.get(int(op - opBreg0))
			value += uint64(c.signed())
		case op >= opConst1u && op <= opConst8s:
			size := uint64(1) << ((op - opConst1u) / 2)
			if value = c.fixed(size); op%2 == 1 { // the signed ones
				value = uint64(int64(value) << (64 - 8*size) >> (64 - 8*size))
			}
		case op == opConstu:
			value = c.unsigned()
		case op == opConsts:
			value = uint64(c.signed())
		case op == opDeref:
			value, known = w.load(pop())
		case op == opPlusUconst:
			value = pop() + c.unsigned()
		case op == opDrop:
			pop()
			continue
		default:
			right := pop()
			value, known = combine(op, pop(), right)
		}
		if !known {
			return 0, false
		}
		stack = append(stack, value)
	}
	result := pop()
	return result, !c.failed
}

func combine(op, left, right uint64) (uint64, bool) {
	switch op {
	case opAnd:
		return left & right, true
	case opOr:
		return left | right, true
	case opPlus:
		return left + right, true
	case opMinus:
		return left - right, true
	case opMul:
		return left * right, true
	case opShl:
		return left << right, true
	case opShr:
		return left >> right, true
	case opGe:
		if int64(left) >= int64(right) {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}
