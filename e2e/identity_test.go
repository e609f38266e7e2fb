//go:build linux && amd64

package e2e

import (
	"strings"
	"testing"
)

const buildBoth = "gcc -O2 -g inlines.c -o app; gcc -O2 -g impostor.c -o impostor; mkdir kept; cp app kept"

func (l *lab) expectRefused(args, status, reason string) {
	l.Helper()
	if m := l.report(args).module("app"); m.Status != status || !strings.Contains(m.Reason, reason) {
		l.Errorf("the module is %+v, want %s because of %q", m, status, reason)
	}
	s := l.stacks(args)
	l.expect(s, `;\[app\]$`, `^app;\[incomplete\];\[app\]$`)
	for stack := range s {
		if strings.Contains(stack, "middle") {
			l.Errorf("a name from the wrong file: %s", stack)
		}
	}
}

// changes are scripts that put another program in the place of app.
var changes = map[string]string{
	"rebuilt":      "gcc -O2 -g impostor.c -o app",
	"overwritten":  "cat impostor >app",
	"renamed over": "mv impostor app",
}

func TestABinaryThatChangedAfterRecording(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh(buildBoth)
			l.record("./app")
			l.sh("for f in .debug/%s/app/*/elf; do rm $f; cp app $f; done", l.dir) // perf's copy is a hard link
			l.sh("%s", change)
			l.expectInlines("")
			l.sh("for f in .debug/%s/app/*/elf; do cat app >$f; done", l.dir)
			l.expectRefused("", "mismatch", "build id")
			l.sh("rm -r app .debug")
			l.expectRefused("", "failed", "missing")
			l.expectInlines("--symbols kept")
		})
	}
}

func TestABinaryThatChangedWithoutBuildIDs(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh(buildBoth)
			l.record("--no-buildid-mmap -z ./app")
			if m := l.report("").module("app"); m.Status != "loaded" || m.Unverified {
				l.Errorf("before the change: %+v", m)
			}
			l.sh("sleep 0.02; %s", change)
			l.expectRefused("", "mismatch", "")
			l.expectInlines("--symbols kept")
			if m := l.report("--symbols kept").module("app"); !m.Unverified {
				l.Errorf("a supplied copy: %+v", m)
			}
			l.sh("gcc -O2 -g -DPADDING=20000 inlines.c -o kept/app")
			l.expectRefused("--symbols kept", "mismatch", "segments")
		})
	}
}

func TestAnotherMountNamespace(t *testing.T) {
	l := newPerfLab(t, "unshare")
	l.needs("unshare -m true")
	l.sh("%s; mv impostor app", buildBoth)
	l.record("--no-buildid-mmap unshare -m sh -c 'mount --bind kept/app app && ./app'")
	l.expectRefused("", "mismatch", "namespace")
	l.expectInlines("--symbols kept")
}

func TestOverlaysAndMovedRecordingsKeepWorking(t *testing.T) {
	l := newPerfLab(t, "unshare")
	const mount = "mount -t tmpfs none top && mkdir top/upper top/work && " +
		"mount -t overlay -o lowerdir=lower,upperdir=top/upper,workdir=top/work none merged"
	l.sh("mkdir lower top merged; gcc -O2 -g inlines.c -o lower/app")
	l.needs("unshare -m sh -c '" + mount + "'")
	for _, option := range []string{"", "-z"} {
		record := perfRecord + " " + option + " merged/app"
		folded := l.sh("unshare -m sh -c '%s && %s && stackloom export --weight samples'", mount, record)
		l.expect(parseFolded(folded), `;spin$`, fromStart+"outer;")
	}
	l.record("-N -o lower/perf.data lower/app")
	l.sh("sleep 0.1; cp -r lower moved; rm -r lower .debug")
	l.expectInlines("moved/perf.data --symbols moved")
	l.sh("mv moved lower")
	l.expectInlines("lower/perf.data")
}
