package remedy

import (
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// Lacks says what is missing for the code that a runtime generated.
type Lacks struct {
	Names   bool
	Callers bool
}

// Generated is for the code that a runtime generated. The module is nil if the code lies in no mapping.
func (s Setting) Generated(m *profile.Module, lacks Lacks) string {
	switch s.Recorder {
	case profile.RecorderPerf, profile.RecorderStackloom:
	case profile.RecorderSimpleperf:
		// Code that simpleperf knew of has a module of another name.
		if m != nil && lacks.Names && m.Status != profile.ModuleLoaded && strings.HasSuffix(m.Path, ".map") {
			return "record the app with simpleperf record --app NAME -g, on Android 9 or later"
		}
		return ""
	default: // no other input can be given a runtime's list of its code
		return ""
	}
	var steps []string
	if lacks.Callers {
		steps = append(steps, s.generatedCallers(m))
	}
	turnsCompilerOff := lacks.Callers && s.Runtime.Kind == profile.LuaJIT // which leaves no code to name
	if lacks.Names && m != nil && !turnsCompilerOff {
		steps = append(steps, s.generatedNames(m))
	}
	return joinSteps(steps)
}

const runJava = "run java with "

// joinSteps leaves out empty steps, and gives all of Java's options in one.
func joinSteps(steps []string) string {
	var joined string
	for _, step := range steps {
		switch {
		case joined == "" || step == "":
			joined += step
		case strings.HasPrefix(joined, runJava) && strings.HasPrefix(step, runJava):
			joined += " " + strings.TrimPrefix(step, runJava)
		default:
			joined += "; for names, " + step
		}
	}
	return joined
}

func (s Setting) generatedCallers(m *profile.Module) string {
	switch s.Runtime.Kind {
	case profile.JVM:
		return runJava + "-XX:+PreserveFramePointer"
	case profile.LuaJIT:
		return "run luajit with -joff, as its compiled code keeps no frame pointer"
	case profile.Node, profile.DotNet, profile.Wine: // the first two keep frame pointers already
		return ""
	case profile.Python:
		// Python lists the code that it generates, so code without a list is an extension's.
		if s.pythonHas(pythonPerf) && m != nil && m.Status == profile.ModuleLoaded {
			return s.pythonCallers(m)
		}
	}
	return "have the code's generator keep frame pointers, if it can"
}

// The minor versions of Python 3 that brought -X perf and -X perf_jit.
const (
	pythonPerf    = 12
	pythonPerfJIT = 13
)

func (s Setting) pythonHas(minor int) bool {
	version, err := strconv.Atoi(strings.TrimPrefix(s.Runtime.Version, "3."))
	return err == nil && version >= minor
}

func (s Setting) pythonCallers(m *profile.Module) string {
	const rebuild = "use a Python built with -fno-omit-frame-pointer, or run without -X perf for native frames only"
	if !s.pythonHas(pythonPerfJIT) {
		return rebuild
	}
	if s.Recorder == profile.RecorderPerf && isJitdump(m) {
		return "open what perf inject --jit makes of a recording with -k mono and --call-graph dwarf"
	}
	return rebuild + "; or record -X perf_jit with perf record -k mono --call-graph dwarf, " +
		"and open what perf inject --jit makes of it"
}

func isJitdump(m *profile.Module) bool { return strings.HasSuffix(m.Path, ".dump") }

func (s Setting) generatedNames(m *profile.Module) string {
	switch {
	case m.Remedy != "": // a list was found, and there is something wrong with it
		return m.Remedy
	case isJitdump(m):
		return ""
	case m.Status == profile.ModuleLoaded:
		return s.fullerList()
	}
	step := s.anyList()
	// Only stackloom's recorder saves the names in the recording.
	if step != "" && s.Recorder == profile.RecorderPerf {
		step += ", and on another machine pass the folder with that list with --symbols"
	}
	return step
}

// anyList is for a runtime that left no list of its code.
func (s Setting) anyList() string {
	switch s.Runtime.Kind {
	case profile.JVM:
		return runJava + "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit " +
			"(if it outlives the recording, run jcmd PID Compiler.perfmap at the end)"
	case profile.Node:
		return "run node with --perf-basic-prof"
	case profile.DotNet:
		return "run with DOTNET_PerfMapEnabled=1"
	case profile.LuaJIT:
		return "use a LuaJIT built with -DLUAJIT_USE_PERFTOOLS"
	case profile.Wine:
		return ""
	case profile.Python:
		if s.pythonHas(pythonPerf) {
			return "keep the /tmp/perf-PID.map that -X perf writes, or have the extension that generates code write it"
		}
	}
	return "have the code's generator list it in /tmp/perf-PID.map, if it can"
}

// fullerList is for a perf-PID.map that lacks some code, or does not say when an address held which.
func (s Setting) fullerList() string {
	var clock string
	if s.Recorder == profile.RecorderPerf { // stackloom always records by the clock that jitdump uses
		clock = ", and record with perf record -k mono"
	}
	switch s.Runtime.Kind {
	case profile.JVM:
		return runJava + "-XX:-MethodFlushing, so that no code is freed before the list is written"
	case profile.Node:
		return "run node with --perf-prof" + clock
	case profile.DotNet, profile.Python, profile.LuaJIT, profile.Wine:
		return ""
	}
	return "have the code's generator write a jitdump file, if it can" + clock
}
