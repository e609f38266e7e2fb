package profile

import "github.com/stackloom/stackloom/recording"

// An Input is one of the recordings that a profile was made from.
type Input struct {
	Recorder recording.Recorder
	CutShort bool `json:",omitempty"` // its samples end before the run did
	// Its parts of the profile's Lost and Throttled.
	Lost, Throttled uint64
}

// A Runtime is what runs the code of a process, as told from the files that the process mapped.
// The zero value stands for native code, and for a runtime that is not known.
type Runtime struct {
	Kind    RuntimeKind
	Version string // such as "3.12"; empty if the names of the files do not say
}

// A RuntimeKind is a family of runtimes that take the same options.
type RuntimeKind string

// The known runtimes.
const (
	Python RuntimeKind = "python"
	Node   RuntimeKind = "node"
	JVM    RuntimeKind = "jvm"
	DotNet RuntimeKind = "dotnet"
	LuaJIT RuntimeKind = "luajit"
	ART    RuntimeKind = "art" // Android's
	Wine   RuntimeKind = "wine"
)
