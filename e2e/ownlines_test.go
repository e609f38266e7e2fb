//go:build linux && amd64

package e2e

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

const copiesATable = `#include <map>
#include <string>
#include <vector>
using Table = std::map<std::string, std::vector<std::string>>;
static size_t rank(const Table &all) {
  Table copy = all;
  return copy.size();
}
int main() {
  Table t;
  for (int i = 0; i < 2000; i++) t[std::string(40, 'k') + std::to_string(i)].assign(4, std::string(50, 'v'));
  size_t n = 0;
  for (int i = 0; i < 800; i++) n += rank(t);
  return n == 0;
}
`

func (l *lab) expectOnFirstScreen(report string, width int, pattern string) {
	l.Helper()
	lines := strings.Split(report, "\n")
	firstScreen := strings.Join(lines[:min(len(lines), 24)], "\n")
	if !regexp.MustCompile(pattern).MatchString(firstScreen) {
		l.Errorf("no %s in:\n%s", pattern, firstScreen)
	}
	for _, line := range lines {
		if utf8.RuneCountInString(line) > width {
			l.Errorf("wider than %d columns: %s", width, line)
		}
	}
}

func TestTheFirstScreenNamesTheCostlyLine(t *testing.T) {
	l := newPerfLab(t, "g++", "script")
	l.write("prog.cc", copiesATable)
	l.sh("g++ -O2 -g prog.cc -o prog && stackloom record -- ./prog")
	const costlyLine = `rank +\S*prog\.cc:6 +std::map<…>::map.*\n +│ Table copy = all;`
	l.expectOnFirstScreen(l.sh("stackloom report"), 160, costlyLine)

	const onTerminal = "script -qec 'stty cols 80; stackloom report 2>/dev/null' /dev/null | tr -d '\\r'"
	l.expectOnFirstScreen(l.sh("NO_COLOR=1 %s", onTerminal), 80, `rank +\S*prog\.cc:6\n`)
	l.contains(l.sh("%s", onTerminal), "\x1b[1mrank")
	l.contains(l.sh("stackloom report --full-names"), "std::allocator<char>")

	l.sh("echo >>prog.cc && touch -d tomorrow prog.cc")
	if report := l.sh("stackloom report"); strings.Contains(report, "Table copy") {
		t.Errorf("the text of a file that has changed is shown:\n%s", report)
	}
}

func TestTheReportSaysHowToGetLinesAndWhereTimeWasSlept(t *testing.T) {
	l := newPerfLab(t)
	l.write("nap.c", `#include <unistd.h>
int main(void) {
  for (volatile int i = 0; i < 100000000; i++) {}
  sleep(1);
}
`)
	l.sh("gcc -O1 nap.c -o nap && stackloom record --off-cpu -- ./nap")
	report := l.sh("stackloom report")
	l.expectOnFirstScreen(report, 160, `nap has no source lines: compile with -g`)
	l.expectOnFirstScreen(report, 160, `Wall time: .* off the CPU\n.*\n.* main +\w*sleep`)
}
