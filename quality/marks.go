package quality

import "math/bits"

// marks is a set of facts about the frames of a stack. A stack has the marks of all its frames.
type marks uint64

const (
	inGo      marks = 1 << iota // a frame is in a Go binary
	inCgo                       // Go has called C
	unmapped                    // a frame is in no module
	unsampled                   // the stack stands for time in which no sample fell

	fixedMarks = iota
	// Each of the other bits stands for one of stackSurvey.faults.
	maxFaults = 64 - fixedMarks
)

func (m marks) haveFaults() bool { return m>>fixedMarks != 0 }

// faults yields the index of each fault.
func (m marks) faults(yield func(int) bool) {
	for rest := uint64(m >> fixedMarks); rest != 0; rest &= rest - 1 {
		if !yield(bits.TrailingZeros64(rest)) {
			return
		}
	}
}

func faultMark(index int) marks { return 1 << (fixedMarks + index) }
