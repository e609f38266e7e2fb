package quality_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

var recorders = []profile.Recorder{
	profile.RecorderPerf, profile.RecorderStackloom, profile.RecorderSimpleperf,
	profile.RecorderWindows, profile.RecorderJSONLines, profile.RecorderPprof,
}

var runtimes = []profile.Runtime{
	{}, {Kind: profile.JVM}, {Kind: profile.Node}, {Kind: profile.DotNet}, {Kind: profile.LuaJIT},
	{Kind: profile.Wine}, {Kind: profile.ART}, python(""), python("3.9"), python("3.12"), python("3.13"),
}

func python(version string) profile.Runtime {
	return profile.Runtime{Kind: profile.Python, Version: version}
}

func stopping(stop profile.Stop, flags profile.Flags) func(*builder) {
	return func(b *builder) { b.stop(stop, flags) }
}

func stoppingIn(function string, stop profile.Stop, flags profile.Flags) func(*builder) {
	return func(b *builder) { b.stop(stop, flags, b.named(b.app, function)) }
}

func unverified(id ...byte) func(*builder) {
	return func(b *builder) {
		info := profile.ModuleInfo{Path: "/lib", Status: profile.ModuleLoaded, Unverified: true, ID: id}
		b.stop(profile.Complete, 0, b.named(b.module(info), "f"))
	}
}

// troubles makes a profile with one thing amiss.
var troubles = map[string]func(*builder){
	"lost": func(b *builder) { b.lose(1) },
	"throttled": func(b *builder) {
		b.Throttled = 1
		b.Inputs[0].Throttled = 1
	},
	"no callers": stopping(profile.NoCallGraph, 0),
	"bare sleep": stopping(profile.NoCallGraph, profile.Asleep),
	"cut copy":   stopping(profile.StackTruncated, 0),
	"cut largest copy": func(b *builder) {
		b.Events[0].StackCopy = 65528
		b.stop(profile.StackTruncated, 0)
	},
	"other memory":     stopping(profile.MemoryUnreadable, 0),
	"no frame pointer": stopping(profile.NoFramePointer, profile.Chained),
	"skipped caller":   stopping(profile.Complete, profile.Chained|profile.SkipsCaller),
	"no tables":        stopping(profile.NoUnwindInfo, 0),
	"long chain":       stopping(profile.MaxFrames, profile.Chained),
	"deep stack":       stopping(profile.MaxFrames, 0),
	"cut by recorder":  stopping(profile.CutByRecorder, 0),
	"no mapping":       stopping(profile.MapMissing, 0),
	"cgo unwound":      stoppingIn("runtime.asmcgocall", profile.StackSwitch, 0),
	"cgo chained":      stoppingIn("runtime.cgocall", profile.Complete, profile.Chained|profile.SkipsCaller),
	"Go unwound":       stoppingIn("runtime.systemstack", profile.StackSwitch, 0),
	"Go chained":       stoppingIn("runtime.mcall", profile.StackSwitch, profile.Chained),
	"Go leaf":          stoppingIn("runtime.goexit", profile.Complete, profile.Chained|profile.SkipsCaller),
	"other switch":     stopping(profile.StackSwitch, 0),
	"unverified":       unverified(1),
	"no build id":      unverified(),
	"missing file":     func(b *builder) { b.stop(profile.NoUnwindInfo, 0, b.unnamed(b.missing("/gone"))) },
	"JIT unlisted":     func(b *builder) { b.stop(profile.Complete, 0, b.unnamed(b.generated("/1.map", false))) },
	"JIT half listed":  func(b *builder) { b.stop(profile.Complete, 0, b.unnamed(b.generated("/1.map", true))) },
	"JIT dumped":       func(b *builder) { b.stop(profile.Complete, 0, b.unnamed(b.generated("/1.dump", true))) },
	"JIT cut":          func(b *builder) { b.stop(profile.NoUnwindInfo, 0, b.named(b.generated("/1.map", true), "f")) },
	"JIT dump cut": func(b *builder) {
		b.stop(profile.NoUnwindInfo, 0, b.named(b.generated("/1.dump", true), "f"))
	},
	"JIT unlisted cut": func(b *builder) { b.stop(profile.NoUnwindInfo, 0, b.unnamed(b.generated("/1.map", false))) },
}

