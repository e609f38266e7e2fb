package profiletest

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// Period is the weight of each sample that Folded makes.
const Period = uint64(time.Millisecond)

// Folded returns a profile of one thread and the event "cpu-clock". Each line is a stack, outermost frame first,
// and how many times it was sampled:
//
//	main;a;b 5               functions of the module "app"
//	main;libc!read 1         a function of another module
//	main;libc!? 1            a frame without a name
//	main@m.c:3;a@a.c:7 2     source lines
//	[incomplete];a;b 1       a stack that was cut short of its root
func Folded(t testing.TB, lines ...string) *profile.Profile {
	t.Helper()
	p := &profile.Profile{
		Inputs:  []profile.Input{{Recorder: profile.RecorderPerf}},
		Events:  []profile.Event{{Name: "cpu-clock", Unit: profile.Nanoseconds}},
		Threads: []profile.Thread{{PID: 1, TID: 1, Name: "app", Recorder: profile.RecorderPerf}},
	}
	b := foldedBuilder{t: t, profile: p, frames: map[string]profile.FrameID{}}
	for _, line := range lines {
		b.addSample(line)
	}
	return p
}

type foldedBuilder struct {
	t       testing.TB
	profile *profile.Profile
	frames  map[string]profile.FrameID // by their text
}

func (b *foldedBuilder) addSample(line string) {
	p := b.profile
	space := strings.LastIndexByte(line, ' ')
	if space < 0 {
		b.t.Fatalf("%q has no count", line)
	}
	count := b.positive(line[space+1:])
	s := profile.Sample{
		Time:    int64(p.Events[0].Weight),
		Weight:  uint64(count) * Period,
		Repeats: count - 1,
		CPU:     -1,
	}
	stack, isCut := strings.CutPrefix(line[:space], profile.IncompleteName+";")
	if isCut {
		s.Stop = profile.StackTruncated
	}
	for frame := range strings.SplitSeq(stack, ";") {
		s.Stack = p.Stacks.Push(s.Stack, b.frame(frame))
	}
	if err := p.Events[0].Add(&s); err != nil {
		b.t.Fatal(err)
	}
	p.Samples = append(p.Samples, s)
}

func (b *foldedBuilder) positive(digits string) uint32 {
	n, err := strconv.ParseUint(digits, 10, 32)
	if err != nil || n == 0 {
		b.t.Fatalf("%q is no positive number", digits)
	}
	return uint32(n)
}

func (b *foldedBuilder) frame(text string) profile.FrameID {
	if id, known := b.frames[text]; known {
		return id
	}
	id := profile.FrameID(len(b.profile.Frames))
	module, code, hasModule := strings.Cut(text, "!")
	if !hasModule {
		module, code = "app", text
	}
	frame := profile.Frame{Module: b.module(module), Status: profile.NameNotFound, Offset: cpu.FileOffset(id)}
	if code != "?" {
		frame.Status = profile.NameFound
		frame.Lines = []profile.Line{b.line(frame.Module, code)}
	}
	b.profile.Frames = append(b.profile.Frames, frame)
	b.frames[text] = id
	return id
}

func (b *foldedBuilder) line(module profile.ModuleID, code string) profile.Line {
	name, position, hasPosition := strings.Cut(code, "@")
	function := profile.Function{Name: name, SystemName: name, Module: module}
	if !slices.Contains(b.profile.Functions, function) {
		b.profile.Functions = append(b.profile.Functions, function)
	}
	line := profile.Line{Function: profile.FunctionID(slices.Index(b.profile.Functions, function))}
	if hasPosition {
		file, number, _ := strings.Cut(position, ":")
		line.File = file
		line.Line = b.positive(number)
	}
	return line
}

func (b *foldedBuilder) module(name string) profile.ModuleID {
	p := b.profile
	if id := slices.IndexFunc(p.Modules, func(m profile.Module) bool { return m.Name == name }); id >= 0 {
		return profile.ModuleID(id)
	}
	path := "/" + name
	info := profile.ModuleInfo{Name: name, Path: path, Status: profile.ModuleLoaded, Files: []string{path}}
	p.Modules = append(p.Modules, profile.Module{ModuleInfo: info})
	return profile.ModuleID(len(p.Modules) - 1)
}
