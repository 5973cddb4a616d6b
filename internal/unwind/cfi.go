package unwind

import (
	"encoding/binary"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// how says where the caller's value of a register is (DWARF 5, 6.4.1).
type how uint8

const (
	unchanged    how = iota
	undefined        // of the return address: there is no caller
	atOffset         // saved at the CFA plus offset
	isOffset         // it is the CFA plus offset
	inRegister       // it is register plus offset
	atExpression     // saved where the expression says
	isExpression
)

type rule struct {
	how        how
	register   int
	offset     int64
	expression []byte
}

// row is how to undo a frame at one address. The CFA is the caller's stack pointer.
type row struct {
	cfa       rule
	registers [registerCount]rule
}

// program runs call frame instructions. delve's interpreter cannot serve on arm64: it stops
// at the opcode of pointer authentication, and gives a restored link register as
// undefined, which would end the stack in every epilogue.
type program struct {
	cie          *common
	location     uint64
	row, initial row
	remembered   []row
}

// maxRemembered bounds the memory that a damaged entry can take.
const maxRemembered = 64

// runTo reports whether an entry has a usable row for an address. That is then the program's.
func (p *program) runTo(e entry, address uint64) bool {
	*p = program{cie: e.common, location: e.begin, remembered: p.remembered[:0]}
	if !p.run(e.common.instructions, address) {
		return false
	}
	p.initial = p.row
	return p.run(e.instructions, address) && p.row.cfa.how != unchanged && e.link < registerCount
}

func (p *program) run(instructions []byte, until uint64) bool {
	c := &cursor{data: instructions}
	for c.more() && p.location <= until {
		switch opcode := c.fixed(1); opcode & 0xc0 {
		case frame.DW_CFA_advance_loc:
			p.advance(opcode & 0x3f)
		case frame.DW_CFA_offset:
			p.set(opcode&0x3f, rule{how: atOffset, offset: p.scaled(int64(c.unsigned()))})
		case frame.DW_CFA_restore:
			p.restore(opcode & 0x3f)
		default:
			if !p.control(opcode, c) && !p.defineCFA(opcode, c) && !p.defineRegister(opcode, c) {
				return false
			}
		}
	}
	return !c.failed
}

func (p *program) advance(delta uint64)     { p.location += delta * p.cie.codeFactor }
func (p *program) scaled(value int64) int64 { return value * p.cie.dataFactor }

// set drops the rules of vector registers, which no walk needs.
func (p *program) set(register uint64, r rule) {
	if register < registerCount {
		p.row.registers[register] = r
	}
}

func (p *program) restore(register uint64) {
	if register < registerCount {
		p.row.registers[register] = p.initial.registers[register]
	}
}

// These say that the return address is signed. A walk strips it in any case.
const (
	negateRAStateWithPC = 0x2c
	negateRAState       = 0x2d
)

func (p *program) control(opcode uint64, c *cursor) bool {
	switch opcode {
	case frame.DW_CFA_nop, negateRAState, negateRAStateWithPC:
	case frame.DW_CFA_GNU_args_size:
		c.unsigned()
	case frame.DW_CFA_advance_loc1:
		p.advance(c.fixed(1))
	case frame.DW_CFA_advance_loc2:
		p.advance(c.fixed(2))
	case frame.DW_CFA_advance_loc4:
		p.advance(c.fixed(4))
	case frame.DW_CFA_remember_state:
		p.remembered = append(p.remembered, p.row)
		return len(p.remembered) <= maxRemembered
	case frame.DW_CFA_restore_state:
		last := len(p.remembered) - 1
		if last < 0 {
			return false
		}
		p.row, p.remembered = p.remembered[last], p.remembered[:last]
	default:
		return false
	}
	return true
}

func (p *program) defineCFA(opcode uint64, c *cursor) bool {
	switch cfa := &p.row.cfa; opcode {
	case frame.DW_CFA_def_cfa:
		*cfa = rule{how: inRegister, register: int(c.unsigned()), offset: int64(c.unsigned())}
	case frame.DW_CFA_def_cfa_sf:
		*cfa = rule{how: inRegister, register: int(c.unsigned()), offset: p.scaled(c.signed())}
	case frame.DW_CFA_def_cfa_register:
		cfa.how, cfa.register = inRegister, int(c.unsigned())
	case frame.DW_CFA_def_cfa_offset:
		cfa.offset = int64(c.unsigned())
	case frame.DW_CFA_def_cfa_offset_sf:
		cfa.offset = p.scaled(c.signed())
	case frame.DW_CFA_def_cfa_expression:
		cfa.how, cfa.expression = isExpression, c.block()
	default:
		return false
	}
	return true
}

func (p *program) defineRegister(opcode uint64, c *cursor) bool {
	switch register := c.unsigned(); opcode {
	case frame.DW_CFA_restore_extended:
		p.restore(register)
	case frame.DW_CFA_undefined:
		p.set(register, rule{how: undefined})
	case frame.DW_CFA_same_value:
		p.set(register, rule{})
	case frame.DW_CFA_register:
		p.set(register, rule{how: inRegister, register: int(c.unsigned())})
	case frame.DW_CFA_offset_extended:
		p.set(register, rule{how: atOffset, offset: p.scaled(int64(c.unsigned()))})
	case frame.DW_CFA_offset_extended_sf:
		p.set(register, rule{how: atOffset, offset: p.scaled(c.signed())})
	case frame.DW_CFA_val_offset:
		p.set(register, rule{how: isOffset, offset: p.scaled(int64(c.unsigned()))})
	case frame.DW_CFA_val_offset_sf:
		p.set(register, rule{how: isOffset, offset: p.scaled(c.signed())})
	case frame.DW_CFA_expression:
		p.set(register, rule{how: atExpression, expression: c.block()})
	case frame.DW_CFA_val_expression:
		p.set(register, rule{how: isExpression, expression: c.block()})
	default:
		return false
	}
	return true
}

// recipe is a row as a walk uses it: only the registers that changed.
type recipe struct {
	cfa     rule
	changes []change
	link    int  // the register that holds the return address
	signal  bool // the "caller" was interrupted, and made no call
}

type change struct {
	target int
	rule
}

func (p *program) recipe() *recipe {
	r := &recipe{cfa: p.row.cfa, link: int(p.cie.link), signal: p.cie.signal}
	for register, rule := range &p.row.registers {
		if rule.how != unchanged {
			r.changes = append(r.changes, change{register, rule})
		}
	}
	return r
}

// appendKey adds bytes that are equal for two rows only if their recipes are.
func (p *program) appendKey(key []byte) []byte {
	add := func(target uint64, r *rule) {
		key = append(key, byte(target), byte(r.how))
		for _, number := range [...]int64{int64(r.register), r.offset, int64(len(r.expression))} {
			key = binary.AppendVarint(key, number)
		}
		key = append(key, r.expression...)
	}
	add(p.cie.link, &p.row.cfa)
	for register := range p.row.registers {
		if r := &p.row.registers[register]; r.how != unchanged {
			add(uint64(register), r)
		}
	}
	if p.cie.signal {
		key = append(key, 'S')
	}
	return key
}

func (r *recipe) ruleOf(register int) rule {
	if at := slices.IndexFunc(r.changes, func(c change) bool { return c.target == register }); at >= 0 {
		return r.changes[at].rule
	}
	return rule{}
}
