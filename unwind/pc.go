package unwind

import "github.com/stackloom/stackloom/cpu"

// An Origin is where the pc of a frame comes from.
type Origin uint8

// The origins. Only that of a Caller makes the pc a return address, which has to be moved back into its call.
const (
	Sampled     Origin = iota // from the thread's registers
	Caller                    // a call left it
	Interrupted               // from the registers that were saved when a signal arrived
	// Planted is where a return address would be, but no call left it: it is the
	// first instruction of the code that ends a signal handler or a coroutine.
	Planted
	Interpreted // the position of an interpreter in its bytecode
)

// A framePC is a cpu.ReturnAddress if its origin is Caller, and otherwise a cpu.InstructionAddress.
type framePC struct {
	value  uint64
	origin Origin
}

func sampledAt(address cpu.InstructionAddress) framePC {
	return framePC{value: uint64(address), origin: Sampled}
}

func interruptedAt(address cpu.InstructionAddress) framePC {
	return framePC{value: uint64(address), origin: Interrupted}
}

func returningTo(address cpu.ReturnAddress) framePC {
	return framePC{value: uint64(address), origin: Caller}
}

// isInstruction reports whether the frame may be at any instruction, and not only at a call.
func (pc framePC) isInstruction() bool { return pc.origin != Caller }

// instruction returns the address by which the frame is looked up.
func (pc framePC) instruction(a *arch) cpu.InstructionAddress {
	if pc.origin == Caller {
		return a.CallAt(cpu.ReturnAddress(pc.value))
	}
	return cpu.InstructionAddress(pc.value)
}

// next returns the instruction with which the frame will go on.
func (pc framePC) next() cpu.InstructionAddress { return cpu.InstructionAddress(pc.value) }

// resumesAt returns the instruction after a call.
func resumesAt(returnTo cpu.ReturnAddress) cpu.InstructionAddress {
	return cpu.InstructionAddress(returnTo)
}

func lastByteOfCall(returnTo cpu.ReturnAddress) cpu.InstructionAddress {
	return resumesAt(returnTo) - 1
}
