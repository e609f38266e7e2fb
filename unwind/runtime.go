package unwind

import (
	"path"
	"strings"
)

// A Runtime is a generator of code whose habits are known.
type Runtime uint8

// The runtimes.
const (
	UnknownRuntime Runtime = iota
	HotSpot                // its compiled frames keep the stack pointer aligned to 16 bytes
	V8                     // it calls through registers, and leaves old words in its frames
)

// RuntimeOf returns the runtime that a binary is, by its path.
func RuntimeOf(file string) Runtime {
	name := path.Base(file)
	switch name {
	case "libjvm.so":
		return HotSpot
	case "node", "nodejs", "deno", "d8", "electron", "chrome", "chromium":
		return V8
	}
	if strings.HasPrefix(name, "libnode.so") {
		return V8
	}
	return UnknownRuntime
}