func remedyFor(t *testing.T, build func(*builder), recorder profile.Recorder, runtime profile.Runtime) string {
	t.Helper()
	b := newBuilder(recorder, runtime)
	build(b)
	findings := quality.Of(b.Profile, 0).Findings
	if len(findings) != 1 {
		t.Fatalf("%s, %v: want one finding: %q", recorder, runtime, findings)
	}
	return findings[0].Remedy
}

// expectRemedy takes a pattern, or "" for no remedy.
func expectRemedy(t *testing.T, trouble string, recorder profile.Recorder, runtime profile.Runtime, want string) {
	t.Helper()
	got := remedyFor(t, troubles[trouble], recorder, runtime)
	if (got == "") != (want == "") || !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("%s, %s, %v: the remedy is %q, want %q", trouble, recorder, runtime, got, want)
	}
}

func TestRemediesByRecorder(t *testing.T) {
	const (
		unwinding = "^use stackloom record, or perf record --call-graph dwarf"
		pointers  = "-fno-omit-frame-pointer"
		cgo       = "^build with CGO_CFLAGS=.*" + pointers + ".*"
		buildID   = "-Wl,--build-id"
		tables    = "-fasynchronous-unwind-tables"
		maxStack  = "perf_event_max_stack$"
	)
	// The columns are perf, stackloom, simpleperf, Windows, JSON Lines and pprof.
	// Some cells, such as cgo in JSON Lines, are of what cannot happen.
	for trouble, wanted := range map[string][6]string{
		"lost":             {"-m 64M", `\(-F\)$`, "--user-buffer-size", "-filemode.*-BufferSize"},
		"throttled":        {"-F", "-F", "-f"},
		"no callers":       {unwinding, "", "simpleperf record -g", "-stackwalk", `"stack"`},
		"bare sleep":       {"context-switches", "perf_event_paranoid"},
		"cut copy":         {unwinding + ",32768$", pointers, "dwarf,65528"},
		"cut largest copy": {pointers + " and use stackloom", pointers, pointers + ".*--call-graph fp"},
		"other memory":     {pointers + ".* -g,", pointers + ".* -g instead,", pointers + ".*--call-graph fp"},
		"no frame pointer": {unwinding, "^build with " + pointers + "$", "simpleperf record -g"},
		"skipped caller":   {unwinding + "$", pointers, "simpleperf record -g$"},
		"no tables":        {tables, tables, tables, "", tables, tables},
		"long chain":       {maxStack, maxStack, maxStack},
		"deep stack":       {},
		"cut by recorder":  {unwinding, "", "--no-cut-samples"},
		"no mapping":       {4: `"module"`},
		"cgo unwound":      {cgo + " -g$", cgo + " -g instead$", cgo + "--call-graph fp$"},
		"Go unwound":       {" -g$", " -g instead$", "--call-graph fp$"},
		"other switch":     {},
		"unverified":       {"--buildid-mmap", "", "", "xperf -merge", `"id"`},
		"no build id":      {buildID, buildID, buildID, "xperf -merge", buildID, buildID},
		"missing file":     {"supply it", "supply it", "binary_cache", "supply it", "supply it", "supply it"},
		"JIT unlisted":     {"perf-PID.map.*--symbols$", "perf-PID.map, if it can$", "--app"},
		"JIT half listed":  {"jitdump.*-k mono$", "jitdump file, if it can$"},
		"JIT dumped":       {},
	} {
		for i, recorder := range recorders {
			expectRemedy(t, trouble, recorder, profile.Runtime{}, wanted[i])
		}
	}
}

