//go:build linux && amd64

package e2e

import (
	"slices"
	"strings"
	"testing"

	library "github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/profile"
)

// countRun sets $run to 1, 2 and so on in a repeated script.
const countRun = `echo >> runs; run=$(wc -l < runs); `

// newRepeatLab has copies of one busy program, named job1 to job3.
func newRepeatLab(t *testing.T, tools ...string) *lab {
	l := newPerfLab(t, tools...)
	l.sh(`echo 'int main(void) { for (volatile int i = 0; i < 100000000; i++); }' | gcc -O1 -x c - -o job1
		cp job1 job2; cp job1 job3`)
	return l
}

func (l *lab) analyse(name string) *profile.Profile {
	l.Helper()
	p, err := library.Analyze(l.Context(), library.File(l.path(name)), library.Options{})
	if err != nil {
		l.Fatal(err)
	}
	return p
}

// expectJobs checks which programs named job… have samples in each run of a file.
func (l *lab) expectJobs(name string, want ...string) {
	l.Helper()
	p := l.analyse(name)
	got := make([]string, p.RunCount())
	for _, s := range p.Samples {
		thread := p.Threads[s.Thread]
		if strings.HasPrefix(thread.Name, "job") && !strings.Contains(got[thread.Run], thread.Name) {
			got[thread.Run] += thread.Name
		}
	}
	if !slices.Equal(got, want) {
		l.Errorf("the runs of %s have samples of %q, want %q", name, got, want)
	}
}

func TestRepeatKeepsEachRunWithItsChildren(t *testing.T) {
	l := newRepeatLab(t)
	said := l.sh(`%s --repeat 3 --off-cpu sh -c '%s [ $run = 2 ] || ./job$run; true' 2>&1`, ownRecord, countRun)
	l.contains(said, "; 3 runs of ", "% (wall time: mean and standard deviation)")
	l.expectJobs("perf.data", "job1", "", "job3")
	l.sh("stackloom export -o sum.pprof; stackloom export --timestamps -o timed.pprof")
	l.expectJobs("sum.pprof", "job1", "", "job3")
	l.expectJobs("timed.pprof", "job1", "", "job3")
	l.contains(l.sh("perf script -F comm,ip,sym"), "job1", "job3", " main\n")
	l.contains(l.sh("%s --repeat 2 --pid $$ 2>&1 || echo $?", ownRecord), "does not go with --pid", "\n2\n")
}

func TestRepeatLeavesOutAChildThatOutlivesItsRun(t *testing.T) {
	l := newRepeatLab(t)
	// The first run's child works only while the second run waits for it.
	const script = `if [ $run = 1 ]; then ./job1; (read go < begin; ./job3; echo > end) > /dev/null 2>&1 &
		else echo > begin; read over < end; ./job2; fi`
	said := l.sh("mkfifo begin end; %s --repeat 2 sh -c '%s' 2>&1", ownRecord, countRun+script)
	l.contains(said, "a run has ended before these children")
	l.expectJobs("perf.data", "job1", "job2")
}

func TestRepeatKeepsOnlyWholeRuns(t *testing.T) {
	l := newRepeatLab(t)
	record := func(run int, mishap string) string {
		const command = `rm -f runs
			%s --repeat 5 sh -c '%s ./job$run; [ $run != %d ] || { %s; }' 2>&1 || echo status $?`
		return l.sh(command, ownRecord, countRun, run, mishap)
	}
	l.contains(record(3, "exit 7"), "run 3 of 5 failed with status 7", "; 2 runs of ", "status 7\n")
	l.expectJobs("perf.data", "job1", "job2")
	l.contains(l.sh("perf script -F comm"), "job2")

	const calmEnd = `trap "exit 0" TERM; kill $PPID; while true; do sleep 0.05; done`
	l.contains(record(2, calmEnd), "run 2 of 5 was interrupted", "; 1 run of ", "status 143\n")
	l.expectJobs("perf.data", "job1")

	record(3, "kill -9 $PPID")
	l.expectJobs("perf.data", "job1", "job2")

	l.contains(record(1, "exit 7"), "there is no whole run")
	l.contains(l.sh("stackloom diff --fail-above 500 perf.data perf.data 2>&1 || true"), "only a part of")
}

func TestRepeatEndsAtACtrlCThatTheCommandTakesCalmly(t *testing.T) {
	l := newRepeatLab(t, "script")
	const job = `trap 'exit 0' INT; ./job$run; [ $run = 1 ] || { touch waiting; while true; do sleep 0.05; done; }`
	said := l.sh(`mkfifo keys; cat > job.sh <<'END'
%s
END
		script -qec 'exec %s --repeat 3 sh job.sh' /dev/null <keys & exec 3>keys
		until [[ -e waiting ]]; do kill -0 $!; sleep 0.02; done
		printf '\003' >&3; wait $! || echo status $?`, countRun+job, ownRecord)
	l.contains(said, "run 2 of 3 was interrupted", "status 130")
	l.expectJobs("perf.data", "job1")
}

func TestRepeatGivesEachRunTheSameInput(t *testing.T) {
	l := newPerfLab(t)
	l.contains(l.sh("seq 100000 > numbers; %s --repeat 3 wc -l < numbers", ownRecord), strings.Repeat("100000\n", 3))
	l.contains(l.sh("seq 100000 | %s --repeat 3 wc -l", ownRecord), strings.Repeat("100000\n", 3))
	l.contains(l.sh("%s --repeat 3 head -n 2 < <(seq inf)", ownRecord), strings.Repeat("1\n2\n", 3))
	l.contains(l.sh("mkfifo silent; %s --repeat 2 echo ran <> silent", ownRecord), "ran\nran\n")
}
