// Package export writes a profile in the formats that other tools read.
// The same profile always gives the same bytes.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package export

import (
	"io"

	"github.com/stackloom/stackloom/profile"
)

// A Format is a kind of file that a profile can be written as.
type Format struct {
	Name       string
	Extensions []string // of the files, in lower case and with the dot
	Write      func(io.Writer, *profile.Profile, profile.Measure) error
	// WriteWithTimes also keeps the time of each sample. It is nil if the format has no such variant.
	WriteWithTimes func(io.Writer, *profile.Profile, profile.Measure) error

	Binary    bool // it is unfit for a terminal
	AllEvents bool // it holds the other events beside the measured one
	ShowsTime bool // it has a time axis, so it is best written from the wall clock, which has the sleeps too
}

// Formats returns all formats. The first is the default.
func Formats() []Format {
	return []Format{
		foldedFormat,
		pprofFormat,
		chromeFormat,
		svgFormat,
	}
}
