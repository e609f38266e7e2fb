// Package quality says how far a profile can be trusted, and what to do about what is amiss.
package quality

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A Report is the quality of one event of a profile.
type Report struct {
	Samples  int
	Stops    [unwind.StopCount]int
	Findings []Finding // about the recording, then about stacks, then about names
}

// A Finding is something amiss. Its text may hold names from the input.
type Finding struct {
	Samples int // that are affected, if they can be counted
	Cause   string
	Remedy  string // empty if there is none
}

func (f Finding) String() string {
	if f.Remedy == "" {
		return f.Cause
	}
	return f.Cause + ": " + f.Remedy
}

// A cause groups incomplete stacks that have one explanation.
type cause struct {
	stop   unwind.Stop
	module profile.ModuleID // of the outermost frame, where it matters
	copied int              // size of the stack copy; 0 if the kernel could not fill it
}

// Of examines the samples of an event.
func Of(p *profile.Profile, event profile.EventID) Report {
	var q Report
	through := make([]int32, p.Stacks.Len()) // samples that end in each stack
	outermost := outermostFrames(&p.Stacks)
	causes, skipping, lackingJIT := map[cause]int{}, 0, 0
	for i := range p.Samples {
		s := &p.Samples[i]
		if s.Event != event {
			continue
		}
		q.Samples += s.Count()
		q.Stops[s.Stop] += s.Count()
		// The program that started the recorded one is in no mapping, and nothing can be done about it.
		if s.Stop != unwind.InExec || s.Stack == 0 || p.Frames[outermost[s.Stack]].Module != profile.NoModule {
			through[s.Stack]++
		}
		if s.Flags&profile.SkipsCaller != 0 {
			skipping++
		}
		if s.Flags&profile.MayLackJIT != 0 && s.Stop.Incomplete() && s.Stop != unwind.StackTruncated && s.Stop != unwind.JoinedInPart {
			lackingJIT++
		}
		if s.Stop != unwind.Complete && s.Stop != unwind.Joined {
			causes[causeOf(p, s, outermost)]++
		}
	}

	for _, warning := range p.Warnings {
		q.Findings = append(q.Findings, Finding{Cause: warning})
	}
	if p.Lost > 0 {
		q.Findings = append(q.Findings, Finding{Cause: "the recorder lost " + text.Plural(p.Lost, "record"), Remedy: "record at a lower rate (-F), or give perf a larger buffer (-m 64M)"})
	}
	if p.Throttled > 0 {
		q.Findings = append(q.Findings, Finding{Cause: "the kernel throttled sampling " + text.Plural(p.Throttled, "time"), Remedy: "record at a lower rate (-F)"})
	}
	for _, c := range slices.SortedFunc(maps.Keys(causes), func(a, b cause) int {
		return cmp.Or(causes[b]-causes[a], int(a.stop)-int(b.stop), int(a.module-b.module), a.copied-b.copied)
	}) {
		what, remedy := explain(p, c)
		q.Findings = append(q.Findings, Finding{causes[c], text.Share(causes[c], q.Samples) + " of stacks " + what, remedy})
	}
	if n := q.Stops[unwind.JoinedInPart]; n > 0 {
		q.Findings = append(q.Findings, Finding{n, text.Share(n, q.Samples) + " of stacks are among those cut, and have callers inferred from other samples", "pass --no-join to leave them out"})
	}
	if skipping > 0 {
		q.Findings = append(q.Findings, Finding{skipping,
			text.Share(skipping, q.Samples) + " of stacks lack the caller of a function that had no frame pointer", remedyDWARF})
	}
	if lackingJIT > 0 {
		q.Findings = append(q.Findings, Finding{lackingJIT, text.Share(lackingJIT, q.Samples) + " of stacks end in or near generated code, so JIT information may be incomplete", "have the runtime keep frame pointers and list all its code"})
	}
	q.Findings = append(q.Findings, moduleFindings(p, through, q.Samples)...)
	return q
}

