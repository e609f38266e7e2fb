// Package jitlist names the code of just-in-time compilers that list it for perf, in a map file or a jitdump file.
// The positions of its frames are addresses.
package jitlist

import (
	"regexp"
	"strings"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// Runtime claims all anonymous code.
var Runtime = runtimes.Runtime{
	Follow: func(r *runtimes.Recording) runtimes.Follower {
		return &follower{recording: r, byProcess: map[int32]*code{}}
	},
}

type follower struct {
	recording *runtimes.Recording
	byProcess map[int32]*code
}

var jitdumpName = regexp.MustCompile(`/jit-\d+\.dump$`)

func (f *follower) Claim(r *recording.Record, m *recording.Mapping) *runtimes.Claim {
	switch {
	case !m.Code || m.Size == 0 || m.Kernel || m.Generated || m.Image != nil:
		return nil
	case strings.HasSuffix(m.Path, ".dump") && jitdumpName.MatchString(m.Path):
		// A runtime maps its jitdump file as code only to announce it.
		generated := f.codeOf(r)
		generated.dump = m.Path
		announcement := *m
		announcement.Code = false
		return &runtimes.Claim{Mapping: &announcement, Kind: profile.Generated, Code: generated}
	case runtimes.IsAnonymous(m.Path):
		return &runtimes.Claim{Mapping: m, Kind: profile.Generated, Code: f.codeOf(r)}
	}
	return nil
}

func (f *follower) codeOf(r *recording.Record) *code {
	if f.byProcess[r.PID] == nil {
		generated := &code{recording: f.recording, pid: r.PID, origin: host.Of(f.recording.Info), since: r.Time}
		generated.saved = f.recording.Saved[generated.Key()]
		f.byProcess[r.PID] = generated
	}
	return f.byProcess[r.PID]
}
