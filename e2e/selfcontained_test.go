//go:build linux && amd64

package e2e

import (
	"os"
	"strings"
	"testing"
)

// elsewhere leaves nothing but the recordings, as on another machine.
const elsewhere = "rm -rf app impostor kept .debug .cache"

func TestARecordingOutlivesItsBinary(t *testing.T) {
	for name, c := range map[string]struct{ build, record string }{
		"with a build id":    {},
		"without a build id": {build: "-Wl,--build-id=none"},
		"with a long one":    {build: "-Wl,--build-id=0x" + strings.Repeat("ab", 32)},
		"raw":                {record: "--raw"},
		"raw, without an id": {build: "-Wl,--build-id=none", record: "--raw"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("gcc -O2 -g %s inlines.c -o app; %s %s ./app", c.build, ownRecord, c.record)
			withBinary := l.sh("stackloom script --lines")
			l.contains(withBinary, "inlines.c:4", "spin.h:")

			for _, change := range []string{"gcc -O2 -g " + c.build + " impostor.c -o app", elsewhere} {
				l.sh("%s", change)
				l.expectInlines("")
				l.expectInlines("--symbols .")
				if l.sh("stackloom script --lines") != withBinary {
					t.Errorf("the samples read differently after %s", change)
				}
			}
		})
	}
}

func TestPerfReadsARecordingWithNames(t *testing.T) {
	for _, flags := range []string{"", "--raw"} {
		t.Run(flags, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("gcc -O2 -g -fno-omit-frame-pointer inlines.c -o app; %s -e cpu-clock:u %s ./app", ownRecord, flags)
			script := l.sh("perf script -F comm,ip,sym --no-inline")
			if got, want := strings.Count(script, "app \n"), l.report("").Samples; got != want {
				t.Errorf("perf reads %d samples of %d", got, want)
			}
			if got, want := strings.Count(script, " outer\n"), l.stacks("").sum(";outer"); got != want {
				t.Errorf("perf shows outer %d times in %d samples", got, want)
			}
		})
	}
}

func TestDebugInformationFoundLaterWins(t *testing.T) {
	for _, id := range []string{"sha1", "none"} {
		t.Run(id, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("mkdir kept other; gcc -O2 -g -Wl,--build-id=%s inlines.c -o kept/app", id)
			l.sh("objcopy --strip-debug kept/app app")
			l.sh("gcc -O2 -g -Wl,--build-id=%s -fstack-protector-all -falign-functions=64 impostor.c -o other/app", id)
			l.sh("%s ./app; rm app", ownRecord)
			for _, args := range []string{"", "--symbols other"} {
				l.expect(l.stacks(args), `middle$`, fromStart+`outer;middle$`)
			}
			l.expectInlines("--symbols kept")
			if m := l.report("--symbols kept").module("app"); m.Unverified {
				t.Errorf("the instructions that ran do not verify the copy: %+v", m)
			}
		})
	}
}

func TestNamesOfGeneratedCodeTravel(t *testing.T) {
	for _, option := range []string{"--perf-basic-prof", "--perf-prof"} {
		t.Run(option, func(t *testing.T) {
			l := newPerfLab(t, "node")
			l.sh("%s node --interpreted-frames-native-stack --no-turbo-inlining %s hot.js", ownRecord, option)
			withList := l.sh("stackloom script --lines")
			l.contains(withList, "hot.js")
			pid := strings.Fields(withList)[1]
			mapFile := "/tmp/perf-" + pid + ".map"
			t.Cleanup(func() { _ = os.Remove(mapFile) })

			const stranger = "echo 0 ffffffffffffffff of_another_process >"
			for _, change := range []string{"rm -f jit-*.dump " + mapFile, stranger + mapFile} {
				l.sh("%s", change)
				if l.sh("stackloom script --lines") != withList {
					t.Errorf("the samples read differently after %s", change)
				}
			}
		})
	}
}

func TestOnlyRawRecordingsFillPerfsCache(t *testing.T) {
	l := newPerfLab(t)
	const vanishing = " sh -c 'cp kept/app .; ./app; rm app' 2>&1"
	l.sh("mkdir kept; gcc -O2 -g inlines.c -o kept/app")
	l.sh("%s%s; [[ ! -e .debug ]]", ownRecord, vanishing)
	l.contains(l.sh("stackloom cache"), "stackloom record put in 0 files")

	l.contains(l.sh("%s --raw%s", ownRecord, vanishing), "were copied to "+l.path(".debug"))
	l.sh("cmp kept/app .debug/.build-id/*/*/elf")
	copies := strings.TrimSpace(l.sh("find .debug -type f | wc -l"))
	l.sh("%s -o by-perf.data kept/app", perfRecord)
	l.contains(l.sh("stackloom cache"), "stackloom record put in "+copies+" file")
}

func TestDamagedNamesCostOnlyThemselves(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g inlines.c -o app; %s ./app", ownRecord)
	l.sh("printf damage | dd of=perf.data bs=1 seek=$(($(stat -c %%s perf.data) - 20)) conv=notrunc")
	l.contains(l.sh("stackloom report"), "the names in the recording are not used")
	l.expectInlines("")
}

func TestDiffComparesNoFunctionsOnceASideHasLostItsNames(t *testing.T) {
	for name, loss := range map[string]string{
		"rebuilt":             "gcc -O2 -g -DWORK=100 naps.c -o app",
		"deleted and renamed": "rm app; gcc -O2 -g -DWORK=100 naps.c -o new; ln -s new app",
	} {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("gcc -O2 -g -DWORK=400 naps.c -o app; mkdir kept; cp app kept")
			l.record("-N -o before.data ./app")
			l.sh("%s", loss)
			l.record("-N ./app")

			said := l.sh("stackloom diff --fail-above 5 before.data perf.data")
			l.contains(said, "Only the totals are compared", "profile before", l.path("app"), "--symbols")
			if strings.Contains(said, "work") {
				t.Errorf("a function has a verdict:\n%s", said)
			}
			l.contains(l.sh("stackloom diff --json before.data perf.data"), `"functions":[]`, `"withheld":`)
			reversed := l.sh("stackloom diff --fail-above 5 perf.data before.data 2>&1 || true")
			l.contains(reversed, "profile after", "the total grew")
			l.contains(l.sh("stackloom diff --view --no-open before.data perf.data 2>&1 || true"), "cannot be matched")
			l.contains(l.sh("stackloom diff --symbols kept before.data perf.data"), "  work\n")
		})
	}
}
