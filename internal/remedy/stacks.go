package remedy

import (
	"fmt"

	"github.com/stackloom/stackloom/profile"
)

const (
	keepFramePointers = "build with -fno-omit-frame-pointer"
	unwindInstead     = "use stackloom record, or perf record --call-graph dwarf"
)

// NoCallers is for samples that have only their own address.
func (s Setting) NoCallers() string {
	return byRecorder{
		profile.RecorderPerf:       unwindInstead,
		profile.RecorderSimpleperf: "record with simpleperf record -g",
		profile.RecorderWindows:    "record with wpr -start CPU, or with xperf -stackwalk Profile",
		profile.RecorderJSONLines:  `give each sample its "stack"`,
	}[s.Recorder]
}

// LargestCopy is the most bytes of stack that Linux copies for a sample.
const LargestCopy = 65528

// IsLargestCopy allows for the registers, which count towards a record's size and so take a little from the copy.
func IsLargestCopy(size int) bool { return size >= LargestCopy-1024 }

// CutCopy is for stacks that are deeper than the copies of the given size.
func (s Setting) CutCopy(size int) string {
	if IsLargestCopy(size) {
		const pastTheCopy = "use stackloom record, which follows them past the copy"
		return byRecorder{
			profile.RecorderPerf:       keepFramePointers + " and " + pastTheCopy,
			profile.RecorderStackloom:  keepFramePointers + ", so that frame pointers lead on past the copy",
			profile.RecorderSimpleperf: keepFramePointers + " and " + s.Chains(),
		}[s.Recorder]
	}
	larger := min(max(4*size, 8192), LargestCopy)
	return byRecorder{
		profile.RecorderPerf:       fmt.Sprintf("%s,%d", unwindInstead, larger),
		profile.RecorderSimpleperf: fmt.Sprintf("record with simpleperf record --call-graph dwarf,%d", LargestCopy),
	}[s.Recorder]
}

// FollowFramePointers is for stacks that unwinding cannot follow. It asks for the build along with the way of
// recording, since chains through code without frame pointers would only bring the advice to unwind.
func (s Setting) FollowFramePointers() string {
	chains := s.Chains()
	if chains == "" || s.runsWindowsCode() { // in which frame pointers make no chain
		return ""
	}
	return keepFramePointers + " and " + chains + ", at the price of the callers of some leaf functions"
}

// NoFramePointers is for chains of frame pointers that skip callers, or even end early. Where they only skip, the code
// may well have been built to keep them, as compilers still give no frame to some leaf functions.
func (s Setting) NoFramePointers(endEarly bool) string {
	var orBuild string
	if endEarly {
		orBuild = ", or " + keepFramePointers
	}
	return byRecorder{
		profile.RecorderPerf:       unwindInstead + orBuild,
		profile.RecorderStackloom:  keepFramePointers, // it follows them only where the copy of the stack has run out
		profile.RecorderSimpleperf: "record with simpleperf record -g" + orBuild,
	}[s.Recorder]
}

// NoUnwindInfo is for code that is at hand, but that no table describes.
func (s Setting) NoUnwindInfo() string {
	if s.runsWindowsCode() { // compilers always describe it, so this was written by hand
		return ""
	}
	return "build with -fasynchronous-unwind-tables, or pass the folder with the debug file with --symbols"
}

// CgoFramePointers is for chains of frame pointers through C code that Go called. Unwinding is no remedy there:
// it cannot get from the C code's stack to the goroutine's.
const CgoFramePointers = `build with CGO_CFLAGS="-O2 -g -fno-omit-frame-pointer", and its C libraries likewise`

// Cgo is for unwound stacks that end where Go called C.
func (s Setting) Cgo() string {
	if chains := s.Chains(); chains != "" {
		return CgoFramePointers + "; then " + chains
	}
	return ""
}

// Chains says how to record chains of frame pointers.
func (s Setting) Chains() string {
	return byRecorder{
		profile.RecorderPerf:       "record with perf record -g",
		profile.RecorderStackloom:  "record with perf record -g instead",
		profile.RecorderSimpleperf: "record with simpleperf record --call-graph fp",
	}[s.Recorder]
}

// LongChains is for chains of frame pointers that are as long as the kernel allows.
func (s Setting) LongChains() string {
	const raise = "raise kernel.perf_event_max_stack"
	return byRecorder{
		profile.RecorderPerf:       raise,
		profile.RecorderStackloom:  raise,
		profile.RecorderSimpleperf: raise,
	}[s.Recorder]
}

// CutByRecorder is for stacks that the recorder collected, and not up to their root.
func (s Setting) CutByRecorder() string {
	return byRecorder{
		profile.RecorderPerf:       unwindInstead,
		profile.RecorderSimpleperf: "record with simpleperf record -g --no-cut-samples --post-unwind=yes",
	}[s.Recorder]
}

// NoRegisters is for samples that lack what unwinding starts from.
func (s Setting) NoRegisters() string {
	return byRecorder{profile.RecorderPerf: "record without --user-regs"}[s.Recorder]
}

// NoMapping is for addresses in no known code, in a recording that lost no records.
func (s Setting) NoMapping() string {
	return byRecorder{profile.RecorderJSONLines: `add a line of the type "module" for that code`}[s.Recorder]
}
