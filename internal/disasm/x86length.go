package disasm

import "strings"

// An x86Mode is the width of addresses in bits.
type x86Mode int

const (
	mode32 x86Mode = 32
	mode64 x86Mode = 64
)

const (
	x86MaxSize = 15
	fwait      = 0x9b // an instruction that is also written as a prefix
)

// The tables have a letter for each opcode, sixteen to a row, that says what follows the opcode.
// ModRM is the byte that names a register and a second operand, which may be in memory and then take more bytes.
//
//	.  nothing                       m  ModRM
//	b  a byte                        B  ModRM and a byte
//	z  two or four bytes             Z  ModRM and two or four bytes
//	j  a byte's distance to jump     g  as B if ModRM selects the instruction test, else as m
//	J  a longer distance to jump     G  as Z if ModRM selects the instruction test, else as m
//	w  two bytes                     r  ModRM that names two registers, whatever its mode
//	e  three bytes                   W  ModRM and two bytes
//	v  an operand of full width      D  ModRM and four bytes
//	a  an address                    f  a segment and an offset
//	x  there is no such opcode, or it is a prefix
const (
	oneByteOpcodes = "" +
		"mmmmbz..mmmmbz.x" + "mmmmbz..mmmmbz.." + "mmmmbzx.mmmmbzx." + "mmmmbzx.mmmmbzx." + // 00
		"................" + "................" + "..mmxxxxzZbB...." + "jjjjjjjjjjjjjjjj" + // 40
		"BZBBmmmmmmmmmmmm" + "..........f....." + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" + // 80
		"BBw.mmBZe.w..b.." + "mmmmbbx.mmmmmmmm" + "jjjjbbbbJJfj...." + "x.xx..gG......mm" // c0
	twoByteOpcodes = "" +
		"mmmmx.....x.xm.B" + "mmmmmmmmmmmmmmmm" + "rrrrxxxxmmmmmmmm" + "......x.xxxxxxxx" + // 0f 00
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmxxmmmm" + // 0f 40
		"JJJJJJJJJJJJJJJJ" + "mmmmmmmmmmmmmmmm" + "...mBmmm...mBmmm" + "mmmmmmmmmmBmmmmm" + // 0f 80
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" // 0f c0

	legacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
	only32Bit      = "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x82\x9a\xce\xd4\xd5\xea"
)

// A scheme is one of the ways to encode an instruction. All but the first pack the prefixes into a few bytes.
type scheme uint8

const (
	legacy scheme = iota
	vex           // of AVX and BMI
	evex          // of AVX-512
	xop           // of some AMD processors
)

// The opcode maps. Legacy instructions choose them by the bytes in their names, and the other schemes by number.
const (
	mapOneByte = 0
	map0F      = 1
	map0F38    = 2
	map0F3A    = 3
)

// The bits of a REX prefix.
const (
	rexB = 1 << iota // extends the base register
	rexX             // extends the index register
	rexR             // extends the register
	rexW             // makes operands wide
)

// An x86Encoding is an instruction taken apart into its fields, which needs no knowledge of what it does.
type x86Encoding struct {
	mode x86Mode
	code []byte
	size int // of what has been read, which is beyond the code if the instruction is cut off

	prefixes   string // the legacy ones
	selector   byte   // the prefix that chooses among the instructions with one opcode: 0x66, 0xf2, 0xf3 or 0
	rex        byte   // the bits of REX, or of what stands for it
	strayREX   bool   // REX has no effect, because another prefix follows it
	scheme     scheme
	vectorSize int // in bytes; only with a packed prefix
	opcodeMap  byte
	opcode     byte
	form       byte // a letter of the tables

	modRM, sib   byte
	displacement int64
	immediate    int64
}

// parse takes apart the instruction that code starts with. It fails if there is none, or only a part of one.
func (mode x86Mode) parse(code []byte) (e x86Encoding, ok bool) {
	e = x86Encoding{mode: mode, code: code}
	e.readPrefixes()
	e.readOpcode()
	if e.form == 'x' {
		return e, false
	}
	if e.hasModRM() {
		e.readModRM()
	}
	e.immediate = e.signed(e.immediateSize())
	return e, e.size <= min(len(code), x86MaxSize)
}

func (e *x86Encoding) peek() byte {
	if e.size >= len(e.code) {
		return 0
	}
	return e.code[e.size]
}

func (e *x86Encoding) next() byte {
	b := e.peek()
	e.size++
	return b
}

func (e *x86Encoding) signed(size int) int64 {
	var value int64
	for i := range size {
		value |= int64(e.next()) << (8 * i)
	}
	unused := 64 - 8*size
	return value << unused >> unused
}

func (e *x86Encoding) hasPrefix(prefix byte) bool { return strings.IndexByte(e.prefixes, prefix) >= 0 }
func (e *x86Encoding) hasModRM() bool             { return strings.IndexByte("mBZgGrWD", e.form) >= 0 }

// The fields of ModRM.
func (e *x86Encoding) mod() byte { return e.modRM >> 6 }
func (e *x86Encoding) reg() byte { return e.modRM >> 3 & 7 }
func (e *x86Encoding) rm() byte  { return e.modRM & 7 }

