//go:build linux && amd64

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// columns returns two named groups, key and value, of each line that matches.
func columns(text, pattern string) map[string]string {
	expression := regexp.MustCompile("(?m)" + pattern)
	found := map[string]string{}
	for _, match := range expression.FindAllStringSubmatch(text, -1) {
		found[match[expression.SubexpIndex("key")]] = match[expression.SubexpIndex("value")]
	}
	return found
}

func (l *lab) matches(text, pattern string) {
	l.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		l.Errorf("no %s in:\n%s", pattern, text)
	}
}

func TestAnnotateShowsTheSlowLine(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g divides.c -o prog; stackloom record ./prog")
	l.matches(l.sh("stackloom annotate work"), `(?s)[0-9]%[^\n]*the slow line.*\bdivq? `)
	l.fails("stackloom annotate worc", 1, `stackloom: no function with samples matches "worc"; did you mean: work`)
	l.fails("stackloom annotate", 2, "name a function")
	l.fails("stackloom annotate --source-map here work", 2, "FROM=TO")

	l.sh("mkdir moved; mv divides.c moved")
	l.contains(l.sh("stackloom annotate work"), "not on this machine", "Hottest line: divides.c:")
	l.contains(l.sh(`stackloom annotate --source-map "$(pwd -P)=moved" work`), "the slow line")
	l.matches(l.sh("stackloom report"), `No text of \S*divides.c. The file is not on this machine`)
	l.fails("stackloom report --source-map /build=mvoed", 2, `"mvoed" does not exist`)
	l.sh("touch -d tomorrow moved/divides.c")
	copied := l.sh(`stackloom report --source-map "$(basename "$(pwd -P)")=moved"`)
	l.contains(copied, "the slow line", "Unchecked text of")
	l.contains(l.sh(`stackloom annotate --source-map "$(pwd -P)=moved" work`), "newer than the binary")
}

func TestAnnotateAgreesWithObjdumpAndPerf(t *testing.T) {
	l := newPerfLab(t, "objdump")
	l.sh("gcc -O2 divides.c -o prog; perf record -q -o perf.data -e cpu-clock -F 1999 --no-bpf-event ./prog")
	ours := l.sh("stackloom annotate --all work | tr -d '▶»↑↓' | tr -s ' '")
	l.contains(ours, "build it with -g")

	// A jump within the function has no name here.
	objdump := l.sh(`objdump --disassemble=work --no-show-raw-insn prog | sed 's/ <work+.*//' | tr -s ' '`)
	want := columns(objdump, `^ (?P<key>[0-9a-f]{4,}):\t(?P<value>.*?) ?$`)
	got := columns(ours, `^ ?(?:\S+% \S+% [0-9,]+ )?(?P<key>[0-9a-f]{4,}) (?P<value>[a-z].*)$`)
	for address, text := range got {
		got[address] = regexp.MustCompile(`^(j\w+) 0x`).ReplaceAllString(text, "$1 ")
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("instructions: -objdump +ours\n%s\n%s", diff, ours)
	}

	perf := l.sh("perf annotate -i perf.data --stdio --show-nr-samples -s work")
	want = columns(perf, `^ +(?P<value>[1-9]\d*) +: +(?P<key>[0-9a-f]+):`)
	got = columns(strings.ReplaceAll(ours, ",", ""), `^ ?\S+% \S+% (?P<value>\d+) (?P<key>[0-9a-f]+) `)
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("samples: -perf +ours\n%s\n%s", diff, perf)
	}
}

func TestAnnotateNeverShowsAnotherBuild(t *testing.T) {
	for _, id := range []string{"sha1", "none"} {
		t.Run(id, func(t *testing.T) {
			l := newPerfLab(t)
			l.sh("gcc -O2 -g -Wl,--build-id=%s divides.c -o prog; stackloom record ./prog", id)
			l.matches(l.sh("stackloom annotate work"), `\bdivq? `)
			for _, change := range []string{"sed 's,/ d,* d,' divides.c | gcc -O2 -g -xc - -o prog", "rm prog"} {
				got := l.sh("%s; stackloom annotate work", change)
				l.contains(got, "the slow line", "No instructions are shown", "Sampled addresses of work")
				if strings.Contains(got, "%r") {
					t.Errorf("after %s:\n%s", change, got)
				}
			}
		})
	}
}

func TestAnnotateAFunctionWithoutAName(t *testing.T) {
	l := newPerfLab(t, "nm", "strip")
	l.sh("gcc -O2 divides.c -o whole; strip whole -o prog; stackloom record ./prog")
	start := strings.TrimLeft(l.sh(`nm whole | awk '$3 == "work" { printf $1 }'`), "0")
	l.matches(l.sh("stackloom annotate '[prog+0x%s]'", start), `(?s)stripped.*\bdivq? `)
}
