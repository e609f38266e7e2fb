package remedy

import (
	"cmp"
	"strings"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// Names is for a module that does not name all of its frames. The module's own remedy was worded without knowledge
// of the recording, for a Linux machine like this one.
func (s Setting) Names(m *profile.Module) string {
	switch {
	case IsOurBug(m):
	case m.Kind == profile.Generated:
		return s.Generated(m, Lacks{Names: true})
	case s.IsPrecompiled(m):
		return "run with DOTNET_ReadyToRun=0 DOTNET_PerfMapEnabled=1, so that .NET generates and lists this code"
	case m.Degraded && m.Remedy != "": // its files are at hand, wherever they came from
	case s.Recorder == profile.RecorderSimpleperf && m.Kind == profile.Kernel:
		return "record as root (adb root), so that simpleperf saves the kernel's names"
	case s.Recorder == profile.RecorderSimpleperf:
		return "collect the binaries with simpleperf's binary_cache_builder.py (-lib adds your unstripped ones), " +
			"and pass binary_cache with --symbols"
	case m.Kind == profile.Kernel: // it has names for all but the code that it generates
		return m.Remedy
	case m.Path == "[vdso]" && len(m.Files) == 0 && s.Recorder != profile.RecorderPprof:
		return "analyse it on the recorded machine, or pass a copy of that machine's ~/.debug with --symbols"
	}
	return cmp.Or(m.Remedy, "pass the folder with fuller debug information with --symbols")
}

// IsPrecompiled reports whether a module is a .NET assembly on Linux, whose code has no PDB that would name it.
func (s Setting) IsPrecompiled(m *profile.Module) bool {
	onLinux := s.Recorder == profile.RecorderPerf || s.Recorder == profile.RecorderStackloom
	return onLinux && s.Runtime.Kind == profile.DotNet && strings.HasSuffix(m.Path, ".dll")
}

// IsOurBug reports whether it was a bug in stackloom that kept a module from being read.
func IsOurBug(m *profile.Module) bool { return strings.Contains(m.Reason, workers.ErrInternal.Error()) }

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
