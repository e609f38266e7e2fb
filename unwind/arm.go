package unwind

import (
	"encoding/binary"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/object"
)

// 32-bit Arm has two instruction sets: Arm, whose instructions have four bytes, and Thumb, whose narrow ones have
// two and whose wide ones have four. thumbBit is set in the address of Thumb code that is called or returned to.
const thumbBit = 1

// The registers follow the head of a ucontext_t, which for a real-time signal follows a siginfo_t.
var (
	armContext         = signalContext(cpu.ARM.Layout(), 32, firstColumns(16)...)
	armRealTimeContext = signalContext(cpu.ARM.Layout(), 128+32, firstColumns(16)...)
)

var arm = &arch{
	Arch:           cpu.ARM,
	Layout:         cpu.ARM.Layout(),
	instructionSet: armInstructions{},
	wordMask:       1<<32 - 1,
	goPushSize:     4,
	trampolines: []trampoline{
		// mov r7, #SYS_sigreturn or SYS_rt_sigreturn; svc: in Arm, narrow Thumb and wide Thumb
		{[]byte{0x77, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef}, []uint64{0, 4, 8}, armContext},
		{[]byte{0xad, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef}, []uint64{0, 4, 8}, armRealTimeContext},
		{[]byte{0x77, 0x70, 0xa0, 0xe3, 0x77, 0, 0x90, 0xef}, []uint64{0, 4}, armContext},
		{[]byte{0xad, 0x70, 0xa0, 0xe3, 0xad, 0, 0x90, 0xef}, []uint64{0, 4}, armRealTimeContext},
		{[]byte{0x77, 0x27, 0, 0xdf}, []uint64{0, 2}, armContext},
		{[]byte{0xad, 0x27, 0, 0xdf}, []uint64{0, 2}, armRealTimeContext},
		{[]byte{0x4f, 0xf0, 0x77, 0x07, 0, 0xdf}, []uint64{0, 4, 6}, armContext},
		{[]byte{0x4f, 0xf0, 0xad, 0x07, 0, 0xdf}, []uint64{0, 4, 6}, armRealTimeContext},
	},
}

// armInstructions is the instructionSet of 32-bit Arm.
type armInstructions struct{}

// startsCoroutine need not know: the C library's tables end the stack there.
func (armInstructions) startsCoroutine([]byte) bool { return false }

func (armInstructions) stubDepth(object.Stub, uint64) int32 { return 0 }

// inspect never follows the frame pointer, as compilers and instruction sets disagree on where it points.
func (armInstructions) inspect(*arch, []byte, []byte) description { return withoutRow(ruleLeafGuess) }

func (armInstructions) endsInCall(code []byte) bool {
	last := binary.LittleEndian.Uint32(code[len(code)-4:])
	return isWideThumbCall(last) ||
		last>>16&0xff87 == 0x4780 || // Thumb: blx register
		last>>24&0xf == 0xb || // bl
		last>>25 == 0x7d || // blx label
		last&0x0ffffff0 == 0x012fff30 // blx register
}

func isWideThumbCall(word uint32) bool { return word&0xc000f000 == 0xc000f000 }

// armCallPad returns how far the call's first byte lies before a return address that was moved back by two.
// A call is two or four bytes long, so that address is inside either.
func armCallPad(im *image, address uint64) uint8 {
	code := im.BytesAt(address - 2 - thumbBit)
	isWide := len(code) >= 4 && isWideThumbCall(binary.LittleEndian.Uint32(code))
	if address&thumbBit != 0 && !isWide {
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
	code := im.BytesAt(address&^3 - around)
	if code == nil {
		code = im.BytesAt(address &^ 3)
	}
	code = code[:min(len(code), 2*around)]
	likeARM := 0
	for i := 3; i < len(code); i += 4 {
		if code[i]>>3 == 0xe0>>3 {
			likeARM++
		}
	}
	return 4*likeARM < len(code)/4
}

// fromExidx uses the index of Arm's exception tables. They are right only at calls, so
// for any other instruction the code has to be read as well.
func (q *query) fromExidx() description {
	im := q.image
	if !im.hasExidx() || im.isStub(q.address) {
		return description{}
	}
	// Callers are odd in Thumb code, and in the middle of an instruction in Arm code.
	if q.address&thumbBit == 0 {
		thumb := q.module.isThumb(im, q.address)
		if thumb || q.address%4 == 0 {
			return described(q.row, nil, im.tables.Exidx.ExactRow(q.address, thumb, q.row))
		}
	}
	return described(q.row, nil, im.tables.Exidx.Row(q.address, q.row))
}

func (im *image) hasExidx() bool { return len(im.tables.Exidx.Index.Data) > 0 }
