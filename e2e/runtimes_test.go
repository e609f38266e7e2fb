//go:build linux && amd64

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCutStacksAreMarkedAndJoinedOnlyWhereSafe(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g deep.c -o app")
	const cut = `^app;\[incomplete\];(descend;)+spin$`
	l.record("./app")
	l.expect(l.stacks(""), `;spin$`, cut)
	l.contains(l.sh("stackloom report"), "cut at 8 KB: use stackloom record, or perf record --call-graph dwarf,32768")

	l.record("./app on-the-way")
	joined := l.expect(l.stacks(""), `;spin$`, fromStart+`left;(descend;){201}spin$`)
	l.expectStops("joined", joined)
	l.expect(l.stacks("--no-join"), `;spin$`, cut)

	l.record("./app on-the-way two-callers")
	l.expect(l.stacks(""), `;spin$`, cut)
}

func TestA32BitProcess(t *testing.T) {
	l := newPerfLab(t)
	l.needs("gcc -m32 -O2 -g narrow.c -o app && ./app")
	l.record("-z ./app")
	for _, s := range append([]stacks{l.stacks("")}, l.recordBothWays()...) {
		const fromMain = `^app;_start;__libc_start_main;[^;]+;main;`
		l.expect(s, `in_kernel;.*__kernel_vsyscall`, fromMain+`in_kernel;`)
		l.expect(s, `plain;spin$`, fromMain+`raises;.*__kernel_vsyscall;__kernel_sigreturn;plain;spin$`)
		l.expect(s, `real_time;spin$`, fromMain+`raises;.*__kernel_vsyscall;__kernel_rt_sigreturn;real_time;spin$`)
	}
}

func TestCoroutinesHaveRootsOfTheirOwn(t *testing.T) {
	for _, flags := range []string{"", "-static", "-m32", "-m32 -static"} {
		t.Run(flags, func(t *testing.T) {
			l := newPerfLab(t)
			l.needs("gcc -O2 -g coroutine.c -o app " + flags + " && ./app")
			for _, s := range l.recordBothWays() {
				l.expect(s, `;spin$`, `^app;(__start_context|_*makecontext|\[libc.so.6[+\w]*\]);coroutine;spin$`)
			}
		})
	}
}

func TestCgoStopsAtItsStackSwitch(t *testing.T) {
	l := newPerfLab(t)
	l.sh("go build -o app cgo.go")
	l.record("./app")
	stopped := l.expect(l.stacks(""), `in_c;spin$`, `^app;\[incomplete\];runtime.asmcgocall;(_cgo_\w+;)?in_c;spin$`)
	l.expectStops("stack_switch", stopped)
}

// removeMapFiles clears away what the recorded runtime left in /tmp.
func (l *lab) removeMapFiles() {
	for _, m := range l.report("").Modules {
		if strings.HasPrefix(m.Path, "/tmp/perf-") {
			l.Cleanup(func() { _ = os.Remove(m.Path) })
		}
	}
}

func TestNode(t *testing.T) {
	for _, option := range []string{"--perf-basic-prof", "--perf-prof"} {
		t.Run(option, func(t *testing.T) {
			l := newPerfLab(t, "node")
			const node = "node --interpreted-frames-native-stack --no-turbo-inlining "
			l.record("--call-graph dwarf,32768 -k mono " + node + option + " hot.js")
			l.removeMapFiles()
			l.expect(l.stacks(""), `inner .*hot.js.*JsonParser`,
				`^node;_start;.*;node::Start.*outer \S*hot.js[^;]*;[^;]*inner \S*hot.js`)
		})
	}
}

func TestJava(t *testing.T) {
	l := newPerfLab(t, "javac")
	l.sh("javac Hot.java")
	const java = "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline"
	l.record("--call-graph dwarf,16384 " + java + " Hot")
	l.removeMapFiles()
	l.expect(l.stacks(""), `Hot.inner\(\)$`, `^java;(_*clone3?|\[libc.so.6[+\w]*\]);.*(JavaMain|\[libjli.so[+\w]*\]);`)
}

func TestMapFilesOfOthersAreNotUsed(t *testing.T) {
	l := newPerfLab(t, "node")
	l.record("node --perf-basic-prof hot.js")
	l.removeMapFiles()
	for _, m := range l.report("").Modules {
		if !strings.HasPrefix(m.Path, "/tmp/perf-") {
			continue
		}
		for change, reason := range map[string]string{
			"chown 12345 %[1]s": "neither you nor root",
			"chown $(id -u) %[1]s; touch -d yesterday %[1]s": "older than the process",
		} {
			l.needs(fmt.Sprintf(change, m.Path))
			got := l.report("").module(filepath.Base(m.Path))
			if got.Status != "failed" || !strings.Contains(got.Reason, reason) {
				t.Errorf("after %s: %+v", change, got)
			}
		}
		return
	}
	t.Error("no map file was used")
}
