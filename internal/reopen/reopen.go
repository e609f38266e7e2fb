// Package reopen opens the binaries of a finished profile again, for what a profile does not hold: their
// instructions, and what they say of their source files. It never gives out a file of another build.
package reopen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/memo"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// Options says where binaries are sought. They are those of the analysis.
type Options struct {
	Symbols []string
	Sysroot string
	Cache   string
}

// ErrNoBinary is said of code that was not mapped from a binary, such as the kernel's or a JIT compiler's.
var ErrNoBinary = errors.New("the code is of no binary")

// Binaries is those of one profile, each opened when it is first asked for.
// Goroutines may share it. Its owner closes it, which ends all that it has returned.
type Binaries struct {
	profile *profile.Profile
	finder  *locate.Finder
	reader  *naming.Reader
	opened  memo.Map[profile.ModuleID, outcome]
}

type outcome struct {
	binary *Binary
	err    error
}

// New opens nothing yet.
func New(ctx context.Context, p *profile.Profile, options Options) *Binaries {
	finder := locate.NewFinder(ctx, locate.Options{Paths: options.Symbols, Sysroot: options.Sysroot, Download: true})
	reader := naming.NewReader(ctx, finder, naming.Options{Cache: options.Cache})
	return &Binaries{profile: p, finder: finder, reader: reader}
}

// Close releases the files.
func (b *Binaries) Close() { b.reader.Close() }

// Open returns a module's binary. The error is ErrNoBinary, or a *locate.Problem if there is a remedy.
func (b *Binaries) Open(module profile.ModuleID) (*Binary, error) {
	if module == profile.NoModule || b.profile.Modules[module].Kind != profile.Native {
		return nil, ErrNoBinary
	}
	opened := b.opened.Value(module, func() (o outcome) {
		o.err = workers.Guard(func() (err error) {
			o.binary, err = b.open(module)
			return err
		})
		return o
	})
	return opened.binary, opened.err
}

func (b *Binaries) open(id profile.ModuleID) (*Binary, error) {
	module := &b.profile.Modules[id]
	if module.Status == profile.ModuleMismatch {
		return nil, &locate.Problem{Reason: module.Reason, Remedy: module.Remedy, Mismatch: true}
	}
	found := b.find(module)
	if err := found.WhyUnusable(); err != nil {
		return nil, err
	}
	contents, err := b.reader.ContentsOf(found)
	if err != nil {
		return nil, &locate.Problem{Reason: "the file is missing", Remedy: locate.RemedyImage}
	}
	binary := &Binary{contents: contents, Unverified: module.Unverified}
	_ = contents.Prepare(nil) // the profile has what limits the names
	if found.Image == nil {
		return binary, nil
	}
	binary.image = found.Image.File
	if found.Debug != nil {
		binary.debug = found.Debug.File
	}
	if found.PDB != nil {
		binary.procedures = sync.OnceValue(binary.listProcedures)
	}
	if found.Windows {
		binary.Base = found.Image.Header().Base
	}
	if info, err := os.Stat(found.Image.Path); err == nil {
		binary.Written = info.ModTime()
	}
	if len(module.ID) > 0 {
		return binary, nil
	}
	isCopy := found.Image.Path != module.Path
	binary.Unverified = binary.Unverified || isCopy
	if !isCopy && b.isAfterRecording(binary.Written) || !b.agreesWithFrames(binary, id) {
		reason := fmt.Sprintf("%s has changed since it was recorded", found.Image.Path)
		return nil, &locate.Problem{Reason: reason, Remedy: locate.RemedyImage, Mismatch: true}
	}
	return binary, nil
}

// find returns files that are asked by address, not by the offsets of a mapping.
func (b *Binaries) find(module *profile.Module) *locate.Files {
	wanted := &locate.Binary{Path: module.Path, ID: module.ID}
	wanted.Placement = locate.Part{Offset: module.Offset, Size: module.Size}
	if pathname.IsWindows(module.Path) {
		wanted.Placement = locate.Whole{Size: module.Size}
	}
	if module.Path == "[vdso]" && len(module.ID) > 0 {
		const wordSize = 8
		wanted.Copy = locate.CopyOf(host.VDSO(wordSize))
	}
	found := b.finder.Find(wanted)
	if found.Image != nil {
		return b.finder.FindFor(found.Image, nil)
	}
	b.finder.FindPDB(found)
	return found
}

// isAfterRecording is false if the recording does not say when it was made.
func (b *Binaries) isAfterRecording(moment time.Time) bool {
	p := b.profile
	var length time.Duration // a recorded build may write the programs that it then runs
	if len(p.Samples) > 0 {
		length = time.Duration(max(p.Samples[len(p.Samples)-1].Time-p.Samples[0].Time, 0))
	}
	mayHaveSeenIt := func(input profile.Input) bool {
		return input.Start.IsZero() || !moment.After(input.Start.Add(length))
	}
	return len(p.Inputs) > 0 && !slices.ContainsFunc(p.Inputs, mayHaveSeenIt)
}

// agreesWithFrames reports whether a binary has its functions and lines where the profile has them.
func (b *Binaries) agreesWithFrames(binary *Binary, module profile.ModuleID) bool {
	for i := range b.profile.Frames {
		frame := &b.profile.Frames[i]
		if frame.Module != module || len(frame.Lines) == 0 {
			continue
		}
		chain, start := binary.Lookup(frame.Address)
		if len(chain) == 0 { // it may have been stripped since
			continue
		}
		hasLine := func(f debuginfo.Frame) bool { return f.Line == 0 || f.Line == frame.Lines[0].Line }
		hasMoved := frame.Start != 0 && start != frame.Start
		if hasMoved || frame.Lines[0].Line != 0 && !slices.ContainsFunc(chain, hasLine) {
			return false
		}
	}
	return true
}
