// Package stackloom turns a sampling recording into named stacks.
//
// Analyze is the whole job in one call. The packages below this one hold its
// stages, for programs that need only one of them, and export writes the result.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package stackloom

import (
	"context"
	"fmt"
	"io"

	"github.com/stackloom/stackloom/internal/input"
	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/pipeline"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/symbol/model"
)

// A Source is one or more recordings. The kind of each is told from its content.
type Source struct{ inputs []pipeline.Input }

// File is the recording at a path.
func File(path string) Source {
	open := func(ctx context.Context) (input.Input, error) { return input.OpenPath(ctx, path) }
	return Source{[]pipeline.Input{{Name: path, Open: open}}}
}

// Stream is the recording that r delivers. The name is for messages. The caller closes r.
func Stream(name string, r io.Reader) Source {
	open := func(ctx context.Context) (input.Input, error) { return input.Open(ctx, r) }
	return Source{[]pipeline.Input{{Name: name, Open: open}}}
}

// Merge is several recordings, analysed into one profile.
func Merge(sources ...Source) (merged Source) {
	for _, source := range sources {
		merged.inputs = append(merged.inputs, source.inputs...)
	}
	return merged
}

// Options adjusts an analysis. The zero value suits a recording made on this machine.
type Options struct {
	// Symbols lists folders, or single files, with binaries and debug files. They are searched first.
	Symbols []string
	// Sysroot is a copy of the recorded machine's file system.
	Sysroot string
	// Kallsyms is a copy of the recorded kernel's /proc/kallsyms.
	Kallsyms string

	NoCache bool // neither read nor write indexes of debug information; see symbol.DefaultCache

	Filter   profile.Filter // selects samples
	Frames   model.Filters  // selects functions within stacks
	NoInline bool           // leave inlined functions out of the frames
	NoJoin   bool           // do not complete cut stacks from other samples
	ShowART  bool           // keep the frames of Android's interpreter between Java methods

	// Progress, if set, is called often, on the goroutine that called Analyze.
	Progress func(Progress)
	// Preview, if set, is called at most once, on the same goroutine, when all samples are read but names are
	// slow to come, as during a download. The profile is the callee's; its pending frames have no names.
	Preview func(*profile.Profile)
}

// Progress is how far an analysis has come.
type Progress struct {
	Samples int
	Read    float64 // share of the input; it stays 0 for a stream, until the end
	Symbols symbol.Counters
}

// Analyze reads, unwinds and names all samples of a source.
//
// Missing or wrong binaries and a damaged end of the recording are not errors:
// quality.Of says what is affected. Cancelling ctx ends the work promptly.
// The network is used only if $DEBUGINFOD_URLS, $_NT_SYMBOL_PATH or Options.Symbols names a server.
func Analyze(ctx context.Context, source Source, options Options) (*profile.Profile, error) {
	symbols := symbol.Options{Paths: options.Symbols, Sysroot: options.Sysroot, Download: true}
	if !options.NoCache {
		symbols.Cache = symbol.DefaultCache()
	}
	config := pipeline.Config{
		Modules:  modules.Options{Symbols: symbols, Kallsyms: options.Kallsyms},
		Filter:   options.Filter,
		Frames:   options.Frames,
		NoInline: options.NoInline,
		NoJoin:   options.NoJoin,
		ShowART:  options.ShowART,
		Preview:  options.Preview,
	}
	if options.Progress != nil {
		config.Progress = func(samples int, read float64, symbols symbol.Counters) {
			options.Progress(Progress{samples, read, symbols})
		}
	}
	earlier := workers.LatestPanic()
	p, err := pipeline.Run(ctx, source.inputs, config)
	if bug := workers.LatestPanic(); bug != earlier && err == nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the analysis ran into %v. Names or callers may be missing, "+
			"and files that are called damaged may be sound: please report the bug", bug))
	}
	return p, err
}
