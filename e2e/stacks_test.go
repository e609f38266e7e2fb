//go:build linux && amd64

package e2e

import (
	"strings"
	"testing"
)

func TestEveryWayOfBuildingGivesTheSameStack(t *testing.T) {
	const cc = "gcc -O2 -g inlines.c -o app "
	const separate = "&& objcopy --only-keep-debug app app.debug " +
		"&& objcopy --strip-all --add-gnu-debuglink=app.debug app"
	for name, build := range map[string]string{
		"bfd":                         cc + "-fuse-ld=bfd",
		"gold":                        cc + "-fuse-ld=gold",
		"lld":                         cc + "-fuse-ld=lld",
		"mold":                        cc + "-fuse-ld=mold",
		"gold without PIE":            cc + "-fuse-ld=gold -no-pie",
		"lld without PIE":             cc + "-fuse-ld=lld -no-pie",
		"static":                      cc + "-static",
		"static PIE":                  cc + "-static-pie",
		"64K pages":                   cc + "-Wl,-z,max-page-size=65536",
		"64K pages with lld":          cc + "-fuse-ld=lld -Wl,-z,max-page-size=65536",
		"a 16-byte build id":          cc + "-Wl,--build-id=md5",
		"no build id":                 cc + "-Wl,--build-id=none" + separate,
		"a debug file":                cc + separate,
		"debug_frame":                 cc + "-fno-asynchronous-unwind-tables",
		"debug_frame in a debug file": cc + "-fno-asynchronous-unwind-tables -gz" + separate,
		"clang":                       "clang -O2 -g inlines.c -o app",
		"clang with lld":              "clang -O2 -g -fuse-ld=lld inlines.c -o app",
	} {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t, "clang-22", "ld.lld-22", "ld.gold", "mold")
			if flag, ok := strings.CutPrefix(build, cc+"-static"); ok {
				l.needsToLink("gcc -static" + flag)
			}
			l.sh("%s", build)
			for _, s := range l.recordBothWays() {
				l.expect(s, `;spin$`, inInlines)
			}
			l.sh("%s -z -o anonymous.data ./app", perfRecord)
			l.expectInlines("anonymous.data --sysroot /") // only the segments show that it is the right file
		})
	}
}

func TestEveryWayOfRecordingGivesTheSameStack(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g inlines.c -o app")
	for _, args := range []string{
		"timeout 60 ./app",
		"sh -c 'exec ./app'",
		"sh -c './app; ./app'",
		"-z ./app",
		"--buildid-mmap ./app",
		"-k mono -d -s ./app",
		"-o - ./app >perf.data",
		"-z -o - ./app >perf.data",
	} {
		l.record(args)
		l.expectInlines("")
		l.expectInlines("- <perf.data")
		l.expectInlines("<(cat perf.data)")
		got := l.report("").Samples
		want := l.number("perf script -G -F tid | wc -l")
		isCompressedPipe := strings.Contains(args, "-z -o -")
		if got != want && !isCompressedPipe {
			l.Errorf("%s: %d samples, perf has %d", args, got, want)
		}
	}
	for _, command := range []string{"timeout 60 ./app", "sh -c 'exec ./app'", "sh -c './app; ./app'"} {
		l.sh("%s%s", ownRecord, command)
		l.expectInlines("")
	}
	l.sh("perf record -q -e cpu-clock --call-graph dwarf --threads -o folder ./app")
	l.expectInlines("folder")
	piped := l.sh("%s -o - ./app | stackloom export --weight samples -", perfRecord)
	l.expect(parseFolded(piped), `;spin$`, fromStart+"outer;")
}

func TestFramePointersAndNoCallGraph(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -fno-omit-frame-pointer inlines.c -o app; perf record -q -o perf.data -e cpu-clock -g ./app")
	l.expect(l.stacks(""), `;spin$`, `^app;[^;]+;main;outer;wrapper;middle;inner;spin$`)
	l.sh("gcc -O2 -g inlines.c -o app; perf record -q -o perf.data -e cpu-clock -g ./app")
	l.expect(l.stacks(""), `;spin$`, `^app;\[incomplete\];middle;inner;spin$`)
	l.sh("perf record -q -o perf.data -e cpu-clock ./app")
	l.expect(l.stacks(""), `;spin$`, `^app;middle;inner;spin$`)
	l.contains(l.sh("stackloom report"), "without callers: use stackloom record, or perf record --call-graph dwarf")
}

func TestKernelAndUserPartsAreJoined(t *testing.T) {
	l := newPerfLab(t)
	l.needs("grep -qv '^0000000000000000' /proc/kallsyms")
	l.sh(`echo 'int main(){REPEAT(150,syscall(110));return 0;}' | gcc -w -include spin.h -xc - -o app`)
	for _, args := range []string{"./app", "-z ./app"} {
		l.record(args)
		l.expect(l.stacks(""), `;syscall;.*do_syscall_64`, fromStart+`syscall;entry_SYSCALL_64\w*;do_syscall_64(;|$)`)
	}
}