func TestRemediesByRuntime(t *testing.T) {
	const generator = "^have the code's generator"
	// The columns are for code that is unlisted, half listed, and cuts stacks.
	for runtime, wanted := range map[profile.Runtime][3]string{
		{Kind: profile.JVM}:    {`\+DumpPerfMapAtExit`, "-MethodFlushing", `\+PreserveFramePointer$`},
		{Kind: profile.Node}:   {"--perf-basic-prof$", "--perf-prof$", ""},
		{Kind: profile.DotNet}: {"DOTNET_PerfMapEnabled=1$", "", ""},
		{Kind: profile.LuaJIT}: {"LUAJIT_USE_PERFTOOLS", "", "-joff"},
		{Kind: profile.Wine}:   {},
		python("3.9"):          {generator, "", generator},
		python("3.12"):         {"-X perf ", "", "without -X perf for native frames only$"},
		python("3.13"):         {"-X perf ", "", "-X perf_jit.*perf inject"},
		{}:                     {generator, generator, generator},
	} {
		for i, trouble := range []string{"JIT unlisted", "JIT half listed", "JIT cut"} {
			expectRemedy(t, trouble, profile.RecorderStackloom, runtime, wanted[i])
		}
	}
	expectRemedy(t, "JIT unlisted cut", profile.RecorderStackloom, profile.Runtime{Kind: profile.JVM},
		`^run java with -XX:\+PreserveFramePointer -XX:\+UnlockDiagnosticVMOptions -XX:\+DumpPerfMapAtExit`)
	expectRemedy(t, "JIT dumped", profile.RecorderPerf, profile.Runtime{Kind: profile.DotNet}, "")
	expectRemedy(t, "no tables", profile.RecorderPerf, profile.Runtime{Kind: profile.Wine}, "")
	expectRemedy(t, "JIT dump cut", profile.RecorderPerf, python("3.13"), "^open what perf inject --jit makes")
}

func TestPrecompiledAssembliesAreOneCause(t *testing.T) {
	build := func(b *builder) { b.stop(profile.NoUnwindInfo, 0, b.unnamed(b.stripped("/a.dll"))) }
	got := remedyFor(t, build, profile.RecorderPerf, profile.Runtime{Kind: profile.DotNet})
	if !strings.Contains(got, "ReadyToRun=0") {
		t.Error(got)
	}
}

// Go's unwound stacks are sent to frame pointers, so nothing may send its chains back.
func TestGoIsNotSentInACircle(t *testing.T) {
	expectRemedy(t, "cgo chained", profile.RecorderPerf, profile.Runtime{}, "^build with CGO_CFLAGS=.* likewise$")
	expectRemedy(t, "Go chained", profile.RecorderPerf, profile.Runtime{}, "")
	expectRemedy(t, "Go leaf", profile.RecorderPerf, profile.Runtime{}, "")
}

func TestNoRemedyNamesWhatItsReaderLacks(t *testing.T) {
	const linux, android, windows = `\bperf\b|-F\b|stackloom record`, `simpleperf|adb|-f\b`, `wpr|xperf`
	foreign := map[profile.Recorder]string{
		profile.RecorderPerf:       android + "|" + windows,
		profile.RecorderStackloom:  android + "|" + windows + "|stackloom record|-m |--buildid-mmap",
		profile.RecorderSimpleperf: linux + "|" + windows,
		profile.RecorderWindows:    linux + "|" + android + "|-m |--call-graph",
		profile.RecorderJSONLines:  linux + "|" + android + "|" + windows,
		profile.RecorderPprof:      linux + "|" + android + "|" + windows,
	}
	var all []func(*builder)
	for _, build := range troubles {
		all = append(all, build)
	}
	for stop := profile.JoinedInPart; stop < profile.StopCount; stop++ {
		all = append(all, stopping(stop, 0), stopping(stop, profile.Chained))
	}
	for _, recorder := range recorders {
		unfit := regexp.MustCompile(foreign[recorder])
		for _, runtime := range runtimes {
			for _, build := range all {
				remedy := remedyFor(t, build, recorder, runtime)
				if unfit.MatchString(remedy) {
					t.Errorf("%s is told to %s", recorder, remedy)
				}
				if namesAnotherRuntime(remedy, runtime.Kind) {
					t.Errorf("%v is told to %s", runtime, remedy)
				}
			}
		}
	}
}

func namesAnotherRuntime(remedy string, own profile.RuntimeKind) bool {
	ofRuntime := map[profile.RuntimeKind]string{
		profile.JVM: "-XX", profile.Node: "node", profile.DotNet: "DOTNET",
		profile.LuaJIT: "luajit", profile.Python: "-X ",
	}
	for kind, word := range ofRuntime {
		if kind != own && strings.Contains(remedy, word) {
			return true
		}
	}
	return false
}
