// Package remedy words what to do about what is amiss in a profile.
//
// A remedy names only options that its reader can use, and never the way of recording that was just used.
// Where nothing would help, it is empty.
package remedy

import (
	"fmt"

	"github.com/stackloom/stackloom/profile"
)

// A Setting is how a thread was recorded and what ran in it.
type Setting struct {
	Recorder profile.Recorder
	Runtime  profile.Runtime
}

// Of returns the setting that all inputs of a profile share. It has no recorder if they differ.
func Of(p *profile.Profile) Setting {
	var shared Setting
	for i, input := range p.Inputs {
		if i > 0 && input.Recorder != shared.Recorder {
			return Setting{}
		}
		shared.Recorder = input.Recorder
	}
	return shared
}

// A byRecorder has a remedy for each recorder for which there is one.
type byRecorder map[profile.Recorder]string

const (
	keepFramePointers = "build with -fno-omit-frame-pointer"
	unwindInstead     = "use stackloom record, or perf record --call-graph dwarf"
)

// Lost is for records that the recorder dropped.
func (s Setting) Lost() string {
	return byRecorder{
		profile.RecorderPerf:       "record at a lower rate (-F), or give perf a larger buffer (-m 64M)",
		profile.RecorderStackloom:  "record at a lower rate (-F)",
		profile.RecorderSimpleperf: "record at a lower rate (-f), or give simpleperf larger buffers (-m, --user-buffer-size)",
		profile.RecorderWindows:    "record with wpr -start CPU -filemode, or with xperf -BufferSize 1024 -MinBuffers 256",
	}[s.Recorder]
}

// Throttled is for sampling that the kernel paused.
func (s Setting) Throttled() string {
	return byRecorder{
		profile.RecorderPerf:       "record at a lower rate (-F)",
		profile.RecorderStackloom:  "record at a lower rate (-F)",
		profile.RecorderSimpleperf: "record at a lower rate (-f)",
	}[s.Recorder]
}

// NoSamples is for a recording that has none. The reader of Windows traces gives its own advice.
func (s Setting) NoSamples() string {
	return byRecorder{
		profile.RecorderPerf:       "record for longer, or at a higher rate (-F)",
		profile.RecorderStackloom:  "record for longer, or at a higher rate (-F)",
		profile.RecorderSimpleperf: "record for longer, or at a higher rate (-f)",
		profile.RecorderJSONLines:  `add lines of the type "sample"`,
	}[s.Recorder]
}

// NotSampled is for time in which a thread ran and no sample fell.
func (s Setting) NotSampled() string {
	return byRecorder{
		profile.RecorderPerf:       "record cpu-clock with the kernel included, at a higher rate (-F)",
		profile.RecorderStackloom:  "record cpu-clock with the kernel included, at a higher rate (-F)",
		profile.RecorderSimpleperf: "record cpu-clock with the kernel included, at a higher rate (-f)",
	}[s.Recorder]
}

const perfSwitches = "-e context-switches/period=1/"

// NoSleeps is for a recording that does not show when threads left the CPU.
func (s Setting) NoSleeps() string {
	return byRecorder{
		profile.RecorderPerf:       "record with perf record -e cpu-clock " + perfSwitches + " --switch-events",
		profile.RecorderStackloom:  "record again with --off-cpu",
		profile.RecorderSimpleperf: "record with simpleperf record -g -e cpu-clock --trace-offcpu",
		profile.RecorderPprof:      "if its recording has them, export that again with --timestamps or --weight wall",
		profile.RecorderWindows:    "stackloom does not read them from a Windows trace",
	}[s.Recorder]
}

// SleepsWithoutStacks is for sleeps of which only the times are known.
func (s Setting) SleepsWithoutStacks() string {
	const permission = "as root, or with kernel.perf_event_paranoid at 1"
	return byRecorder{
		profile.RecorderPerf:      "record with -g or --call-graph dwarf and " + perfSwitches + ", " + permission,
		profile.RecorderStackloom: "record " + permission,
	}[s.Recorder]
}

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
		return byRecorder{
			profile.RecorderPerf:       keepFramePointers + " and use stackloom record, which follows them past the copy",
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

func (s Setting) runsWindowsCode() bool {
	return s.Recorder == profile.RecorderWindows || s.Runtime.Kind == profile.Wine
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

// Unverified is for a file whose identity the recording lacks. The file itself may have none.
func (s Setting) Unverified(fileHasID bool) string {
	if !fileHasID && !s.runsWindowsCode() {
		return "link with -Wl,--build-id, and record again"
	}
	return byRecorder{
		profile.RecorderPerf:      "record with perf record --buildid-mmap",
		profile.RecorderWindows:   "merge the trace with xperf -merge on the recorded machine",
		profile.RecorderJSONLines: `give the module's line an "id"`,
	}[s.Recorder]
}

// Remedies that fit every setting.
const (
	SoundCopy = "pass the folder with a sound copy with --symbols"
	OurBug    = "please report it"
	Damaged   = "copy the file again, or record again"
)
