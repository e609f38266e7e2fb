//go:build linux && amd64

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

// newDemoLab has a recording as perf.data, and its program as weave.
func newDemoLab(t *testing.T, tools ...string) *lab {
	l := newLab(t, tools...)
	l.sh("cp %[1]q/weave.data perf.data; cp %[1]q/weave weave", testenv.Path("internal/demo"))
	l.sh("chmod u+wx perf.data weave")
	return l
}

// snapshot describes all files of the lab but the cache.
func (l *lab) snapshot() string {
	return l.sh(`find . -mindepth 1 -name .cache -prune -o \
		-printf '%%p %%y %%m %%l\n' -type f -exec cksum {} \; | sort`)
}

func (l *lab) expectUnchanged(before string) {
	l.Helper()
	if after := l.snapshot(); after != before {
		l.Errorf("the files were\n%s\nand are\n%s", before, after)
	}
}

func TestPathsOfTheWrongKindAreRefusedAndKept(t *testing.T) {
	l := newDemoLab(t)
	l.sh("mkfifo fifo; mkdir folder; ln -s nowhere dangling; ln -s loop loop")
	l.sh("ln perf.data alias; cp perf.data folder/data; echo kept >locked; chmod 444 locked")
	before := l.snapshot()
	for args, complaint := range map[string]string{
		"report fifo":                  "fifo: empty",
		"report /dev/zero":             "/dev/zero: a device",
		"report dangling":              "dangling: no such file",
		"report -o fifo":               "writing fifo: nothing reads",
		"report -o folder":             "writing folder: is a directory",
		"report -o dangling":           "writing dangling: it is a link that leads nowhere",
		"report -o loop":               "writing loop: it is a link that leads nowhere",
		"report -o locked":             "writing locked: it is read-only",
		"report -o /dev/full":          "writing /dev/full: no space",
		"report >/dev/full":            "writing standard output: no space",
		"report --symbols fifo":        "--symbols fifo: not a folder or a regular file",
		"report --symbols dangling":    "--symbols dangling: no such file",
		"report --sysroot weave":       "--sysroot weave: not a folder",
		"report --kallsyms folder":     "--kallsyms folder: not a regular file",
		"report --kallsyms /dev/zero":  "--kallsyms /dev/zero: not a regular file",
		"symbols weave --sysroot fifo": "--sysroot fifo: not a folder",
		"symbols fifo":                 "fifo: not a regular file",
		"unwind folder --symbols loop": "--symbols loop: too many levels",
		"symbolize --obj fifo 1":       "fifo: not a regular file",
		"symbolize --obj /dev/zero 1":  "/dev/zero: not a regular file",
		"addr2line -e folder 1":        "folder: not a regular file",
		"addr2line -e dangling 1":      "dangling: no such file",
		"addr2line --sysroot dangling": "--sysroot dangling: no such file",
	} {
		l.fails("stackloom "+args, 1, complaint)
	}
	for _, args := range []string{
		"report -o alias",
		"report - -o alias <perf.data",
		"report --symbols weave -o weave",
		"report --kallsyms weave -o weave",
		"report folder -o folder/data",
		"diff weave perf.data -o alias",
		"symbols weave -o weave",
		"record -o weave ./weave",
	} {
		l.fails("stackloom "+args, 2, "choose another name")
	}
	l.expectUnchanged(before)
}

func TestAnOutputKeepsItsLinkAndMode(t *testing.T) {
	l := newDemoLab(t)
	l.sh("stackloom export --symbols weave >want; touch real; chmod 664 real; ln -s real link")
	l.sh("umask 077; stackloom export --symbols weave -f folded -o link")
	l.sh("[[ -L link && $(stat -c %%a real) == 664 ]] && cmp real want")
	l.sh("stackloom export --symbols weave -f folded -o /dev/stdout | cmp - want")
}

func TestAnUnusableCacheCostsOnlyTime(t *testing.T) {
	l, expectAnswers := newCacheLab(t)
	l.sh("mkfifo fifo; ln -s nowhere dangling")
	for path, status := range map[string]int{"fifo": 1, "app": 1, "/dev/zero": 1, "dangling": 0} {
		for range 2 {
			expectAnswers("STACKLOOM_CACHE=" + path)
		}
		l.fails("STACKLOOM_CACHE="+path+" stackloom cache", status, "set STACKLOOM_CACHE")
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	l, _ := newCacheLab(t)
	l.sh("mkdir small")
	l.needs("unshare -rm mount -t tmpfs none small")
	l.write("full.sh", `
mount -t tmpfs -o size=8k none small
echo kept >small/out
stackloom symbols app --json -o small/out 2>&1 || echo "exit $?"
export STACKLOOM_CACHE=small/cache
for i in 1 2 3; do stackloom symbolize --verbose --obj app <addresses 2>&1 | cmp - answers; done
stackloom cache
cat small/out
echo "left: $(find small -name '*.tmp')."`)
	l.contains(l.sh("unshare -rm bash -e -o pipefail full.sh"),
		"writing small/out: no space left on device\nexit 1\n", ": 0 indexed files", "kept\nleft: .")
}

// whileWriting starts an export that waits for its input, and runs a script once the output is open.
func (l *lab) whileWriting(prefix, script string) string {
	l.Helper()
	return l.sh(`rm -f in; mkfifo in
		%s stackloom export - --symbols weave -o out.folded <in & pid=$!
		exec 3>in
		until compgen -G '.stackloom-*' >/dev/null; do kill -0 $pid; sleep 0.01; done
		%s
		wait $pid && echo "exit 0" || echo "exit $?"
		rm in; cat out.folded`, prefix, script)
}

func TestSignalsLeaveTheOldOutput(t *testing.T) {
	l := newDemoLab(t)
	l.sh("echo kept >out.folded")
	before := l.snapshot()
	for _, signal := range []int{1, 2, 15} {
		said := l.whileWriting("env --default-signal", fmt.Sprintf("kill -%d $pid", signal))
		l.contains(said, fmt.Sprintf("exit %d\nkept\n", 128+signal))
		l.expectUnchanged(before)
	}
	l.contains(l.whileWriting("", "kill -KILL $pid"), "exit 137\nkept\n")
	l.sh("rm .stackloom-*.tmp")
	l.contains(l.whileWriting("nohup", "kill -HUP $pid; cat perf.data >&3; exec 3>&-"), "exit 0\n", ";main;")
}

func TestABinaryThatShrinksCausesNoCrash(t *testing.T) {
	l, _ := newCacheLab(t)
	out := l.sh(`mkfifo in out
		STACKLOOM_CACHE_MB=0 stackloom symbolize --obj app <in >out 2>complaints & pid=$!
		exec 3>in 4<out
		head -1 addresses >&3; read -r <&4
		truncate -s 0 app
		cat <&4 >/dev/null 3>&- &
		cat addresses >&3 || true
		exec 3>&-; wait $pid || true; cat complaints`)
	if strings.Contains(out, "goroutine") {
		t.Error(out)
	}
}
