//go:build linux && amd64

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

const onOneCPU = "taskset -c $(taskset -cp $$ | grep -oE '[0-9]+$')"

func TestCutAndKilledRecordings(t *testing.T) {
	l := newPerfLab(t, "taskset")
	l.sh("gcc -O2 -g inlines.c -o app")
	// perf writes one CPU's records after another's, so a program that moves could have its mappings
	// in the half that is cut off.
	l.sh("%s %s ./app", onOneCPU, perfRecord)
	l.sh("head -c $(($(stat -c %%s perf.data) / 2)) perf.data >cut.data")
	const untilKilled = "until [ $(stat -c %s killed.data) -gt 2000000 ]; do ./app; done; kill -9 $PPID"
	l.sh("%s %s -m 1M -o killed.data sh -c '%s' || true", onOneCPU, perfRecord, untilKilled)
	for name, warning := range map[string]string{"cut.data": "cut short", "killed.data": "killed"} {
		l.expectInlines(name)
		l.sh("stackloom export %s 2>&1 >/dev/null | grep '%s: .*%s'", name, name, warning)
	}
}

// writeSparseRecording writes perf.data with about size bytes of samples that are mostly zeros.
func (l *lab) writeSparseRecording(size int) (samples int) {
	r := perftest.New()
	r.Add(perftest.Sample{Time: 1, Period: 1, Chain: []uint64{1}, Rest: make([]byte, 65000)})
	sample := r.Records[0]
	samples = size / len(sample)
	before, after := r.Header(samples * len(sample))
	file, err := os.Create(l.path("perf.data"))
	if err != nil {
		l.Fatal(err)
	}
	write := func(data []byte, at int) {
		if _, err := file.WriteAt(data, int64(at)); err != nil {
			l.Fatal(err)
		}
	}
	write(before, 0)
	for i := range samples {
		write(sample[:100], len(before)+i*len(sample))
	}
	write(after, len(before)+samples*len(sample))
	if err := file.Close(); err != nil {
		l.Fatal(err)
	}
	return samples
}

func TestMemoryStaysFlatWithoutRoundMarkers(t *testing.T) {
	const size, limitMB = 2 << 30, 120
	l := newLab(t, "/usr/bin/time")
	count := l.writeSparseRecording(size)
	got := parseFolded(l.sh("/usr/bin/time -f %%M -o kilobytes stackloom export"))
	usedKB := l.number("cat kilobytes")
	if got["swapper;[incomplete];[unknown]"] != count || usedKB == 0 || usedKB>>10 > limitMB {
		t.Errorf("%v in %d MB, want %d samples in %d MB", got, usedKB>>10, count, limitMB)
	}
}

func TestOutputIsTheSameOnAnyNumberOfCores(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -pthread family.c -o app")
	l.record("-F 8000 sh -c './app & ./app; wait'")
	for _, command := range []string{"export -f pprof", "export", "script --lines", "report", "report --json"} {
		sums := l.sh("for n in 1 2 8 8; do GOMAXPROCS=$n stackloom %s 2>&1 | md5sum; done | uniq", command)
		if strings.Count(sums, "\n") != 1 {
			t.Errorf("%s: %s", command, sums)
		}
	}
}

func TestInterruptsClosedPipesAndFullDisks(t *testing.T) {
	l := newLab(t, "timeout")
	r := perftest.New()
	for time := range 50_000 {
		r.Sample(time, 1, 1)
	}
	testenv.Write(t, l.path("perf.data"), r.Pipe())
	l.sh(`mkdir out; mkfifo open; exec 3<>open
		timeout --preserve-status -k 20 -s INT 0.5 stackloom export - -o out/x.folded <&3 || test $? = 130`)
	l.sh("(stackloom script 2>errors || test $? = 141) | head -1; test ! -s errors")
	l.sh("stackloom script -o /dev/full 2>errors || test $? = 1; grep 'no space' errors")
	l.sh("mkfifo silent; timeout 20 stackloom report silent 2>errors || test $? = 1; grep 'silent: empty' errors")
	if left := l.sh("ls -A out"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	l := newLab(t, "script")
	testenv.Write(t, l.path("perf.data"), perftest.New().Pipe())
	// The pipe stays open until the terminal has shown progress.
	l.write("slowly", "cat perf.data; for try in {1..600}; do grep -q reading shown && break; sleep 0.1; done")
	onTerminal := l.sh("script -qfec 'bash slowly | stackloom report -' shown")
	elsewhere := l.sh("(cat perf.data; sleep 1) | stackloom report - 2>&1")
	if !strings.Contains(onTerminal, "reading, 0 samples") || strings.Contains(elsewhere, "reading") {
		t.Errorf("on a terminal %q, elsewhere %q", onTerminal, elsewhere)
	}
}
