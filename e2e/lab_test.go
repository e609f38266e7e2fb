//go:build linux && amd64

// Package e2e builds small programs whose stacks are known by construction,
// records them with perf, and runs the stackloom binary on the recordings.
//
// How many samples land where depends on the CPU and its load. So a test makes the samples that it needs certain,
// and takes expected counts and times from perf or from the program, never from how long something should take.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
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
	l := &lab{t, t.TempDir()}
	if err := os.CopyFS(l.dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	// The go command would start a process that writes here after the test has ended.
	testenv.Write(t, l.path(".config/go/telemetry/mode"), []byte("off"))
	for _, tool := range tools {
		l.needsWhole(tool)
	}
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) command(script string) *exec.Cmd {
	command := exec.CommandContext(l.Context(), "bash", "-o", "pipefail", "-ec", script)
	command.Dir = l.dir
	command.Env = []string{"HOME=" + l.dir, "GOFLAGS=-buildvcs=false", "GOCACHE=" + goCache(),
		"PATH=" + filepath.Dir(stackloom) + ":" + os.Getenv("PATH") + ":/usr/lib/llvm-22/bin"}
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

// stacks is the sample count of each folded stack.
type stacks map[string]int

func (l *lab) stacks(args string) stacks {
	l.Helper()
	return parseFolded(l.sh("stackloom export --weight samples %s", args))
}

func parseFolded(text string) stacks {
	s := stacks{}
	for line := range strings.Lines(text) {
		at := strings.LastIndexByte(line, ' ')
		count, _ := strconv.Atoi(strings.TrimSpace(line[at:]))
		s[line[:at]] += count
	}
	return s
}

// sum adds up the stacks that contain part.
func (s stacks) sum(part string) (sum int) {
	for stack, weight := range s {
		if strings.Contains(stack, part) {
			sum += weight
		}
	}
	return sum
}

// fromStart is how every stack of a main thread begins.
const fromStart = `^[^;]+;_start;__libc_start_main\w*;(__libc_start_call_main|\[libc.so.6[+\w]*\]);main;`

// expect checks that enough stacks match selector, and that those match want too. It returns how many samples do.
// One in a hundred may instead be marked as incomplete: the kernel stops copying a stack at a page that it is moving,
// and a sample in a prologue of generated code cannot show its caller.
func (l *lab) expect(s stacks, selector, want string) (right int) {
	l.Helper()
	const enough = 10
	marked, selects, wanted := stacks{}, regexp.MustCompile(selector), regexp.MustCompile(want)
	for stack, count := range s {
		switch {
		case !selects.MatchString(stack):
		case wanted.MatchString(stack):
			right += count
		case strings.Contains(stack, ";[incomplete];"):
			marked[stack] = count
		default:
			l.Errorf("%d samples have the stack\n%s\nwant\n%s", count, stack, want)
		}
	}
	if marked.sum("") > 1+right/100 {
		l.Errorf("these are incomplete:\n%v\nwant\n%s", marked, want)
	} else if right < enough {
		l.Errorf("only %d samples match %s in %.3000s", right, selector, fmt.Sprint(s))
	}
	return right
}

// inInlines is the stack of testdata/inlines.c.
const inInlines = fromStart + `outer;wrapper;middle;inner;spin$`

func (l *lab) expectInlines(args string) {
	l.Helper()
	l.expect(l.stacks(args), `;spin$`, inInlines)
}

// expectStops checks that the report counts at least so many stacks under a reason.
func (l *lab) expectStops(reason string, least int) {
	l.Helper()
	if stops := l.report("").Stacks; stops[reason] < least {
		l.Errorf("the stop reasons are %v, want %d of %s", stops, least, reason)
	}
}

type report struct {
	Samples int
	Stacks  map[string]int
	Modules []module
}

type module struct {
	Path, Status, Reason string
	Unverified           bool
}

func (l *lab) report(args string) (r report) {
	l.Helper()
	if err := json.Unmarshal([]byte(l.sh("stackloom report --json %s", args)), &r); err != nil {
		l.Fatal(err)
	}
	return r
}

func (r report) module(name string) module {
	for _, m := range r.Modules {
		if filepath.Base(m.Path) == name {
			return m
		}
	}
	return module{}
}
