package profile

import "time"

// A Recorder is the kind of program that made a recording. It decides which advice can be followed.
type Recorder string

// The recorders. The zero value is one that is not known.
const (
	RecorderPerf       Recorder = "perf"       // Linux perf, or another writer of perf.data
	RecorderStackloom  Recorder = "stackloom"  // stackloom record, with or without --raw
	RecorderSimpleperf Recorder = "simpleperf" // Android's recorder
	RecorderWindows    Recorder = "windows"    // Event Tracing for Windows, as driven by wpr or xperf
	RecorderJSONLines  Recorder = "jsonl"      // a program of the user's own
	RecorderPprof      Recorder = "pprof"      // another profiler, which wrote a pprof file
)

// An Input is one of the recordings that a profile was made from.
type Input struct {
	Recorder Recorder
	Host     string    // the name of the recorded machine; empty if the recording does not say
	Start    time.Time // when recording began, by that machine's wall clock; zero if the recording does not say
	Repeats  int       // how many runs it holds beyond the first
	// SharesRun is set if its samples cannot be told from those of the input before, as in an older export of both.
	SharesRun bool
	CutShort  bool // its samples end before the run did
	// Its parts of the profile's Lost and Throttled.
	Lost, Throttled uint64
}

// A Runtime is what runs the code of a process, as told from the files that the process mapped.
// The zero value stands for native code, and for a runtime that is not known.
type Runtime struct {
	Kind    RuntimeKind
	Version string // such as "3.12"; empty if the names of the files do not say
}

// A RuntimeKind is a family of runtimes that take the same options.
type RuntimeKind string

// The known runtimes.
const (
	Python RuntimeKind = "python"
	Node   RuntimeKind = "node"
	JVM    RuntimeKind = "jvm"
	DotNet RuntimeKind = "dotnet"
	LuaJIT RuntimeKind = "luajit"
	ART    RuntimeKind = "art" // Android's
	Wine   RuntimeKind = "wine"
)