func (e *x86Encoding) readPrefixes() {
	for e.size < x86MaxSize && strings.IndexByte(legacyPrefixes, e.peek()) >= 0 {
		prefix := e.next()
		if prefix == 0xf2 || prefix == 0xf3 || prefix == 0x66 && e.selector == 0 {
			e.selector = prefix
		}
	}
	e.prefixes = string(e.code[:e.size])
	if e.isREX(e.peek()) {
		e.rex = e.next() & 0x0f
		e.strayREX = e.isREX(e.peek()) || e.peek() == fwait || strings.IndexByte(legacyPrefixes, e.peek()) >= 0
	}
}

func (e *x86Encoding) isREX(b byte) bool { return e.mode == mode64 && b&0xf0 == 0x40 }

func (e *x86Encoding) readOpcode() {
	first := e.next()
	// In 32-bit code, these bytes are also old instructions, but only with an operand in memory.
	isPacked := e.mode == mode64 || e.peek() >= 0xc0
	switch {
	case first == 0x0f:
		e.readEscapedOpcode()
	case first == 0xc5 && isPacked:
		e.readShortVEX()
	case first == 0xc4 && isPacked:
		e.readPacked(vex)
	case first == 0x62 && isPacked:
		e.readPacked(evex)
	case first == 0x8f && e.peek()&0x1f >= 8:
		e.readPacked(xop)
	case e.isREX(first), e.mode == mode64 && strings.IndexByte(only32Bit, first) >= 0:
		e.form = 'x'
	default:
		e.opcode = first
		e.form = oneByteOpcodes[first]
	}
}

func (e *x86Encoding) readEscapedOpcode() {
	e.opcodeMap = map0F
	e.opcode = e.next()
	e.form = twoByteOpcodes[e.opcode]
	switch {
	case e.opcode == 0x38:
		e.opcodeMap, e.form = map0F38, 'm'
		e.opcode = e.next()
	case e.opcode == 0x3a:
		e.opcodeMap, e.form = map0F3A, 'B'
		e.opcode = e.next()
	case e.opcode == 0x78 && (e.selector == 0x66 || e.selector == 0xf2): // AMD's extrq and insertq
		e.form = 'W'
	}
}

func (e *x86Encoding) readShortVEX() {
	fields := e.next()
	e.scheme = vex
	e.opcodeMap = map0F
	e.rex = ^fields >> 5 & rexR
	e.finishPacked(fields)
}

func (e *x86Encoding) readPacked(scheme scheme) {
	first := e.next()
	second := e.next()
	e.scheme = scheme
	e.opcodeMap = first & 0x1f
	e.rex = ^first>>5 | second>>4&rexW
	if scheme == evex {
		e.opcodeMap &= 7
		e.vectorSize = 16 << (e.next() >> 5 & 3)
	}
	e.finishPacked(second)
}

// finishPacked takes the fields that all packed prefixes share, and reads the opcode.
func (e *x86Encoding) finishPacked(fields byte) {
	if e.scheme != evex {
		e.vectorSize = 16 << (fields >> 2 & 1)
	}
	e.selector = [...]byte{0, 0x66, 0xf3, 0xf2}[fields&3]
	if e.mode == mode32 {
		e.rex &= rexW
	}
	e.opcode = e.next()
	e.form = e.packedForm()
}

func (e *x86Encoding) packedForm() byte {
	forms := [...]string{vex: "x-mB", evex: "x-mBxmm", xop: "xxxxxxxxBmD"}[e.scheme] // by map
	switch {
	case int(e.opcodeMap) >= len(forms):
		return 'x'
	case forms[e.opcodeMap] != '-':
		return forms[e.opcodeMap]
	case e.opcode == 0x77: // vzeroupper and vzeroall
		return '.'
	case twoByteOpcodes[e.opcode] == 'B':
		return 'B'
	}
	return 'm'
}

func (e *x86Encoding) addressSize() int {
	if e.hasPrefix(0x67) {
		return int(e.mode) / 16
	}
	return int(e.mode) / 8
}

func (e *x86Encoding) readModRM() {
	e.modRM = e.next()
	if e.mod() == 3 || e.form == 'r' {
		return
	}
	fullSize := 4
	hasNoBase := e.rm() == 5
	switch {
	case e.addressSize() == 2:
		fullSize = 2
		hasNoBase = e.rm() == 6
	case e.rm() == 4:
		e.sib = e.next() // scale, index and base
		hasNoBase = e.sib&7 == 5
	}
	switch {
	case e.mod() == 1:
		e.displacement = e.signed(1)
	case e.mod() == 2 || hasNoBase:
		e.displacement = e.signed(fullSize)
	}
}

func (e *x86Encoding) immediateSize() int {
	operandSize := 4
	if e.hasPrefix(0x66) && e.rex&rexW == 0 {
		operandSize = 2
	}
	if (e.form == 'g' || e.form == 'G') && e.reg() > 1 {
		return 0
	}
	switch e.form {
	case 'b', 'B', 'j', 'g':
		return 1
	case 'w', 'W':
		return 2
	case 'e':
		return 3
	case 'D':
		return 4
	case 'z', 'Z', 'J', 'G':
		return operandSize
	case 'f':
		return operandSize + 2
	case 'a':
		return e.addressSize()
	case 'v':
		if e.rex&rexW != 0 {
			return 8
		}
		return operandSize
	}
	return 0
}

// isRelative reports whether the operand in memory counts from the end of the instruction.
func (e *x86Encoding) isRelative() bool {
	return e.mode == mode64 && e.hasModRM() && e.form != 'r' && e.mod() == 0 && e.rm() == 5
}
