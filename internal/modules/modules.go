// Package modules turns the mappings of recordings into modules: it decides which mappings
// are of the same code, and says where that code's unwind information and names come from.
package modules

import (
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// Options says where the files of modules are sought.
type Options struct {
	Symbols  symbol.Options
	Kallsyms string // the user's copy of the kernel's list of symbols
	// KeptImage, if set, returns the bytes of a file that a recorder has kept open since it was mapped, or nil.
	// Any goroutine may call it.
	KeptImage func(*recording.Mapping) []byte
	// UnwindOnly is set if no frame will be named, so that no debug information is read for that.
	UnwindOnly bool
}

// hasPlaces reports whether the user has said where else to look for names.
func (o *Options) hasPlaces() bool {
	return len(o.Symbols.Paths) > 0 || o.Symbols.Sysroot != "" || o.Kallsyms != ""
}

// A Table holds the modules of one or more recordings. One goroutine at a time adds to it. Its owner closes it.
type Table struct {
	options  Options
	resolver *resolve.Resolver
	lists    *kernel.Lists
	byFile   map[fileKey]*Module
	byCode   map[runtimes.Code]*Module
}

// A fileKey is equal for mappings of one file, in any process of any recording.
type fileKey struct {
	savednames.Key
	host, release string
	// machine is set where names come from the recording itself, as they cover only what it sampled,
	// and where build ids may still be to come.
	machine *Machine
	opened  *OpenedFile // set only while recording
}

// NewTable returns an empty table whose files the resolver finds and reads.
func NewTable(resolver *resolve.Resolver, options Options) *Table {
	return &Table{
		options:  options,
		resolver: resolver,
		lists:    kernel.NewLists(options.Kallsyms, options.Symbols.Cache),
		byFile:   map[fileKey]*Module{},
		byCode:   map[runtimes.Code]*Module{},
	}
}

// Close releases what the runtimes have opened. The resolver has the other files.
func (t *Table) Close() {
	for code := range t.byCode {
		code.Close()
	}
}