// outermostFrames returns the outermost frame of each stack, by StackID.
func outermostFrames(stacks *profile.Stacks) []profile.FrameID {
	frames := make([]profile.FrameID, stacks.Len())
	for id := 1; id < len(frames); id++ {
		callers, frame := stacks.Pop(profile.StackID(id))
		if callers != 0 {
			frame = frames[callers]
		}
		frames[id] = frame
	}
	return frames
}

func causeOf(p *profile.Profile, s *profile.Sample, outermost []profile.FrameID) cause {
	c := cause{stop: s.Stop, module: profile.NoModule}
	switch s.Stop {
	case unwind.StackTruncated, unwind.JoinedInPart:
		if c.stop = unwind.StackTruncated; s.Flags&profile.ShortCopy == 0 {
			c.copied = p.Events[s.Event].StackCopy
		}
	case unwind.NoUnwindInfo, unwind.BadELF, unwind.Unsupported:
		if s.Stack != 0 {
			c.module = p.Frames[outermost[s.Stack]].Module
		}
	case unwind.MapMissing:
		if s.Flags&profile.Chained != 0 {
			c.stop = unwind.NoFramePointer
		}
	}
	return c
}

const (
	remedyDWARF  = "use stackloom record, or perf record --call-graph dwarf"
	remedyLost   = "if they are many, record at a lower rate (-F), or give perf a larger buffer (-m 64M)"
	maxStackCopy = 65528
)

func explain(p *profile.Profile, c cause) (what, remedy string) {
	var module profile.Module
	where := "code"
	if c.module != profile.NoModule {
		module = p.Modules[c.module]
		where = module.Name
	}
	switch c.stop {
	case unwind.StackTruncated:
		return explainTruncation(c.copied)
	case unwind.NoUnwindInfo:
		switch {
		case module.Kind == profile.Generated:
			return "end in generated code that keeps no frame pointer", "tell the runtime to keep it (Java: -XX:+PreserveFramePointer)"
		case len(module.Files) == 0 && c.module != profile.NoModule:
			return "end in " + where + ", whose file is not at hand", module.Remedy
		}
		return "end in " + where + " where it has no unwind information", "build it with -fasynchronous-unwind-tables, or supply its debug file with --symbols"
	case unwind.BadELF:
		return "end in " + where + ", whose unwind information is damaged", "supply a sound copy with --symbols"
	case unwind.Unsupported:
		return "end in " + where + " of an architecture or with unwind information that is not supported", "use perf record --call-graph fp"
	case unwind.NoFramePointer:
		return "end in code that keeps no frame pointer", remedyDWARF + ", or build with -fno-omit-frame-pointer"
	case unwind.MapMissing:
		return "lead to an address in no known code, as happens when mappings were lost", remedyLost
	case unwind.InExec:
		return "end at a call of exec, which had already discarded the callers", ""
	case unwind.MemoryUnreadable, unwind.StackBelowSP:
		return "go on in memory that was not copied (a signal stack or a coroutine)", "use perf record --call-graph fp to follow them"
	case unwind.StackSwitch:
		return "end where the thread changed stacks (cgo, Go's scheduler or collector, a system call in Wine)", "for Go, with perf record --call-graph fp, chains go on across most such switches"
	case unwind.MaxFrames:
		return "are deeper than the limit", fmt.Sprintf("raise kernel.perf_event_max_stack, or use stackloom record (up to %d frames)", unwind.MaxDepth)
	case unwind.RepeatedFrame:
		return "end where the unwind information makes no progress", "use perf record --call-graph fp"
	case unwind.CutByRecorder:
		return "were collected while recording, and stop short of their root", "with perf, record with --call-graph dwarf; with simpleperf, with --no-cut-samples or --post-unwind=yes; on Windows, with larger buffers"
	case unwind.NoRegisters:
		return "lack the registers to start from", "record without --user-regs"
	case unwind.NoCallGraph:
		return "were recorded without callers", remedyDWARF + ", or on Windows with stack walking"
	}
	return "are in damaged records", "record again"
}

