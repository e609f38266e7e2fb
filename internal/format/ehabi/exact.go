package ehabi

import (
	"maps"

	"github.com/stackloom/stackloom/internal/format/cfi"
)

// Limits for one address: the instructions followed, and the words pushed on one path, which each branch copies.
const (
	maxSimulated = 2000
	maxPushed    = 128
)

// A value is known in terms of the registers at the sampled instruction.
type value struct {
	known, loaded bool // loaded: it is the word at that address
	register      uint8
	offset        int32
}

func (v value) plus(amount int32) value {
	if v.loaded && amount != 0 {
		return value{}
	}
	v.offset += amount
	return v
}

// A path is the state on one way through the code.
type path struct {
	address   uint64
	registers [16]value
	stored    map[value]value // what has been pushed, by address
	guarded   uint8
	restored  bool // the link register has been popped
}

func (p *path) load(address value) value {
	if v, ok := p.stored[address]; ok {
		return v
	}
	return value{
		known:    address.known && !address.loaded,
		loaded:   true,
		register: address.register,
		offset:   address.offset,
	}
}

// ExactRow is Row for an address at which a thread was interrupted.
//
// The tables describe a function only with its frame set up. So the code is followed
// forwards to a call, where the table holds, or to a return, where nothing is left to
// undo, and what the instructions on the way did to the stack is taken back.
func (t *Table) ExactRow(address uint64, thumb bool, row *cfi.Row) error {
	if err := t.Row(address, row); err != nil {
		return err
	}
	decode := decodeARM
	if thumb {
		decode = decodeThumb
	}
	start := path{address: address, stored: map[value]value{}}
	for r := range start.registers[:pc] {
		start.registers[r] = value{known: true, register: uint8(r)}
	}
	visited := map[uint64]bool{}
	for todo := []path{start}; len(todo) > 0 && len(visited) < maxSimulated; {
		p := &todo[len(todo)-1]
		e := decode(t.BytesAt(p.address))
		if visited[p.address] || e.kind == deadEnd || len(p.stored) > maxPushed {
			todo = todo[:len(todo)-1]
			continue
		}
		visited[p.address] = true
		conditional := e.conditional || p.guarded > 0
		next := p.address + uint64(e.size)
		p.guarded = max(p.guarded, e.guarded+1) - 1
		// What has not been decided yet can go either way, and skipping it keeps the frame consistent.
		other := *p
		other.address = next
		if conditional {
			other.stored = maps.Clone(p.stored)
		}
		var known cfi.Row
		ended, found := t.follow(p, e, &known)
		switch {
		case found && p.rewind(&known, row):
			return nil
		case ended:
			todo = todo[:len(todo)-1]
		case e.kind != jump:
			p.address = next
		}
		if conditional && (ended || e.kind == jump) {
			todo = append(todo, other)
		}
	}
	return nil // an endless loop or a jump table, which lie in the body
}

// follow applies an instruction. If the path ends at a place where the frame is known, it fills known.
func (t *Table) follow(p *path, e effect, known *cfi.Row) (ended, found bool) {
	r := &p.registers
	*known = cfi.Row{CFA: cfi.Rule{Kind: cfi.Register, Register: sp}, ReturnColumn: lr}
	switch e.kind {
	case copyRegister:
		r[e.to] = r[e.from].plus(e.amount)
	case clobber:
		r[e.to] = value{}
	case push, pop:
		p.transfer(e)
		ended = e.kind == pop && e.registers>>pc != 0
		return ended, ended
	case jump:
		p.address = uint64(uint32(p.address) + uint32(e.amount))
		// A tail call may lead into the other instruction set, and nothing more is needed of it.
		if leaves := t.Row(p.address, new(cfi.Row)) != nil; leaves {
			return true, true
		}
	case jumpIndirect:
		return true, e.from == lr || p.restored
	case call:
		return true, t.Row(p.address, known) == nil
	}
	return false, false
}

// transfer applies a push or a pop.
func (p *path) transfer(e effect) {
	r := &p.registers
	slot := r[sp]
	if e.kind == push {
		slot = slot.plus(-e.amount)
		r[sp] = slot
	} else {
		r[sp] = slot.plus(e.amount)
	}
	for n := range r {
		switch {
		case e.registers>>n&1 == 0:
			continue
		case e.kind == push:
			p.stored[slot] = r[n]
		case n >= lr:
			r[lr] = p.load(slot)
			p.restored = true
		default:
			r[n] = p.load(slot)
		}
		slot = slot.plus(4)
	}
}

// rewind rewrites a row that holds at the end of the path for its start.
func (p *path) rewind(known, row *cfi.Row) bool {
	cfa := p.registers[known.CFA.Register].plus(known.CFA.Offset)
	if !cfa.known || cfa.loaded {
		return false
	}
	exact := cfi.Row{
		CFA:          cfi.Rule{Kind: cfi.Register, Register: cfa.register, Offset: cfa.offset},
		ReturnColumn: known.ReturnColumn,
		Start:        row.Start,
		End:          row.End,
	}
	for n := 4; n < len(p.registers); n++ { // r0 to r3 are not preserved
		v := p.registers[n]
		if rule := known.Registers[n]; rule.Kind == cfi.Offset {
			v = p.load(cfa.plus(rule.Offset))
		} else if n == sp || n == pc || n == ip {
			continue
		}
		switch {
		case v.known && v.loaded && v.register == cfa.register:
			exact.Registers[n] = cfi.Rule{Kind: cfi.Offset, Offset: v.offset - cfa.offset}
		case v.known && !v.loaded && (int(v.register) != n || v.offset != 0):
			exact.Registers[n] = cfi.Rule{Kind: cfi.Register, Register: v.register, Offset: v.offset}
		case v.known && !v.loaded:
		case n == int(known.ReturnColumn):
			return false
		default:
			exact.Registers[n] = cfi.Rule{Kind: cfi.Undefined}
		}
	}
	*row = exact
	return true
}
