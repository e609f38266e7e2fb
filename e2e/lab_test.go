//go:build linux && amd64

// Package e2e builds small programs whose stacks are known by construction,
// records them with perf, and runs the stackloom binary on the recordings.
//
// How many samples land where depends on the CPU and its load. So a test makes the samples that it needs certain,
// and takes expected counts and times from perf or from the program, never from how long something should take.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

var stackloom string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "stackloom-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	stackloom = filepath.Join(folder, "stackloom")
	bugLog := filepath.Join(folder, "bug")
	logBugs := "-ldflags=-X 'github.com/stackloom/stackloom/internal/cli.bugLog=" + bugLog + "'"
	build := exec.Command("go", "build", logBugs, "-o", stackloom, "../cmd/stackloom")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	m.Run()
	if report, err := os.ReadFile(bugLog); err == nil {
		panic("a run of stackloom panicked: " + string(report))
	}
}

// A lab is a folder with the sources of testdata, which is also the home folder of what runs in it.
type lab struct {
	*testing.T
	dir string
}

func newLab(t *testing.T, tools ...string) *lab {
	t.Helper()
	t.Parallel()
	testenv.Need(t, append(tools, "bash")...)
	l := &lab{T: t, dir: t.TempDir()}
	if err := os.CopyFS(l.dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	// The go command would start a process that writes here after the test has ended.
	l.write(".config/go/telemetry/mode", "off")
	for _, tool := range tools {
		l.needsWhole(tool)
	}
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) command(script string) *exec.Cmd {
	command := exec.CommandContext(l.Context(), "bash", "-o", "pipefail", "-ec", script)
	command.Dir = l.dir
	command.Env = []string{
		"HOME=" + l.dir,
		"GOFLAGS=-buildvcs=false",
		"GOCACHE=" + goCache(),
		"PATH=" + filepath.Dir(stackloom) + ":" + os.Getenv("PATH") + ":/usr/lib/llvm-22/bin",
	}
	return command
}

var goCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
})

// sh runs a script that has to succeed, and returns its standard output.
func (l *lab) sh(format string, args ...any) string {
	l.Helper()
	var complaints bytes.Buffer
	command := l.command(fmt.Sprintf(format, args...))
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		l.Fatalf("%s: %v\n%s", command.Args[len(command.Args)-1], err, &complaints)
	}
	return string(out)
}

// needs ends the test unless a script succeeds, as one may not without privileges.
func (l *lab) needs(script string) {
	l.Helper()
	if out, err := l.command(script).CombinedOutput(); err != nil {
		testenv.Lacks(l, "needs to run %q: %v: %s", script, err, out)
	}
}

const (
	perfRecordAny = "perf record -q -o perf.data --no-bpf-event -F 1999 -m 16M --call-graph dwarf"
	perfRecord    = perfRecordAny + " -e cpu-clock"
)

// newPerfLab is a lab with a compiler, in which perf may record.
func newPerfLab(t *testing.T, tools ...string) *lab {
	t.Helper()
	l := newLab(t, append(tools, "perf", "gcc")...)
	mayRecord.Do(func() { mayRecord.err = l.command(perfRecord + " -N -o probe.data true").Run() })
	if mayRecord.err != nil {
		testenv.Lacks(t, "perf may not record: %v", mayRecord.err)
	}
	return l
}

var mayRecord struct {
	sync.Once
	err error
}

// record writes perf.data. Its arguments are further options and a command.
func (l *lab) record(args string) {
	l.Helper()
	l.sh("%s %s", perfRecord, args)
}
