//go:build linux && amd64

package e2e

import (
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"
)

const ownRecord = "stackloom record -F 1999 "

// recordBothWays returns the stacks of ./app from perf and from our own recorder.
func (l *lab) recordBothWays() []stacks {
	l.Helper()
	l.record("./app")
	l.sh("%s -o own.data ./app", ownRecord)
	return []stacks{l.stacks(""), l.stacks("own.data")}
}

func TestRecordGivesWholeDeepStacks(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DDEPTH=150 -DROOM=200 tall.c -o app; " + ownRecord + "./app")
	l.expect(l.stacks(""), `;spin$`, fromStart+`(descend;){150}spin$`)
	l.contains(l.sh("perf script -F ip,sym --max-stack 200"), " descend\n", " main\n", " _start\n")
	l.sh(ownRecord + "--raw ./app")
	l.sh("[[ $(stat -c %%a perf.data) == 600 && $(stat -c %%s perf.data) -gt $((20 * $(stat -c %%s perf.data.old))) ]]")
	l.expect(l.stacks(""), `;spin$`, fromStart+`(descend;){150}spin$`)

	const beyondTheCopy = "gcc -O2 -g -DDEPTH=40 -DROOM=4000 tall.c -o app %s; " + ownRecord + "./app"
	l.sh(beyondTheCopy, "-fno-omit-frame-pointer")
	l.expect(l.stacks(""), `;spin$`, `^app;(__libc_start_call_main|\[libc.so.6[+\w]*\]);(main;)?(descend;){40}spin$`)
	l.sh(beyondTheCopy, "")
	stopped := l.expect(l.stacks(""), `;spin$`, `^app;\[incomplete\];(descend;)+spin$`)
	l.expectStops("stack_truncated", stopped-1)
	l.contains(l.sh("stackloom report"), "cut at 64 KB")
}

func TestRecordJoinsWhatNoCopyHolds(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DROOM=400 deep.c -o app; " + ownRecord + "./app on-the-way")
	joined := l.expect(l.stacks(""), `;spin$`, fromStart+`left;(descend;){201}spin$`)
	l.expectStops("joined", joined)
	l.expect(l.stacks("--no-join"), `;spin$`, `^app;\[incomplete\];(descend;)+spin$`)
}

func TestRecordKeepsWhatVanishes(t *testing.T) {
	l := newPerfLab(t, "unshare")
	l.needs("unshare -m true")
	const inBox = "mount -t tmpfs none box; gcc -O2 -g inlines.c -o box/app; box/app"
	l.sh("mkdir box; %s unshare -m sh -c '%s'", ownRecord, inBox)
	l.expectInlines("--comm app")
	l.sh("gcc -O1 -g inlines.c -o app; " + ownRecord + "sh -c './app; rm app'")
	l.expectInlines("--comm app")
}

func TestRecordFollowsAProgramThatIsReplaced(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh(buildBoth)
			// The recorder has opened the first program once its file has some samples.
			const untilSampled = "until [ $(stat -c %s perf.data) -gt 20000 ]; do ./app; done"
			l.sh("%s sh -c '%s; %s; ./app'", ownRecord, untilSampled, change)
			s := l.stacks("--symbols kept --comm app")
			l.expect(s, `;middle;inner;spin$`, inInlines)
			l.expect(s, `impostor_middle;inner;spin$`, fromStart+`impostor_outer;wrapper;impostor_middle;inner;spin$`)
		})
	}
}

func TestRecordStatusesSignalsAndFailures(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DWORK=20000 naps.c -o long; gcc -O2 -g -DWORK=300 naps.c -o app")
	const inWork = fromStart + `work$`
	const untilData = "until [[ $(stat -c %s perf.data) -gt 20000 ]]; do sleep 0.05; done"
	l.contains(l.sh("echo hello | "+ownRecord+"sh -c 'cat; exit 7' || echo $?"), "hello\n7\n")
	l.contains(l.sh("rm perf.data; %s ./long & %s; kill $!; wait $! || echo $?", ownRecord, untilData), "143")
	l.expect(l.stacks(""), `;work$`, inWork)

	l.sh(`./long & long=$!; trap 'kill $long' EXIT
		until [[ /proc/$long/exe -ef long ]]; do sleep 0.01; done
		%[1]s -o attached.data --pid $long --duration 0.5
		rm perf.data
		%[1]s --pid $long & %[2]s; kill -9 $!`, ownRecord, untilData)
	l.expect(l.stacks("attached.data"), `;work$`, inWork)
	l.expect(l.stacks(""), `;work$`, inWork)

	l.contains(l.sh("cp perf.data before; "+ownRecord+"./missing 2>&1 || cmp perf.data before"), "no such file")
	l.sh(ownRecord + "--off-cpu ./app")
	if asleep := parseFolded(l.sh("stackloom export --weight wall")).milliseconds("[off CPU]"); asleep < 190 {
		t.Errorf("off the CPU for %d ms", asleep)
	}
	l.needs("unshare -m true")
	const onASmallDisk = "mount -t tmpfs -o size=32k none small; " +
		ownRecord + "-F 9999 -o small/f ./app || stackloom report small/f"
	l.contains(l.sh("mkdir small; unshare -m sh -c '%s' 2>&1", onASmallDisk), "no space left", "  work\n")
}

// asNobody returns the words that run a command without privileges, which can use ./stackloom and write here.
// The test ends unless perf may record that way.
func (l *lab) asNobody() (prefix string) {
	l.Helper()
	if os.Getuid() == 0 {
		prefix = "setpriv --reuid 65534 --regid 65534 --clear-groups "
	}
	l.sh("cp %s .; chmod 755 ..; chmod 777 .", stackloom)
	l.needs(prefix + "perf record -q -N -e cpu-clock:u --user-callchains --call-graph dwarf -o nobody.data true")
	return prefix
}

func TestRecordWithoutPrivileges(t *testing.T) {
	l := newPerfLab(t, "setpriv")
	l.sh("gcc -O2 -g inlines.c -o app; %s./%s./app", l.asNobody(), ownRecord)
	l.expectInlines("")
}

func TestRecordNotesItsStart(t *testing.T) {
	l := newPerfLab(t)
	before := time.Now()
	l.sh("stackloom record true")
	after := time.Now()
	header := l.sh("perf report -f --header-only")
	match := regexp.MustCompile(`= (\d+)\.\d+ \(TOD\)`).FindStringSubmatch(header)
	if match == nil {
		t.Fatalf("perf shows no time of day in\n%s", header)
	}
	if start, _ := strconv.ParseInt(match[1], 10, 64); start < before.Unix() || start > after.Unix() {
		t.Errorf("the recording starts at %d, but was made between %d and %d", start, before.Unix(), after.Unix())
	}
}