func explainTruncation(copied int) (what, remedy string) {
	if copied == 0 {
		return "end at a page of the stack that the kernel could not copy", "use perf record --call-graph fp if they matter"
	}
	what = fmt.Sprintf("were cut at %d KB", (copied+512)/1024)
	if copied < 1024 {
		what = fmt.Sprintf("were cut at %d bytes", copied)
	}
	// The registers count towards the record's size, so the kernel gives a little less than the most.
	if copied >= maxStackCopy-1024 {
		return what + ", the most that the kernel copies", "build with -fno-omit-frame-pointer, and use stackloom record or perf record --call-graph fp"
	}
	return what, fmt.Sprintf("%s,%d", remedyDWARF, min(max(4*copied, 8192), maxStackCopy))
}

// moduleFindings reports the modules with unnamed frames, and those whose files are unverified.
func moduleFindings(p *profile.Profile, through []int32, samples int) (findings []Finding) {
	unnamed := samplesWithUnnamedFrames(p, through)
	for id, m := range p.Modules {
		if m.Kind == profile.Generated && m.Reason == "" {
			m.Reason, m.Remedy = "the runtime's list lacks them, perhaps as they were freed before it was written", "use jitdump, which lists all code"
		}
		switch {
		case m.Status == symbol.ModulePending:
			findings = append(findings, Finding{unnamed[id], "the names of " + m.Path + " are still loading", ""})
		case unnamed[id] > 0:
			what := fmt.Sprintf("%s of stacks have unnamed frames in %s (%s)", text.Share(unnamed[id], samples), m.Path, cmp.Or(m.Reason, "no symbol covers them"))
			findings = append(findings, Finding{unnamed[id], what, cmp.Or(m.Remedy, "supply fuller debug information with --symbols")})
		case m.Status == symbol.ModuleLoaded && m.Degraded:
			findings = append(findings, Finding{Cause: m.Path + " is named only in part (" + m.Reason + ")", Remedy: m.Remedy})
		}
		if m.Unverified {
			findings = append(findings, Finding{Cause: m.Files[0] + " is unverified: the recording has no build id for " + m.Name + ", and only the segments were compared",
				Remedy: "record with --buildid-mmap"})
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Samples - a.Samples })
	if n := unnamed[len(p.Modules)]; n > 0 {
		findings = append(findings, Finding{n, text.Share(n, samples) + " of stacks have a frame outside all recorded mappings", remedyLost})
	}
	return findings
}

// samplesWithUnnamedFrames counts by module, with profile.NoModule last. It turns through into the counts of whole subtrees.
func samplesWithUnnamedFrames(p *profile.Profile, through []int32) []int {
	type node struct{ Parent, Step uint32 }
	nodes := make([]node, p.Stacks.Len())
	for id := 1; id < len(nodes); id++ {
		callers, frame := p.Stacks.Pop(profile.StackID(id))
		nodes[id] = node{uint32(callers), uint32(frame)}
	}
	for id := len(nodes) - 1; id > 0; id-- {
		through[nodes[id].Parent] += through[id]
	}
	const named = -1
	slots := make([]int32, len(p.Frames))
	for id, frame := range p.Frames {
		switch slots[id] = int32(frame.Module); {
		case len(frame.Lines) > 0:
			slots[id] = named
		case frame.Module == profile.NoModule:
			slots[id] = int32(len(p.Modules))
		}
	}
	counts := make([]int, len(p.Modules)+1)
	counted := make([]uint32, len(nodes)) // the nearest node above or at each one that added to a count
	for id := 1; id < len(nodes); id++ {
		slot, above := slots[nodes[id].Step], counted[nodes[id].Parent]
		if counted[id] = above; slot == named {
			continue
		}
		for above != 0 && slots[nodes[above].Step] != slot {
			above = counted[nodes[above].Parent]
		}
		if above == 0 {
			counts[slot] += int(through[id])
			counted[id] = uint32(id)
		}
	}
	return counts
}
