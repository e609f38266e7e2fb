package disasm

func (mode x86Mode) decode(code []byte, address uint64) decoded {
	e, ok := mode.parse(code)
	if e.strayREX {
		return unknownBytes(code[:len(e.prefixes)+1])
	}
	if !ok {
		return unknownBytes(code[:1])
	}
	code = code[:e.size]
	d, ok := e.nameByTables()
	if !ok {
		d, ok = e.nameByLibrary()
	}
	if !ok {
		return unknownBytes(code)
	}
	d.size = e.size
	d.kind = e.kind()
	end := address + uint64(e.size)
	if e.form == 'j' || e.form == 'J' || d.mnemonic == "xbegin" {
		d.operands = ""
		d.leadTo(mode.wrap(end + uint64(e.immediate)))
	}
	if e.isRelative() {
		d.reference = end + uint64(e.displacement)
		d.comment = "  # "
	}
	return d
}

func (mode x86Mode) wrap(address uint64) uint64 {
	if mode == mode32 {
		return uint64(uint32(address))
	}
	return address
}

func (e *x86Encoding) kind() Kind {
	if e.opcodeMap != mapOneByte {
		if e.form == 'J' {
			return Branch
		}
		return Plain
	}
	switch e.opcode {
	case 0xe8, 0x9a:
		return Call
	case 0xe9, 0xea, 0xeb:
		return Jump
	case 0xc2, 0xc3, 0xca, 0xcb, 0xcf:
		return Return
	case 0xff:
		return [8]Kind{2: Call, 3: Call, 4: Jump, 5: Jump}[e.reg()]
	}
	if e.form == 'j' {
		return Branch
	}
	return Plain
}
