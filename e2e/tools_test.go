//go:build linux && amd64

package e2e

import (
	"fmt"
	"sync"

	"github.com/stackloom/stackloom/internal/testenv"
)

// probes holds scripts that succeed only if the parts that a tool is packaged without are installed too.
var probes = map[string]*probe{
	"gcc":      {script: `echo '#include <stdio.h>' | gcc -xc - -shared -o probe; command -v objcopy`},
	"g++":      {script: `echo '#include <new>' | g++ -xc++ - -shared -o probe`},
	"clang-22": {script: `echo '#include <new>' | clang++ -xc++ - -shared -o probe; command -v llvm-nm`},
	"ld.gold":  {script: `gcc -xc /dev/null -shared -fuse-ld=gold -o probe`},
	"mold":     {script: `gcc -xc /dev/null -shared -fuse-ld=mold -o probe`},
	"javac":    {script: `javac -version; java -version`},
	"chromium": {script: `chromium --version`}, // which may be a script that asks for a snap
	"wine":     {script: `wineserver --version`},
}

// A probe runs once for all tests.
type probe struct {
	script string
	once   sync.Once
	err    error
}

// needsWhole ends the test if a tool is installed only in part.
func (l *lab) needsWhole(tool string) {
	l.Helper()
	p := probes[tool]
	if p == nil {
		return
	}
	p.once.Do(func() {
		if out, err := l.command(p.script + "; rm -f probe").CombinedOutput(); err != nil {
			p.err = fmt.Errorf("%q: %w: %s", p.script, err, out)
		}
	})
	if p.err != nil {
		testenv.Lacks(l, "needs all of %s: %v", tool, p.err)
	}
}

// needsToLink ends the test unless a compiler has the libraries for some flags, such as -static.
func (l *lab) needsToLink(compilerAndFlags string) {
	l.Helper()
	l.needs(`echo 'int main() { return 0; }' | ` + compilerAndFlags + ` -xc - -o probe; ./probe; rm probe`)
}
