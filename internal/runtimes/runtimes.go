// Package runtimes is what stackloom needs of a runtime whose code is not simply that of the binaries which it maps:
// a just-in-time compiler, an interpreter, or the loader of another system. Each has a folder below this one, and a
// line in package known.
package runtimes

import (
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// A Runtime is the steps that one runtime adds to an analysis. Either may be nil.
type Runtime struct {
	Kind profile.RuntimeKind // empty if it serves several
	// Follow returns what looks at the mappings of one recording.
	Follow func(*Recording) Follower
	// HideMachinery returns the profile of the recordings without
	// the frames that are only how the runtime calls its functions.
	HideMachinery func(*profile.Profile) *profile.Profile
}

// A Recording is what a Follower may ask of the recording that it follows.
type Recording struct {
	Info *recording.Info
	// Folders and Sysroot are where the user said to look for files.
	Folders []string
	Sysroot string
	// Saved has the names that the recording carries.
	Saved map[savednames.Key]*savednames.Module
	// ImageAt returns the range of the binary that a process has at an address, if that was mapped as a whole.
	ImageAt func(pid int32, address uint64) (start, end uint64, found bool)
	// PlaceImage returns how far from its base a Windows binary has a file offset, and its size in memory.
	PlaceImage func(path string, offset uint64) (fromBase, size uint64, found bool)
}

// A Follower is given the mappings of a recording in time order.
type Follower interface {
	// Claim says what a mapping stands for, or returns nil if it is none of this runtime's.
	Claim(r *recording.Record, m *recording.Mapping) *Claim
}

// A Claim is what a runtime makes of a mapping.
type Claim struct {
	Mapping *recording.Mapping // takes the place of the recorded one; nil if that adds nothing
	Kind    profile.Kind
	Code    Code   // names its frames; nil if files do
	Group   string // if set, all modules of this group are shown as one, under this name
}

// A Code names frames that are no address in a file. Each of its frames is a position, a number
// whose meaning is the runtime's own. It is asked by one goroutine, once the recording has been read.
type Code interface {
	// Key tells it from the other modules of its recording.
	Key() savednames.Key
	// Answers names a position. It gives several answers, oldest first, if the position has had several meanings.
	Answers(position uint64) []savednames.Answer
	// Info says where the answers so far came from, and what limits them.
	Info() profile.ModuleInfo
	Close()
}
