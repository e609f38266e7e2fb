package modules

import (
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/internal/runtimes/known"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A Machine is the recorded machine at one moment: its processes, and the modules that they have mapped.
// It has to be given the records of one recording in time order. It belongs to one goroutine.
type Machine struct {
	Processes *process.Table
	// Info is what the recording has said of itself so far. The caller keeps it up to date.
	Info recording.Info
	// Warnings says what is wrong with the names that the recording carries.
	Warnings []string

	table     *Table
	saved     map[savednames.Key]*savednames.Module
	followers []runtimes.Follower
	kernel    *recording.Mapping   // of the kernel proper
	kallsyms  func() *kallsyms.Map // the recording's own list, or nil
}

// NewMachine starts on a recording.
func (t *Table) NewMachine(info recording.Info) *Machine {
	machine := &Machine{Processes: process.NewTable(), Info: info, table: t}
	machine.readSavedNames()
	followed := &runtimes.Recording{
		Info:       &machine.Info,
		Folders:    t.options.Symbols.Paths,
		Sysroot:    t.options.Symbols.Sysroot,
		Saved:      machine.saved,
		ImageAt:    machine.imageAt,
		PlaceImage: t.resolver.Finder().PlaceImage,
	}
	for _, runtime := range known.Runtimes {
		if runtime.Follow != nil {
			machine.followers = append(machine.followers, runtime.Follow(followed))
		}
	}
	return machine
}

// readSavedNames leaves the recording to be named from files if its own names cannot be read.
func (machine *Machine) readSavedNames() {
	if machine.Info.Names == nil {
		return
	}
	var err error
	machine.saved, err = savednames.Decode(machine.Info.Names)
	if err != nil {
		machine.Warnings = append(machine.Warnings, "the names in the recording are not used, as "+err.Error())
	}
}

func (machine *Machine) imageAt(pid int32, address uint64) (start, end uint64, found bool) {
	mapping, _ := machine.Processes.Space(pid).Find(address)
	module := Of(unwind.Site{Module: mapping.Module})
	return mapping.Start, mapping.End, module != nil && module.first.Image != nil
}

// Apply makes the change of a record that is no sample.
func (machine *Machine) Apply(r *recording.Record) {
	switch change := r.Change.(type) {
	case *recording.Mapping:
		machine.addMapping(r, machine.claim(r, change), nil)
	case *recording.Comm:
		machine.Processes.Rename(r.PID, r.TID, change)
	case *recording.Fork:
		machine.Processes.Fork(r.PID, r.TID, change)
	case recording.NextRun:
		machine.Processes.ForgetProcesses()
	}
}

// addMapping takes the file that a recorder has opened for the mapping, or nil.
func (machine *Machine) addMapping(r *recording.Record, claim runtimes.Claim, opened *OpenedFile) {
	m := claim.Mapping
	if m == nil || m.Size == 0 {
		return
	}
	var module *Module
	if claim.Code != nil {
		module = machine.codeModule(claim)
	} else if m.Code {
		module = machine.fileModule(claim, r.Time, opened)
	}
	if m.Code {
		machine.Processes.Map(r.PID, m, module.unwinding)
	} else {
		machine.Processes.Map(r.PID, m, nil)
	}
}

// claim returns what a runtime makes of a mapping, or else the mapping as it is.
func (machine *Machine) claim(r *recording.Record, m *recording.Mapping) runtimes.Claim {
	if claim := machine.runtimeClaim(r, m); claim != nil {
		return *claim
	}
	if m.Kernel {
		return runtimes.Claim{Mapping: m, Kind: profile.Kernel}
	}
	return runtimes.Claim{Mapping: m, Kind: profile.Native}
}

func (machine *Machine) runtimeClaim(r *recording.Record, m *recording.Mapping) *runtimes.Claim {
	for _, follower := range machine.followers {
		if claim := follower.Claim(r, m); claim != nil {
			return claim
		}
	}
	return nil
}

func (machine *Machine) newModule(key savednames.Key, claim runtimes.Claim) *Module {
	m := &Module{
		Number: len(machine.table.byFile) + len(machine.table.byCode) + 1,
		Key:    key,
		Kind:   claim.Kind,
		Code:   claim.Code,
		Saved:  machine.saved[key],
		first:  claim.Mapping,
		group:  claim.Group,
	}
	m.unwinding = unwind.NewModule(m)
	return m
}

func (machine *Machine) codeModule(claim runtimes.Claim) *Module {
	m := machine.table.byCode[claim.Code]
	if m == nil {
		m = machine.newModule(claim.Code.Key(), claim)
		machine.table.byCode[claim.Code] = m
	}
	return m
}

func isKernelProper(m *recording.Mapping) bool {
	return m.Kernel && m.Image == nil && strings.HasPrefix(m.Path, kernel.Path)
}

// fileModule returns the module of a mapping that was made at a time.
func (machine *Machine) fileModule(claim runtimes.Claim, time int64, opened *OpenedFile) *Module {
	if isKernelProper(claim.Mapping) {
		machine.kernel = claim.Mapping
	}
	key := machine.keyOf(claim.Mapping)
	key.opened = opened
	table := machine.table
	if m := table.byFile[key]; m != nil {
		return m
	}
	m := machine.newModule(key.Key, claim)
	m.opened = opened
	m.FilesMayAdd = table.options.hasPlaces() || !saysAll(m.Saved)
	m.fitsSaved = sync.OnceValue(m.hasSavedCode)
	spec := machine.specOf(m, time)
	m.files = sync.OnceValue(func() *resolve.Module { return table.resolver.Register(spec()) })
	table.byFile[key] = m
	return m
}

// saysAll reports whether the saved names are all that any file could say.
func saysAll(saved *savednames.Module) bool {
	return saved.NamesAll() && saved.Info.Lines > 0 && saved.Info.Reason == ""
}

func (machine *Machine) keyOf(m *recording.Mapping) fileKey {
	key := fileKey{
		Key:     savednames.Key{Path: m.Path, Device: m.Device, Inode: m.Inode, Generation: m.Generation},
		host:    machine.Info.Host,
		release: machine.Info.Release,
	}
	const isImage = 1 << 32
	switch {
	case m.Image != nil:
		key.Place = isImage | uint64(m.Image.Timestamp)
	case isKernelProper(m):
		key.Path = kernel.Path
		key.Place = m.Offset
	case m.Kernel:
		key.Path += m.Function
		key.Place = m.Start
	case m.IsVDSO():
		key.Place = uint64(m.WordSize())
	case pathname.IsArchive(m.Path): // which holds several libraries
		key.Place = m.Offset
	}
	key.BuildID = string(m.BuildID)
	if !machine.Info.Growing { // or the key would depend on how far the reader is ahead
		key.BuildID += string(machine.Info.BuildID(key.Path))
	}
	if machine.Info.Simpleperf || machine.Info.Growing || machine.saved != nil {
		key.machine = machine
	}
	return key
}
