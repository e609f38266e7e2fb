//go:build linux && amd64

package e2e

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/testenv"
)

// same checks that two scripts print the same, and returns it.
func (l *lab) same(theirs, ours string) string {
	l.Helper()
	want := l.sh("%s", theirs)
	if diff := cmp.Diff(want, l.sh("%s", ours)); diff != "" || want == "" {
		l.Errorf("-%s\n+%s\n%.900s", theirs, ours, diff)
	}
	return want
}

func (l *lab) contains(text string, wants ...string) {
	l.Helper()
	unwrapped := strings.ReplaceAll(text, "\n    ", " ") // a report wraps its findings
	for _, want := range wants {
		if !strings.Contains(text, want) && !strings.Contains(unwrapped, want) {
			l.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

// fails checks the exit status and the complaint of a script.
func (l *lab) fails(script string, status int, complaint string) {
	l.Helper()
	command := l.command(script)
	out, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status || !strings.Contains(string(out), complaint) {
		l.Errorf("%s: exit %d with %q, want %d with %q", script, got, out, status, complaint)
	}
}

// number runs a script that prints a number.
func (l *lab) number(format string, args ...any) int {
	l.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(l.sh(format, args...)))
	if err != nil {
		l.Fatal(err)
	}
	return n
}

// decodeJSON runs a script that prints JSON.
func (l *lab) decodeJSON(script string, into any) {
	l.Helper()
	if err := json.Unmarshal([]byte(l.sh("%s", script)), into); err != nil {
		l.Fatal(err)
	}
}

// write makes a file in the lab.
func (l *lab) write(name, contents string) {
	l.Helper()
	testenv.Write(l, l.path(name), []byte(contents))
}
