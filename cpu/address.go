package cpu

// An InstructionAddress is a place in a process's memory that lies in the instruction being executed: the program
// counter at which a thread was sampled or interrupted, or a place inside a call. Unwind rules and source lines are
// looked up by it.
type InstructionAddress uint64

// A ReturnAddress is where a caller will go on once its call returns. It lies after the call, so it may belong to
// another source line or even to the next function. Nothing is looked up by it: [Layout.CallAt] finds the call.
type ReturnAddress uint64

// A FileOffset is a position in a module's file. Unlike an address, it is the same in every process that maps the file.
type FileOffset uint64

// CallAt returns a place inside the call that will return to the given address.
func (l *Layout) CallAt(returnTo ReturnAddress) InstructionAddress {
	return InstructionAddress(uint64(returnTo) - l.CallBack)
}

// ReturnFrom is the inverse of CallAt.
func (l *Layout) ReturnFrom(call InstructionAddress) ReturnAddress {
	return ReturnAddress(uint64(call) + l.CallBack)
}
