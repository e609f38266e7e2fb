//go:build linux && amd64

package e2e

import "testing"

func TestDiffOfRepeatedRunsInEachFormat(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DWORK=40 naps.c -o old; gcc -O2 -g -DWORK=200 naps.c -o new")
	l.sh("stackloom record --repeat 3 -o old1.data ./old; stackloom record --repeat 2 -o old2.data ./old")
	l.sh("stackloom record --repeat 4 -o new.data ./new")
	const diff = "stackloom diff --before old?.data --after new.data"
	l.contains(l.sh(diff+" --fail-above 5 2>&1 || echo exit $?"),
		"% slower", "that is no noise", "5 runs before and 4 after", "  work\n", "exit 1")
	l.contains(l.sh(diff+" -o pr.md; cat pr.md"), "| `work` |")
	l.contains(l.sh(diff+" -o d.json; cat d.json"), `"runs":{"before":5,"after":4}`, `"verdict":"real"`)
	l.contains(l.sh(diff+" -o d.svg; cat d.svg"), "<svg", "work")
	l.contains(l.sh("stackloom diff --fail-above 0 new.data new.data"), "No change beyond the noise")
}
