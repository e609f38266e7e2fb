// Package kernel names kernel addresses. It picks a symbol list that belongs to the
// recorded kernel, and allows for the addresses being chosen anew at each boot.
package kernel

import (
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/recording"
)

// Path is what perf calls the kernel proper. In a mapping, the name of a reference symbol follows it.
const Path = "[kernel.kallsyms]"

const (
	runningList  = "/proc/kallsyms"
	remedyList   = "copy /proc/kallsyms as root on the recorded machine, and pass it with --kallsyms"
	remedyHidden = "run as root, or lower kernel.kptr_restrict"
)

// A Kernel is the one that a recording saw.
type Kernel struct {
	Lists     *Lists
	Recording host.Recording
	ID        []byte
	Core      *recording.Mapping   // of the kernel proper
	Embedded  func() *kallsyms.Map // the recording's own list, or nil
}

// Table returns the names for a mapping of the kernel or of one of its modules, which has the given build id.
func (k Kernel) Table(m *recording.Mapping, id []byte) (naming.Table, error) {
	if m.Function != "" {
		return oneFunction{Name: m.Function, Start: m.Start}, nil
	}
	if k.Embedded != nil && k.Lists.chosen == "" && k.Embedded().Len() > 0 {
		return table{symbols: k.Embedded(), madeWithRecording: true}, nil
	}
	if k.Core == nil {
		k.Core = &recording.Mapping{}
	}
	paths, failure := k.candidates()
	for _, path := range paths {
		t, err := k.tableFrom(path, m, id)
		if err == nil {
			return t, nil
		}
		if path == runningList {
			return nil, err
		}
		failure = cmp.Or(failure, err)
	}
	return nil, failure
}

// candidates returns the lists to try, and why the running kernel's is not among them.
func (k Kernel) candidates() (paths []string, excluded error) {
	if k.Lists.chosen != "" {
		return []string{k.Lists.chosen}, nil
	}
	// perf's own copy comes first: the kernel needs tens of milliseconds to print its list.
	if len(k.ID) > 0 {
		copied := filepath.Join(host.PerfCache(), Path, hex.EncodeToString(k.ID), "kallsyms")
		if _, err := os.Stat(copied); err == nil {
			paths = append(paths, copied)
		}
	}
	running := host.BuildIDInNotes("/sys/kernel/notes")
	if k.Recording.OtherKernel() || len(k.ID) > 0 && running != nil && !elf.SameBuildID(running, k.ID) {
		reason := strings.TrimSpace("the recording is of another kernel " + k.Recording.Release())
		return paths, mismatch(reason)
	}
	return append(paths, runningList), nil
}

func (k Kernel) tableFrom(path string, m *recording.Mapping, id []byte) (naming.Table, error) {
	symbols, err := k.Lists.load(path)
	if err != nil {
		return nil, err
	}
	shift, err := k.shift(path, symbols)
	if err != nil {
		return nil, err
	}
	if m == k.Core {
		return table{symbols: symbols, shift: shift, madeWithRecording: path == k.Lists.chosen}, nil
	}
	name := moduleName(m.Path)
	start, listed := symbols.ModuleStart(name)
	if !listed {
		return nil, &locate.Problem{
			Reason: path + " does not list the module",
			Remedy: "load the module, or " + remedyList,
		}
	}
	loaded := host.ModuleID(name)
	if path != k.Lists.chosen && len(id) > 0 && loaded != nil && !elf.SameBuildID(loaded, id) {
		return nil, mismatch("another build of the module is loaded now")
	}
	const pageMask = 4<<10 - 1 // a module's code starts on a page of its own
	return table{symbols: symbols, shift: start&^pageMask - m.Start&^pageMask, module: name}, nil
}

// shift returns what to add to a recorded address of the kernel proper to get one of the list.
func (k Kernel) shift(path string, symbols *kallsyms.Map) (uint64, error) {
	reference := strings.TrimPrefix(k.Core.Path, Path)
	recorded := k.Core.Offset
	listed, known := symbols.Landmark(reference)
	if !known || recorded == 0 {
		if path == k.Lists.chosen || path == runningList && k.Recording.SameKernel() && k.Recording.ThisBoot(0) {
			return 0, nil
		}
		return 0, &locate.Problem{Reason: "the recording does not say where the kernel was loaded", Remedy: remedyList}
	}
	shift := listed - recorded
	if !k.isOfThisKernel(path, symbols, shift) {
		return 0, mismatch(path + " is of another kernel than the recording")
	}
	return shift, nil
}

// isOfThisKernel goes by the build id if that chose the list, else by the kernel's size, and else by its release.
func (k Kernel) isOfThisKernel(path string, symbols *kallsyms.Map, shift uint64) bool {
	isChosen := path == k.Lists.chosen
	if len(k.ID) > 0 && !isChosen {
		return true
	}
	if fits, measurable := k.endsAlike(symbols, shift); measurable {
		return fits
	}
	return isChosen || k.Recording.SameKernel()
}

// endsAlike compares the size of the kernel in the recording with that in a list.
// Recent versions of perf map it up to _edata or _etext; old ones up to the modules.
func (k Kernel) endsAlike(symbols *kallsyms.Map, shift uint64) (fits, measurable bool) {
	const plausibleSize = 256 << 20
	if k.Core.Size >= plausibleSize {
		return false, false
	}
	for _, name := range []string{"_etext", "_edata"} {
		if end, ok := symbols.Landmark(name); ok {
			measurable = true
			fits = fits || end == k.Core.Start+k.Core.Size+shift
		}
	}
	return fits, measurable
}

func mismatch(reason string) error {
	return &locate.Problem{Reason: reason, Remedy: remedyList, Mismatch: true}
}

// moduleName turns /lib/modules/…/snd-pcm.ko.xz or [snd_pcm] into snd_pcm.
func moduleName(path string) string {
	name, _, _ := strings.Cut(strings.Trim(pathname.Base(path), "[]"), ".ko")
	return strings.ReplaceAll(name, "-", "_")
}

// oneFunction names a mapping that is one function.
type oneFunction naming.Entry

func (f oneFunction) Lookup(uint64) (naming.Entry, bool) { return naming.Entry(f), true }

// A table names addresses from a list, in which they lie higher by shift.
type table struct {
	symbols *kallsyms.Map
	shift   uint64
	module  string
	// madeWithRecording is set for a list in which even code that comes and goes is in its place.
	madeWithRecording bool
}

func (t table) Lookup(address uint64) (naming.Entry, bool) {
	found, ok := t.symbols.Lookup(address + t.shift)
	// Padding is never run. This is a function interrupted at its first byte, and taken for a caller.
	if strings.HasPrefix(found.Name, "__pfx_") || strings.HasPrefix(found.Name, "__cfi_") {
		if next, _ := t.symbols.Lookup(address + t.shift + 1); next.Offset == 0 {
			found = next
		}
	}
	return naming.Entry{Name: found.Name, Start: address - found.Offset}, ok && t.mayName(found.Module)
}

// mayName reports whether the symbols of a module count. Those of another are only in place in a list of the same boot.
func (t table) mayName(module string) bool {
	if module == t.module {
		return true
	}
	isSameBoot := t.module == "" && t.shift == 0
	return isSameBoot && (t.madeWithRecording || !isTransient(module))
}

// isTransient reports whether a list's name for a module stands for code that the kernel generates and frees.
func isTransient(module string) bool {
	return module == "bpf" || strings.HasPrefix(module, "__builtin__")
}
