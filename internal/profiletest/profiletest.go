// Package profiletest makes profiles for tests and benchmarks.
package profiletest

import (
	"fmt"
	"math/rand/v2"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// A Size is how large a profile is to be.
type Size struct {
	Functions, Samples int
	Depth              int // the most frames in a stack
}

// Large is the size of a profile of a build that takes a minute.
var Large = Size{Functions: 10_000, Samples: 200_000, Depth: 40}

const (
	threads           = 3
	framesPerFunction = 4
	longestGap        = 1000 // between samples, in nanoseconds
)

// Random returns a profile that is the same for the same seed. It has two events, labels, sleeps, inlined functions,
// frames without a name, functions of one name, counted samples, and stacks that are cut or joined.
func Random(seed uint64, size Size) *profile.Profile {
	g := generator{random: rand.New(rand.NewPCG(seed, 0)), size: size}
	g.profile = &profile.Profile{
		Inputs: []profile.Input{{Recorder: profile.RecorderPerf}},
		Events: []profile.Event{{Name: "cpu-clock", Unit: profile.Nanoseconds}, {Name: "faults", Unit: "count"}},
	}
	for id, name := range []string{"app", "libc.so.6"} {
		info := profile.ModuleInfo{Name: name, Path: "/" + name, ID: []byte{byte(id)}, Status: profile.ModuleLoaded}
		g.profile.Modules = append(g.profile.Modules, profile.Module{ModuleInfo: info})
	}
	g.addFunctions()
	g.addFrames()
	g.addSamples()
	return g.profile
}

type generator struct {
	profile *profile.Profile
	random  *rand.Rand
	size    Size
	path    []profile.StackID // the last stack and its callers, outermost first
}

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *generator) addFunctions() {
	for id := range g.size.Functions {
		f := profile.Function{
			Name:   fmt.Sprintf("space::function%d(int)", id),
			Module: profile.ModuleID(g.random.IntN(len(g.profile.Modules))),
		}
		if g.oneIn(5) {
			f.Name = fmt.Sprintf("static%d.isra.0", id/8)
			f.Origin.File = fmt.Sprintf("/src/%d.c", id)
		}
		f.SystemName = f.Name
		g.profile.Functions = append(g.profile.Functions, f)
	}
}

func (g *generator) line() profile.Line {
	function := g.random.IntN(g.size.Functions)
	file := fmt.Sprintf("/src/%d.c", function)
	return profile.Line{Function: profile.FunctionID(function), File: file, Line: 1 + g.random.Uint32N(500)}
}

func (g *generator) addFrames() {
	for id := range uint64(framesPerFunction * g.size.Functions) {
		own := g.line()
		frame := profile.Frame{
			Module: g.profile.Functions[own.Function].Module,
			Status: profile.NameFound,
			Offset: cpu.FileOffset(16 * id),
			Lines:  []profile.Line{own},
		}
		switch {
		case g.oneIn(10):
			frame.Status = profile.NameNotFound
			frame.Lines = nil
		case g.oneIn(4):
			frame.Lines = []profile.Line{g.line(), own}
		}
		g.profile.Frames = append(g.profile.Frames, frame)
	}
}

// nextStack returns from a few calls and makes a few others, as a program does between two samples.
func (g *generator) nextStack() profile.StackID {
	const few = 5
	g.path = g.path[:max(len(g.path)-g.random.IntN(few), 0)]
	depth := min(len(g.path)+g.random.IntN(few), g.size.Depth)
	for len(g.path) < max(depth, 1) {
		var callers profile.StackID
		if len(g.path) > 0 {
			callers = g.path[len(g.path)-1]
		}
		frame := profile.FrameID(g.random.IntN(len(g.profile.Frames)))
		g.path = append(g.path, g.profile.Stacks.Push(callers, frame))
	}
	return g.path[len(g.path)-1]
}

func (g *generator) sample(time int64) profile.Sample {
	s := profile.Sample{
		Time:   time,
		Weight: 1 + g.random.Uint64N(longestGap),
		Stack:  g.nextStack(),
		Thread: profile.ThreadID(g.random.IntN(threads)),
		CPU:    -1,
	}
	switch {
	case g.oneIn(8):
		s.Stop = profile.NoUnwindInfo
	case g.oneIn(8) && len(g.path) > 1:
		s.Stop = profile.Joined
		s.Inferred = uint16(1 + g.random.IntN(len(g.path)-1))
	}
	return s
}

func (g *generator) addSamples() {
	p := g.profile
	var time int64
	for range g.size.Samples {
		time += 1 + g.random.Int64N(longestGap)
		s := g.sample(time)
		if g.oneIn(20) {
			s.Flags = profile.Asleep
			p.Sleeps = append(p.Sleeps, s)
			time = s.End()
			continue
		}
		if g.oneIn(10) {
			s.Event = 1
			s.Repeats = g.random.Uint32N(3)
			s.Labels = p.LabelSets.Add([]profile.Label{{Key: "tenant", Text: fmt.Sprint(g.random.IntN(3))}})
		}
		p.Events[s.Event].Samples += s.Count()
		p.Events[s.Event].Weight += s.Weight
		p.Samples = append(p.Samples, s)
	}
	for id := range profile.ThreadID(threads) {
		p.Threads = append(p.Threads, profile.Thread{PID: 1, TID: int32(id + 1), Name: fmt.Sprint("thread", id)})
		p.Lifetimes = append(p.Lifetimes, profile.Lifetime{Thread: id, End: time + 1})
	}
}
