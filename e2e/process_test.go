//go:build linux && amd64

package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

const onOneCPU = "taskset -c $(taskset -cp $$ | grep -oE '[0-9]+$')"

func TestCutAndKilledRecordings(t *testing.T) {
	l := newPerfLab(t, "taskset")
	l.sh("gcc -O2 -g inlines.c -o app")
	// perf writes one CPU's records after another's, so a program that moves could have its mappings in the half that is cut off.
	l.sh("%s %s ./app", onOneCPU, perfRecord)
	l.sh("head -c $(($(stat -c %%s perf.data) / 2)) perf.data >cut.data")
	l.sh("%s %s -m 1M -o killed.data sh -c 'until [ $(stat -c %%s killed.data) -gt 2000000 ]; do ./app; done; kill -9 $PPID' || true", onOneCPU, perfRecord)
	for name, warning := range map[string]string{"cut.data": "cut short", "killed.data": "killed"} {
		l.expectInlines(name)
		l.sh("stackloom export %s 2>&1 >/dev/null | grep '%s: .*%s'", name, name, warning)
	}
}

func TestMemoryStaysFlatWithoutRoundMarkers(t *testing.T) {
	const size, limitMB = 2 << 30, 120
	l, r := newLab(t, "/usr/bin/time"), perftest.New()
	r.Add(perftest.Sample{Time: 1, Period: 1, Chain: []uint64{1}, Rest: make([]byte, 65000)})
	sample := r.Records[0]
	count := size / len(sample)
	before, after := r.Header(count * len(sample))
	file, err := os.Create(l.path("perf.data")) // sparse, as the samples are mostly zeros
	write := func(data []byte, at int) {
		if err == nil {
			_, err = file.WriteAt(data, int64(at))
		}
	}
	write(before, 0)
	for i := range count {
		write(sample[:100], len(before)+i*len(sample))
	}
	if write(after, len(before)+count*len(sample)); err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	got := parseFolded(l.sh("/usr/bin/time -f %%M -o kilobytes stackloom export"))
	if used, _ := strconv.Atoi(strings.TrimSpace(l.sh("cat kilobytes"))); got["swapper;[incomplete];[unknown]"] != count || used == 0 || used>>10 > limitMB {
		t.Errorf("%v in %d MB, want %d samples in %d MB", got, used>>10, count, limitMB)
	}
}

func TestOutputIsTheSameOnAnyNumberOfCores(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -pthread family.c -o app")
	l.record("-F 8000 sh -c './app & ./app; wait'")
	for _, command := range []string{"export -f pprof", "export", "script --lines", "report", "report --json"} {
		if sums := l.sh("for n in 1 2 8 8; do GOMAXPROCS=$n stackloom %s 2>&1 | md5sum; done | uniq", command); strings.Count(sums, "\n") != 1 {
			t.Errorf("%s: %s", command, sums)
		}
	}
}

func TestInterruptsClosedPipesAndFullDisks(t *testing.T) {
	l, r := newLab(t, "timeout"), perftest.New()
	for time := range 50_000 {
		r.Sample(time, 1, 1)
	}
	testenv.Write(t, l.path("perf.data"), r.Pipe())
	l.sh("mkdir out; mkfifo open; exec 3<>open; timeout --preserve-status -k 20 -s INT 0.5 stackloom export - -o out/x.folded <&3 || test $? = 130")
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
	testenv.Write(t, l.path("slowly"), []byte("cat perf.data; for try in {1..600}; do grep -q reading shown && break; sleep 0.1; done"))
	onTerminal, elsewhere := l.sh("script -qfec 'bash slowly | stackloom report -' shown"), l.sh("(cat perf.data; sleep 1) | stackloom report - 2>&1")
	if !strings.Contains(onTerminal, "reading, 0 samples") || strings.Contains(elsewhere, "reading") {
		t.Errorf("on a terminal %q, elsewhere %q", onTerminal, elsewhere)
	}
}
