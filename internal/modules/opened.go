package modules

import (
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// An OpenedFile is what a recorder found behind a mapping of code, at the time that it was made.
// Each is a module of its own, so a file that is overwritten becomes another module although its inode stays.
type OpenedFile struct {
	Image   []byte // nil if it could not be opened, or is no object file
	BuildID []byte
	// Generated is set if it is known to be no object file. Its code is then unwound by frame pointer.
	Generated bool

	used atomic.Bool
}

// Used reports whether a stack has passed through the file.
func (f *OpenedFile) Used() bool { return f.used.Load() }

// object does without the resolver, whose search for debug files would keep a recorder from its samples.
func (f *OpenedFile) object() object.File {
	f.used.Store(true)
	file, err := object.Parse(f.Image)
	if err != nil {
		return nil
	}
	return file
}

// ApplyOpened is Apply for the record of a mapping of code, whose file a recorder has tried to open.
func (machine *Machine) ApplyOpened(r *recording.Record, m *recording.Mapping, file *OpenedFile) {
	if file.Image == nil { // a binary is one even at a path that looks anonymous, such as that of a memfd
		if claim := machine.runtimeClaim(r, m); claim != nil {
			machine.addMapping(r, *claim, nil)
			return
		}
	}
	claim := runtimes.Claim{Mapping: m, Kind: profile.Native}
	if file.Generated {
		claim.Kind = profile.Generated
	}
	machine.addMapping(r, claim, file)
}
