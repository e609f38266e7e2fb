// Package art knows Android's runtime, which both interprets and compiles Java methods.
package art

import (
	"path"
	"strings"

	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// Runtime tells Java methods from native code, and hides the interpreter between them.
var Runtime = runtimes.Runtime{
	Kind:          profile.ART,
	Follow:        func(r *runtimes.Recording) runtimes.Follower { return follower{r.Info} },
	HideMachinery: hideInterpreter,
}

type follower struct{ info *recording.Info }

func (f follower) Claim(_ *recording.Record, m *recording.Mapping) *runtimes.Claim {
	switch {
	case m.Kernel || m.Image != nil:
		return nil
	case m.Generated:
		return &runtimes.Claim{Mapping: m, Kind: profile.Generated, Group: cacheOf(m.Path)}
	case f.info.Simpleperf && isBytecode(m.Path):
		return &runtimes.Claim{Mapping: m, Kind: profile.Bytecode}
	}
	return nil
}

func isBytecode(file string) bool {
	extension := path.Ext(file)
	return extension == ".dex" || extension == ".vdex" || extension == ".jar"
}

// cacheOf returns the cache of compiled code that one of ART's many symbol files describes, or "".
func cacheOf(file string) string {
	switch {
	case strings.Contains(file, "_jit_zygote_cache"):
		return "[JIT zygote cache]"
	case strings.Contains(file, "_jit_app_cache"), strings.Contains(file, "TemporaryFile-"):
		return "[JIT app cache]"
	}
	return ""
}
