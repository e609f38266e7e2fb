// Package remedy words what to do about what is amiss in a profile.
//
// A remedy names only options that its reader can use, and never the way of recording that was just used.
// Where nothing would help, it is empty.
package remedy

import (
	"github.com/stackloom/stackloom/profile"
)

// A Setting is how a thread was recorded and what ran in it.
type Setting struct {
	Recorder profile.Recorder
	Runtime  profile.Runtime
}

// Of returns the setting that all inputs of a profile share. It has no recorder if they differ.
func Of(p *profile.Profile) Setting {
	var shared Setting
	for i, input := range p.Inputs {
		if i > 0 && input.Recorder != shared.Recorder {
			return Setting{}
		}
		shared.Recorder = input.Recorder
	}
	return shared
}

func (s Setting) runsWindowsCode() bool {
	return s.Recorder == profile.RecorderWindows || s.Runtime.Kind == profile.Wine
}

// A byRecorder has a remedy for each recorder for which there is one.
type byRecorder map[profile.Recorder]string

// Remedies that fit every setting.
const (
	SoundCopy = "pass the folder with a sound copy with --symbols"
	OurBug    = "please report it"
	Damaged   = "copy the file again, or record again"
)