func TestForkAndAMainThreadThatExitsFirst(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -pthread family.c -o app")
	for _, s := range l.recordBothWays() {
		l.expect(s, `in_child;spin$`, `^app;_start;.*;main;in_child;spin$`)
		l.expect(s, `in_orphan;spin$`, `^orphan;(_*clone3?|\[libc.so.6[+\w]*\]);[^;]+;in_orphan;spin$`)
	}
}

func TestLibrariesLoadedAtOneAddress(t *testing.T) {
	l := newPerfLab(t)
	l.sh("for x in a b; do gcc -O2 -g -shared -fPIC -DNAME=in_$x plugin.c -o $x.so; done; gcc -O2 -g reload.c -o app")
	for _, s := range l.recordBothWays() {
		for caller, function := range map[string]string{"first": "in_a", "second": "in_b", "third": "in_a"} {
			l.expect(s, caller+`;.*spin$`, fromStart+caller+";load;run;"+function+";spin$")
		}
	}
}

func TestSignalHandlers(t *testing.T) {
	for _, flags := range []string{"", "-static"} {
		t.Run(flags, func(t *testing.T) {
			l := newPerfLab(t)
			l.needsToLink("gcc " + flags)
			l.sh("gcc -O2 -g signals.c -o app %s", flags)
			for _, s := range l.recordBothWays() {
				const trampoline = `(__restore_rt|\[libc.so.6[+\w]*\])`
				l.expect(s, `on_raise;spin$`, fromStart+`raises;(raise|gsignal);.*`+trampoline+`;on_raise;spin$`)
				l.expect(s, `on_fault;spin$`, fromStart+`faults;faulty;`+trampoline+`;on_fault;spin$`)
			}
		})
	}
}

func TestStubsAndTheVDSO(t *testing.T) {
	for name, flags := range map[string]string{
		"lazy":    "-Wl,-z,lazy",
		"now":     "-Wl,-z,now",
		"IBT":     "-fcf-protection -Wl,-z,ibtplt",
		"no CFI":  "-Wl,--no-ld-generated-unwind-info",
		"gold":    "-fuse-ld=gold",
		"lld":     "-fuse-ld=lld",
		"lld IBT": "-fuse-ld=lld -Wl,-z,force-ibt",
		"mold":    "-fuse-ld=mold",
	} {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t, "ld.lld-22", "ld.gold", "mold")
			l.sh("gcc -O2 -shared -fPIC -DNAME=x plugin.c -o libtiny.so")
			l.sh("gcc -O2 -g stubs.c ./libtiny.so -o app %s", flags)
			for _, s := range l.recordBothWays() {
				l.expect(s, `calls_library|;tiny(@plt)?$`, fromStart+`(calls_library|faults_in_stub)(;|$)`)
				l.expect(s, `calls_vdso;.*(__vdso_clock_gettime|\[vdso[+\w]*\])`,
					fromStart+`calls_vdso;(thread_ms;)?_*clock_gettime;`)
				l.expect(s, `__vdso_clock_gettime`, fromStart)
			}
			l.sh("%s -e page-faults ./app; %s -e page-faults -o own.data ./app", perfRecordAny, ownRecord)
			for _, name := range []string{"perf.data", "own.data"} {
				l.expect(l.stacks(name), `faults_in_stub;tiny@plt`, fromStart+`faults_in_stub;tiny@plt$`)
			}
		})
	}
}

func TestNoreturnCallsColdPartsAndClones(t *testing.T) {
	l := newPerfLab(t, "g++")
	l.sh("g++ -O3 -g -falign-functions=1 parts.cc -o app")
	l.sh("nm app | grep 'has_cold_part.cold'; nm app | grep 'cloned.*constprop'")
	for _, s := range l.recordBothWays() {
		l.expect(s, `never_returns;spin\(\)$`, fromStart+`ends_in_call;inlined_last\(\);never_returns;spin\(\)$`)
		l.expect(s, `rarely;spin\(\)$`, fromStart+`has_cold_part\.cold;inlined_cold\(\);rarely;spin\(\)$`)
		l.expect(s, `cloned.*spin\(\)$`,
			fromStart+`cloned\.constprop\.0;cloned\(int\)::'lambda'\(\)::operator\(\)\(\) const;spin\(\)$`)
	}
}

func TestGo(t *testing.T) {
	for _, flags := range []string{
		"",
		"-ldflags='-s -w'",
		"-buildmode=pie -ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld'",
	} {
		t.Run(flags, func(t *testing.T) {
			l := newPerfLab(t, "ld.lld-22")
			l.sh("go build %s -o app spin.go", flags)
			for _, s := range l.recordBothWays() {
				l.expect(s, `main.inner$`,
					`^app;runtime.goexit;runtime.main;main.main;main.outer;main.middle;main.inner$`)
			}
			l.sh("stackloom report --lines --full-names | grep -E 'main.inner +/.*/spin.go:[89]$'")
		})
	}
}

func TestAGeneratedLeafWithoutAFrameKeepsItsCaller(t *testing.T) {
	for _, flags := range []string{"-fomit-frame-pointer", "-fno-omit-frame-pointer"} {
		t.Run(flags, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("gcc -O2 -g %s kernel.c -o app", flags)
			for _, s := range l.recordBothWays() {
				l.expect(s, `;\[jit\]$`, fromStart+`model;layer;\[jit\]$`)
			}
		})
	}
}
