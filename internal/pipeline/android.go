package pipeline

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// An embeddedTable names offsets by the symbols that simpleperf put into the recording.
type embeddedTable struct {
	symbols   interval.Index[string]
	toAddress uint64
}

// embeddedSymbols returns nil if the recording lists none for the mapping.
func embeddedSymbols(from recording.Embedded, path string, m *recording.Mapping) symbol.Table {
	list := from.Symbols(path)
	if list == nil || len(list.Symbols) == 0 {
		return nil
	}
	entries := make([]interval.Entry[string], len(list.Symbols))
	for i, s := range list.Symbols {
		entries[i] = interval.Entry[string]{Start: s.Address, End: s.Address + s.Size, Value: s.Name}
	}
	t := &embeddedTable{symbols: interval.NewIndex(entries)}
	if !list.HasLowestAt {
		list.LowestAt = m.Offset // in old files, the mapping starts at the lowest address
	}
	switch {
	case list.Kind == recording.ForKernelModule:
		t.toAddress = list.Lowest - list.LowestAt - m.Start
	case list.Kind == recording.ForELF && !m.Generated:
		t.toAddress = list.Lowest - list.LowestAt
	}
	return t
}

func (t *embeddedTable) Lookup(offset uint64) (symbol.Entry, bool) {
	if found := t.symbols.Last(offset + t.toAddress); found != nil {
		return symbol.Entry{Name: found.Value, Start: found.Start - t.toAddress}, true
	}
	return symbol.Entry{}, false
}

func isBytecode(path string) bool {
	return slices.ContainsFunc([]string{".dex", ".vdex", ".jar"}, func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}

// jitCacheName is the one module that stands for ART's many symbol files.
func jitCacheName(path string) string {
	switch {
	case strings.Contains(path, "_jit_zygote_cache"):
		return "[JIT zygote cache]"
	case strings.Contains(path, "_jit_app_cache"), strings.Contains(path, "TemporaryFile-"):
		return "[JIT app cache]"
	}
	return path
}

// deviceStops are the reasons for the error codes of Android's unwinder.
var deviceStops = []profile.Stop{
	profile.Complete, profile.StackTruncated, profile.NoUnwindInfo, profile.Unsupported,
	profile.MapMissing, profile.MaxFrames, profile.RepeatedFrame, profile.BadELF,
}

func deviceStop(code int) profile.Stop {
	if code < len(deviceStops) {
		return deviceStops[code]
	}
	return profile.CutByRecorder
}

// hideInterpreter drops each run of ART's own frames that borders on a Java method:
// they are how one method calls the next, and would bury the methods.
func hideInterpreter(p *profile.Profile) {
	if !slices.ContainsFunc(p.Modules, func(m profile.Module) bool { return strings.HasPrefix(m.Name, "libart") }) {
		return
	}
	const native, java, runtime, trampoline = 0, 1, 2, 3
	roles := make([]uint8, len(p.Frames))
	for id, f := range p.Frames {
		switch name := p.ModuleName(f.Module); {
		case len(f.Lines) > 0 && strings.HasSuffix(p.Functions[f.Lines[len(f.Lines)-1].Function].Name, "jni_trampoline"):
			roles[id] = trampoline
		case name == "libart.so" || name == "libartd.so":
			roles[id] = runtime
		case f.Module != profile.NoModule && (p.Modules[f.Module].Kind == profile.Bytecode || p.Modules[f.Module].Kind == profile.Generated):
			roles[id] = java
		}
	}
	rewriteStacks(p, func(id profile.FrameID) bool { return roles[id] == java }, func(s *profile.Sample, frames []profile.FrameID) []profile.FrameID {
		var kept []profile.FrameID
		inferredFrom := len(frames) - int(s.Inferred)
		for i := 0; i < len(frames); {
			end := i
			for end < len(frames) && roles[frames[end]] >= runtime {
				end++
			}
			hidden := i > 0 && roles[frames[i-1]] == java || end < len(frames) && roles[frames[end]] == java
			for end = max(end, i+1); i < end; i++ {
				// What a JNI trampoline calls is a native method, even if ART supplies it.
				isMethod := roles[frames[i]] < runtime || i+1 < len(frames) && roles[frames[i+1]] == trampoline
				if hidden && !isMethod || len(kept) > 0 && isReplacedOnStack(p, frames[i], kept[len(kept)-1]) {
					if i >= inferredFrom {
						s.Inferred--
					}
				} else {
					kept = append(kept, frames[i])
				}
			}
		}
		return kept
	})
}

// isReplacedOnStack reports whether an interpreted method has merely gone on in its own compiled code.
func isReplacedOnStack(p *profile.Profile, caller, callee profile.FrameID) bool {
	outer, inner := &p.Frames[caller], &p.Frames[callee]
	return len(outer.Lines) > 0 && len(inner.Lines) > 0 && p.Modules[outer.Module].Kind == profile.Bytecode && p.Modules[inner.Module].Kind == profile.Generated &&
		p.Functions[outer.Lines[0].Function].Name == p.Functions[inner.Lines[0].Function].Name
}
