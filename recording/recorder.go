package recording

// A Recorder is the kind of program that made a recording. It decides which advice can be followed.
type Recorder string

// The recorders. The zero value is one that is not known.
const (
	Perf       Recorder = "perf"       // Linux perf, or another writer of perf.data
	Stackloom  Recorder = "stackloom"  // stackloom record, with or without --raw
	Simpleperf Recorder = "simpleperf" // Android's recorder
	Windows    Recorder = "windows"    // Event Tracing for Windows, as driven by wpr or xperf
	JSONLines  Recorder = "jsonl"      // a program of the user's own
	Pprof      Recorder = "pprof"      // another profiler, which wrote a pprof file
)
