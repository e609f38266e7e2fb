package unwind

import (
	"encoding/binary"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/object"
)

func firstColumns(n uint8) (columns []uint8) {
	for column := range n {
		columns = append(columns, column)
	}
	return columns
}

// The registers follow the head of a ucontext_t, which for a real-time signal follows a siginfo_t.
var (
	armContext         = signalContext(cpu.ARM.Layout(), 32, firstColumns(16)...)
	armRealTimeContext = signalContext(cpu.ARM.Layout(), 128+32, firstColumns(16)...)
)

var arm = &arch{
	// A call is two or four bytes long. Two back is inside either, and callPad makes up the rest.
	Arch: cpu.ARM, Layout: cpu.ARM.Layout(), wordMask: 1<<32 - 1, goPushSize: 4,
	trampolines: []trampoline{ // mov r7, #SYS_sigreturn or SYS_rt_sigreturn; svc: in Arm, narrow Thumb and wide Thumb
		{[]byte{0x77, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef}, []uint64{0, 4, 8}, armContext},
		{[]byte{0xad, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef}, []uint64{0, 4, 8}, armRealTimeContext},
		{[]byte{0x77, 0x70, 0xa0, 0xe3, 0x77, 0, 0x90, 0xef}, []uint64{0, 4}, armContext},
		{[]byte{0xad, 0x70, 0xa0, 0xe3, 0xad, 0, 0x90, 0xef}, []uint64{0, 4}, armRealTimeContext},
		{[]byte{0x77, 0x27, 0, 0xdf}, []uint64{0, 2}, armContext},
		{[]byte{0xad, 0x27, 0, 0xdf}, []uint64{0, 2}, armRealTimeContext},
		{[]byte{0x4f, 0xf0, 0x77, 0x07, 0, 0xdf}, []uint64{0, 4, 6}, armContext},
		{[]byte{0x4f, 0xf0, 0xad, 0x07, 0, 0xdf}, []uint64{0, 4, 6}, armRealTimeContext},
	},
	startsCoroutine: func([]byte) bool { return false }, // its tables end the stack there
	stubDepth:       func(object.Stub, uint64) int32 { return 0 },
	// Compilers and instruction sets disagree on where the frame pointer points, so it is not followed.
	inspect: func(*arch, []byte, []byte) description { return description{rule: rule{kind: ruleLeafGuess}} },
	endsInCall: func(code []byte) bool {
		last := binary.LittleEndian.Uint32(code[len(code)-4:])
		return isWideThumbCall(last) || last>>16&0xff87 == 0x4780 || last>>24&0xf == 0xb || last>>25 == 0x7d || last&0x0ffffff0 == 0x012fff30
	},
}

func isWideThumbCall(word uint32) bool { return word&0xc000f000 == 0xc000f000 }

// armCallPad returns how far the call's first byte lies before a return address that was moved back by two.
func armCallPad(im *image, address uint64) uint8 {
	if code := im.BytesAt(address - 3); address&1 != 0 && (len(code) < 4 || !isWideThumbCall(binary.LittleEndian.Uint32(code))) {
		return 0
	}
	return 2
}

// isThumb tells the instruction set at a pc, which perf does not record.
func (m *Module) isThumb(im *image, address uint64) bool {
	if symbol, named := m.symbolAt(im, address); named && symbol.IsFunction {
		return symbol.Thumb
	}
	// Most Arm instructions are unconditional arithmetic, loads and stores, which start
	// with 0xe0 to 0xe7. In Thumb code only a short branch in the right place does.
	const around = 16 * 4
	code, likeARM := im.BytesAt(address&^3-around), 0
	if code == nil {
		code = im.BytesAt(address &^ 3)
	}
	code = code[:min(len(code), 2*around)]
	for i := 3; i < len(code); i += 4 {
		if code[i]>>3 == 0xe0>>3 {
			likeARM++
		}
	}
	return 4*likeARM < len(code)/4
}

func (m *Module) fromExidx(im *image, address uint64, row *cfi.Row) description {
	// Callers are odd in Thumb code, and in the middle of an instruction in Arm code.
	if address&1 == 0 {
		if thumb := m.isThumb(im, address); thumb || address&3 == 0 {
			return described(row, nil, im.tables.Exidx.ExactRow(address, thumb, row))
		}
	}
	return described(row, nil, im.tables.Exidx.Row(address, row))
}
