//go:build linux && amd64

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

// untilEnough follows a recorder's command line. It ends the recording once each pattern matches enough lines of it.
func untilEnough(patterns ...string) string {
	script := " & recorder=$!; "
	for _, pattern := range patterns {
		script += "until [[ $(stackloom script 2>&1 | grep -c '" + pattern + "') -ge 20 ]]; " +
			"do kill -0 $recorder; done; "
	}
	return script + "kill $recorder; wait $recorder"
}

func TestRecordAProcessWhoseMainThreadHasEnded(t *testing.T) {
	for _, id := range []string{"$pid", "$tid", "$pid,$tid"} {
		t.Run(strings.ReplaceAll(id, "$", ""), func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("gcc -O2 -g -pthread orphans.c -o app; mkfifo ready")
			l.sh("./app >ready & pid=$!; trap 'kill $pid' EXIT; read tid <ready; rm app; %s--pid %s%s",
				ownRecord, id, untilEnough("^app "))
			l.expect(l.stacks(""), `;work$`, `^app;[^;]+;[^;]+;survivor;work$`)
		})
	}
}

func TestRecordSeveralProcessesWithTheirChildren(t *testing.T) {
	l := newPerfLab(t)
	l.sh("for name in one two child; do gcc -O2 -g -DWORK=20000 -Dwork=in_$name naps.c -o $name; done; mkfifo ready")
	l.sh(`./one & one=$!; ./two & two=$!; sh -c './child & echo $!; wait' >ready & parent=$!; read child <ready
		trap 'kill $one $two $child' EXIT; %s--pid $one,$two --pid $parent%s`,
		ownRecord, untilEnough(" in_one", " in_two", " in_child"))
	for _, name := range []string{"one", "two", "child"} {
		l.expect(l.stacks(""), `;in_`+name+`$`, fromStart+`in_`+name+`$`)
	}
}

func TestRecordSeveralEvents(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g inlines.c -o app; %s-e cpu-clock,task-clock -e page-faults -e cpu-clock ./app", ownRecord)
	if got := l.sh("perf evlist"); got != "cpu-clock\ntask-clock\npage-faults\ndummy\n" {
		t.Errorf("perf finds the events\n%s", got)
	}
	l.expectInlines("--event cpu-clock")
	l.expectInlines("--event task-clock")
	l.contains(l.sh("%s-e cpu-clock,emulation-faults ./app 2>&1", ownRecord), "no samples of emulation-faults")
}

func TestRecordWhereSysHidesTheCPUs(t *testing.T) {
	l := newPerfLab(t, "unshare", "taskset")
	l.needs("unshare -m true")
	l.sh(`gcc -O2 -g inlines.c -o app; last=$(taskset -cp $$ | sed 's/.*[-, ]//')
		unshare -m sh -c "mount -t tmpfs none /sys/devices/system/cpu; taskset -c $last %s./app"`, ownRecord)
	l.expectInlines("")
}

// Without a build id, a file is judged by when it was written, which takes the recording's clock.
func TestRecordAndAnalyseInATimeNamespace(t *testing.T) {
	for _, offset := range []string{"-20", "100000"} {
		t.Run(offset, func(t *testing.T) {
			l := newPerfLab(t, "unshare")
			inside := "unshare -f -T --monotonic=" + offset + " "
			l.needs(inside + "true")
			l.sh("gcc -O2 -g -Wl,--build-id=none inlines.c -o app; %s%s-o own.data ./app", inside, ownRecord)
			l.expectInlines("own.data")
			l.record("-k mono ./app")
			l.expect(parseFolded(l.sh("%sstackloom export --weight samples", inside)), `;spin$`, inInlines)
		})
	}
}

func TestReusedGeneratedCodeInATimeNamespace(t *testing.T) {
	for _, offset := range []string{"-20", "100000"} {
		t.Run(offset, func(t *testing.T) {
			l := newPerfLab(t, "unshare")
			inside := "unshare -f -T --monotonic=" + offset + " "
			l.needs(inside + "true")
			l.sh("gcc -O2 -g reused.c -o app; %s%s./app", inside, ownRecord)
			l.expect(l.stacks(""), `^early;.*_code$`, `;early_code$`)
			l.expect(l.stacks(""), `^late;.*_code$`, `;late_code$`)
		})
	}
}

func TestRecordASetuidCommand(t *testing.T) {
	l := newPerfLab(t, "setpriv")
	if os.Getuid() != 0 {
		testenv.Lacks(t, "needs root, to give a program to another user")
	}
	asNobody := l.asNobody()
	l.sh("cp $(command -v id) id; gcc -O2 -g -DWORK=20000 naps.c -o app; gcc -O2 -g inlines.c -o short")
	l.sh("chown 65533 id app short; chmod 4755 id app short")
	l.needs("[[ $(./id -u) == 65533 ]]")

	said := l.sh("%s./app 2>&1%s || [[ $? == 143 ]]", ownRecord, untilEnough(" work"))
	l.contains(said, "at the start of app", "first moments are missed")
	l.expect(l.stacks(""), `;work$`, fromStart+`work$`)
	l.contains(l.sh("perf script -F ip,sym"), " work\n")

	said = l.sh("%s./%s-o denied.data ./short 2>&1", asNobody, ownRecord)
	l.contains(said, "at the start of short", "setuid", "record a plain copy")
}

func TestRecordNamesChildrenThatOutliveTheCommand(t *testing.T) {
	l := newPerfLab(t)
	said := l.sh("%ssh -c 'sleep 60 >/dev/null 2>&1 & echo $! >pid' 2>&1; kill $(<pid)", ownRecord)
	l.contains(said, "the rest of their work is missed", "("+strings.TrimSpace(l.sh("cat pid"))+")")
	if said := l.sh("%ssh -c 'sleep 0.01 & wait' 2>&1", ownRecord); strings.Contains(said, "missed") {
		t.Errorf("no child is left, but it says: %s", said)
	}
}

func TestRecordSaysThatAProcessSlept(t *testing.T) {
	l := newPerfLab(t)
	l.contains(l.sh(`sleep 60 & trap 'kill $!' EXIT; until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.01; done
		%s--pid $! --duration 0.1 2>&1`, ownRecord), "no samples, because every thread was asleep")
}

func TestRecordOnATerminalPassesEachInterruptOnce(t *testing.T) {
	l := newPerfLab(t, "script")
	l.sh("gcc -O2 interrupts.c -o app; mkfifo keys")
	// The pause is for a second delivery to show. The recorder passes signals on in order, so SIGTERM comes last.
	got := l.sh(`script -qec 'echo $$ >pid; exec %s./app' /dev/null <keys >/dev/null & exec 3>keys
		await() { until [[ -e got && $(<got) == $1* ]]; do kill -0 $!; sleep 0.02; done; sleep 0.3; }
		await ""
		printf '\003' >&3; await i
		kill -INT $(<pid); await ii
		printf '\003' >&3; await iii
		kill $(<pid); wait; cat got`, ownRecord)
	if got != "iii" {
		t.Errorf("the command got %d interrupts of 3", len(got))
	}
}
