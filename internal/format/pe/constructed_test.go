package pe

import (
	"bytes"
	debugpe "debug/pe"
	"encoding/binary"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

const infoAt = 0x40

// imageWith has one function of nops, from 0 up to its unwind information.
func imageWith(info ...any) *File {
	data := perftest.Pack(bytes.Repeat([]byte{0x90}, infoAt), perftest.Pack(info...))
	return &File{
		Data:      data,
		Machine:   debugpe.IMAGE_FILE_MACHINE_AMD64,
		Sections:  []Section{{Size: uint32(len(data)), FileSize: uint32(len(data))}},
		functions: perftest.Pack([]uint32{0, infoAt, infoAt}),
	}
}

func TestEveryUnwindCode(t *testing.T) {
	const rbx, rbp = 3, 5
	const chained = 1 | flagChained<<3
	const pushRBX = "\x01\x30"
	const vectors = "\x0f\x69\x30\x30\x30\x30\x09\x78\x01\x00"
	info := func(first, frame byte, codes string) []byte {
		return append([]byte{first, 16, byte(len(codes) / 2), frame}, codes...)
	}
	fromSP := func(offset int32) cfi.Rule { return cfi.Rule{Kind: cfi.Register, Register: columnSP, Offset: offset} }
	for name, c := range map[string]struct {
		file    *File
		cfa     cfi.Rule // none if it is refused
		rbx, sp int32    // where they are saved
	}{
		"small":         {imageWith(info(1, 0, "\x05\x32"+pushRBX)), fromSP(48), -16, 0},
		"large":         {imageWith(info(1, 0, "\x08\x01\x00\x01")), fromSP(0x808), 0, 0},
		"vectors":       {imageWith(info(1, 0, vectors+pushRBX)), fromSP(16), -16, 0},
		"epilogues":     {imageWith(info(2, 0, "\x02\x16\x10\x06\x20\x06"+pushRBX)), fromSP(16), -16, 0},
		"machine frame": {imageWith(info(1, 0, pushRBX+"\x00\x1a")), fromSP(24), -24, 16},
		"huge, saved far": {
			imageWith(info(1, 0, "\x0f\x35\x08\x00\x08\x00\x08\x11\x00\x00\x10\x00")), fromSP(0x100008), -0x80000, 0,
		},
		"frame pointer": {
			imageWith(info(1, 0x20|rbp, "\x0f\x34\x01\x00\x0a\x03\x05\x72\x01\x50")),
			cfi.Rule{Kind: cfi.Register, Register: 6, Offset: 48}, -72, 0,
		},
		"chained": {
			imageWith(info(chained, 0, "\x05\x34\x02\x00"), []uint32{0, 0, infoAt + 20}, info(1, 0, "\x04\x42")),
			fromSP(48), -32, 0,
		},
		"chained in a loop":  {file: imageWith(info(chained, 0, ""), []uint32{0, 0, infoAt})},
		"version 3":          {file: imageWith(info(3, 0, pushRBX))},
		"version 1's code 6": {file: imageWith(info(1, 0, "\x05\x06\x02\x00"))},
		"no frame register":  {file: imageWith(info(1, 0, "\x04\x03"))},
		"3 GB":               {file: imageWith(info(1, 0, "\x08\x11\x00\x00\x00\xc0"))},
	} {
		var row cfi.Row
		err := c.file.Row(0x20, &row)
		gotRBX := row.Registers[rbx]
		gotSP := row.Registers[columnSP]
		isRefused := c.cfa == cfi.Rule{}
		if (err != nil) != isRefused || row.CFA != c.cfa || gotRBX.Offset != c.rbx || gotSP.Offset != c.sp {
			t.Errorf("%s: CFA %+v, rbx %+v, sp %+v, %v", name, row.CFA, gotRBX, gotSP, err)
		}
		if _, ok := c.file.Entry(0x20); ok == (name == "chained in a loop") {
			t.Errorf("%s: has an entry: %v", name, ok)
		}
	}
}

func TestCountsInTheHeaders(t *testing.T) {
	data := append(testenv.Read(t, testenv.Fixture("win-x64.exe")), make([]byte, (maxSections+1)*sectionSize)...)
	header := data[binary.LittleEndian.Uint32(data[0x3c:]):]
	header[24+108] = debugpe.IMAGE_DIRECTORY_ENTRY_EXCEPTION
	if f, err := Parse(data); err != nil || len(f.functions) > 0 {
		t.Errorf("a directory beyond their count is read (%v)", err)
	}
	binary.LittleEndian.PutUint16(header[6:], maxSections+1)
	if _, err := Parse(data); err == nil {
		t.Error("sections are unlimited")
	}
}
