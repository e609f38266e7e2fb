//go:build linux && amd64

package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

// newCacheLab has a program with enough debug information to be indexed, and its answers without a cache.
func newCacheLab(t *testing.T) (l *lab, expectAnswers func(prefix string)) {
	l = newLab(t, "g++", "llvm-symbolizer-22")
	l.write("regex.cc", `#include <regex>
		int main(int, char **v) { return std::regex_match(v[0], std::regex("a")); }`)
	l.sh("g++ -O1 -g regex.cc -o app")
	l.listInstructions("app")
	const ask = "stackloom symbolize --verbose --obj app <addresses"
	l.sh("STACKLOOM_CACHE=/dev/null %s >answers", ask)
	return l, func(prefix string) {
		l.Helper()
		l.sh("%s %s 2>&1 | cmp - answers", prefix, ask)
	}
}

func TestTheCacheChangesNothingButTheTime(t *testing.T) {
	l, expectAnswers := newCacheLab(t)
	expectIndexes := func(want string) {
		l.Helper()
		l.contains(l.sh("stackloom cache"), ": "+want+" indexed file")
	}
	expectAnswers("")
	expectIndexes("0")
	expectAnswers("STACKLOOM_CACHE_MB=0")
	expectIndexes("0")
	l.sh("for i in 1 2 3 4; do stackloom symbolize --obj app 0x1000 & done; wait")
	expectIndexes("1")
	expectAnswers("")
	l.contains(l.sh("stat -c %%a .cache/stackloom{,/*.index}"), "700\n600\n")

	paths, _ := filepath.Glob(l.path(".cache/stackloom/*.index"))
	sound := testenv.Read(t, paths[0])
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		damaged := slices.Clone(sound)
		at := random.IntN(len(sound))
		damaged[at] ^= 1 << random.IntN(8)
		switch round {
		case 0:
			damaged = nil
		case 4, 8:
			damaged = damaged[:at]
		}
		if err := os.WriteFile(paths[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		expectAnswers("")
	}

	l.sh("touch .cache/stackloom/mine; stackloom cache clear; [[ $(ls .cache/stackloom) == mine ]]")
	for range 3 {
		expectAnswers("ulimit -f 8;") // as a full disk
	}
	expectIndexes("0")
	l.needs("unshare -rm true")
	l.sh("stackloom cache clear")
	expectAnswers("")
	expectAnswers(`unshare -rm sh -ec 'mount --bind -o ro .cache .cache; exec "$@"' -`)
}

func TestBetterDebugInformationReplacesAnIndex(t *testing.T) {
	l, _ := newCacheLab(t)
	l.sh("mv app whole; objcopy --remove-section .debug_line whole app")
	l.sh("for i in 1 2 3; do stackloom symbolize --obj app <addresses; done; mv whole app")
	l.sh("stackloom symbolize --verbose --obj app <addresses | cmp - answers")
}

func TestWarmAnalysisGivesTheSameBytes(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g inlines.c -o app")
	l.record("./app")
	l.sh("for i in 1 2 3; do stackloom export -o $i.pprof; done")
	l.sh("cmp 1.pprof 2.pprof; cmp 1.pprof 3.pprof; ls .cache/stackloom/*.index")
}
