package profile

// A Stop says why a stack ends where it does.
type Stop uint8

// The reasons. Only Complete and Joined stacks reach their root. Recordings hold these numbers, so new ones go last.
const (
	Complete         Stop = iota // the outermost frame has no caller
	Joined                       // cut, then completed from other samples of the thread
	JoinedInPart                 // cut, then extended from other samples, none of which reached the root
	StackTruncated               // a read went past the end of the stack copy
	StackBelowSP                 // a read fell just below the stack pointer
	MemoryUnreadable             // a read went elsewhere, such as another stack
	StackSwitch                  // the callers are on another stack, as when Go calls C
	MapMissing                   // an address lies in no executable mapping
	NoUnwindInfo                 // nothing describes the frame, or its file is missing
	Unsupported                  // the architecture or the description is beyond us
	BadELF                       // the file or its unwind tables are damaged
	RepeatedFrame                // a step changed neither pc nor sp
	MaxFrames                    // the frame limit was reached
	NoFramePointer               // a recorded chain ends in code that keeps no frame pointer
	CutByRecorder                // the recorder collected the stack, and did not get to its root
	NoRegisters                  // the sample lacks the stack pointer or the program counter
	NoCallGraph                  // the recording holds no stacks
	BadSample                    // the sample's record is damaged
	InExec                       // exec has replaced the memory that held the stack
	Unchecked                    // a recorded chain ends in code of which too little is known to say if it is the root
	FalseRoot                    // the return address read as zero where no thread starts, so the description is wrong
	UncertainCaller              // the frames go on, but may skip the caller of a function that had no frame
	InternalError                // a bug in stackloom kept the frame from being described

	StopCount = iota // the number of reasons
)

var stopNames = [StopCount]string{
	"complete", "joined", "joined_in_part", "stack_truncated", "stack_below_sp", "memory_unreadable", "stack_switch",
	"map_missing", "no_unwind_info", "unsupported", "bad_elf", "repeated_frame", "max_frames", "no_frame_pointer",
	"cut_by_recorder", "no_registers", "no_call_graph", "bad_sample", "in_exec", "unchecked", "false_root",
	"uncertain_caller", "internal_error",
}

// String returns the name that reports use, such as "stack_truncated".
func (s Stop) String() string {
	if int(s) >= len(stopNames) {
		return "invalid"
	}
	return stopNames[s]
}

// Incomplete reports whether a stack was sought and is not known to have all its callers.
func (s Stop) Incomplete() bool { return s != Complete && s != Joined && s != NoCallGraph }
