//go:build linux && (amd64 || arm64)

package recorder

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/testenv"
)

const spin = "while :; do :; done"

// A rig runs the recorder inside the test, where the race detector sees it.
type rig struct {
	*testing.T
	Options
	open     opener
	signals  chan os.Signal
	warnings []string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	testenv.Need(t, "sh")
	r := &rig{T: t, open: openInKernel, signals: make(chan os.Signal, 1)}
	r.Options = Options{
		Output:    filepath.Join(t.TempDir(), "perf.data"),
		Events:    []string{"cpu-clock"},
		Frequency: 999,
		Signals:   r.signals,
		Warn:      func(message string) { r.warnings = append(r.warnings, message) },
	}
	// The least that any kernel may allow, written out so that no fault of ours can skip the test.
	attr := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Size: unix.PERF_ATTR_SIZE_VER0}
	attr.Bits = unix.PerfBitDisabled | unix.PerfBitExcludeKernel | unix.PerfBitExcludeCallchainKernel
	fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		testenv.Lacks(t, "may not record: %v", err)
	}
	_ = unix.Close(fd)
	return r
}

func (r *rig) record() (Result, error) { return recordWith(r.Context(), r.open, &r.Options) }

func (r *rig) mustRecord() Result {
	r.Helper()
	result, err := r.record()
	if err != nil {
		r.Fatal(err)
	}
	return result
}

// recordUntil sends SIGTERM once the samples in the file are enough, or after a minute.
func (r *rig) recordUntil(enough func([]sample) bool) Result {
	r.Helper()
	go func() {
		deadline := time.Now().Add(time.Minute)
		for !enough(samplesIn(r.Output)) && time.Now().Before(deadline) && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		r.signals <- syscall.SIGTERM
	}()
	return r.mustRecord()
}

func some(samples []sample) bool { return len(samples) >= 10 }

func (r *rig) shell(script string) *exec.Cmd {
	return exec.CommandContext(r.Context(), "sh", "-c", script)
}

// background starts a command that ends with the test, as do its children.
func (r *rig) background(command *exec.Cmd) int {
	r.Helper()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() {
		_ = unix.Kill(-command.Process.Pid, unix.SIGKILL)
		_ = command.Wait()
	})
	return command.Process.Pid
}

type sample struct {
	id       uint64
	tid, cpu int
}

func samplesIn(path string) (samples []sample) {
	data, _ := os.ReadFile(path)
	if len(data) < 104 {
		return nil
	}
	le := binary.LittleEndian
	start := le.Uint64(data[40:])
	end := start + le.Uint64(data[48:])
	for at := start; at < end && end <= uint64(len(data)); at += uint64(le.Uint16(data[at+6:])) {
		record := data[at:]
		if le.Uint32(record) == unix.PERF_RECORD_SAMPLE {
			samples = append(samples, sample{
				id:  le.Uint64(record[8:]),
				tid: int(le.Uint32(record[28:])),
				cpu: int(le.Uint32(record[48:])),
			})
		}
	}
	return samples
}

func TestRecordsACommandAndPassesSignalsOn(t *testing.T) {
	r := newRig(t)
	r.Command = r.shell("trap 'exit 5' TERM; " + spin)
	result := r.recordUntil(some)
	samples := samplesIn(r.Output)
	if result.ExitStatus != 5 || !some(samples) || result.Samples != uint64(len(samples)) {
		t.Errorf("got %+v, and %d samples in the file", result, len(samples))
	}
	for _, s := range samples {
		if s.tid != r.Command.Process.Pid {
			t.Fatalf("a sample is of the thread %d, not of the command", s.tid)
		}
	}
}

func TestTheEndOfTheCommandEndsTheWaitForRecords(t *testing.T) {
	r := newRig(t)
	r.Command = r.shell("exit 3")
	w, err := newWatch()
	if err != nil {
		t.Fatal(err)
	}
	defer w.close()
	isReady := func() bool {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(w.overFile.Fd()), Events: unix.POLLIN}}, 0)
		return ready == 1
	}
	if isReady() {
		t.Error("the wait would end before the command has started")
	}
	if err := w.startCommand(&r.Options); err != nil {
		t.Fatal(err)
	}
	<-w.done
	if !isReady() || w.exitStatus != 3 {
		t.Errorf("after the status %d, the wait would go on: %v", w.exitStatus, !isReady())
	}
}

// A child starts before the first counter and after each, so the children inherit none, some and all of them.
func TestChildrenThatStartDuringAnAttachAreRecordedOnce(t *testing.T) {
	r := newRig(t)
	parent := r.shell("while read line; do " + spin + " & echo $!; done")
	requests, _ := parent.StdinPipe()
	replies, _ := parent.StdoutPipe()
	r.PIDs = []int{r.background(parent)}
	lines := bufio.NewReader(replies)
	startChild := func() (pid int) {
		fmt.Fprintln(requests)
		if _, err := fmt.Fscanln(lines, &pid); err != nil {
			t.Fatal(err)
		}
		return pid
	}

	const earlyChildren = 3
	children := []int{startChild()}
	started := make(chan []int, 1)
	r.open = func(attr *unix.PerfEventAttr, thread, cpu int) (int, error) {
		fd, err := openInKernel(attr, thread, cpu)
		if thread == r.PIDs[0] && len(children) < earlyChildren {
			children = append(children, startChild())
		}
		if thread == children[0] && len(children) == earlyChildren { // the parent has all its counters
			children = append(children, startChild())
			started <- children
		}
		return fd, err
	}
	allStarted := sync.OnceValue(func() []int { return <-started })
	allSampled := func(samples []sample) bool {
		counts := map[int]int{}
		for _, s := range samples {
			counts[s.tid]++
		}
		return !slices.ContainsFunc(allStarted(), func(child int) bool { return counts[child] < 20 })
	}
	r.recordUntil(allSampled)

	samples := samplesIn(r.Output)
	if len(children) <= earlyChildren || !allSampled(samples) {
		t.Fatalf("some of the children %v are missed", children)
	}
	counterOf := map[[2]int]uint64{}
	for _, s := range samples {
		key := [2]int{s.tid, s.cpu}
		if id, seen := counterOf[key]; seen && id != s.id {
			t.Fatalf("the counters %d and %d both sample the thread %d on CPU %d", id, s.id, s.tid, s.cpu)
		}
		counterOf[key] = s.id
	}
}

func TestAnAttachEndsAtAZombie(t *testing.T) {
	r := newRig(t)
	command := r.shell("read line")
	input, _ := command.StdinPipe()
	r.PIDs = []int{r.background(command)}
	go func() {
		for !exists(r.Output) && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		_ = input.Close()
	}()
	r.mustRecord() // returns although nobody has waited for the process
	if _, err := r.record(); err == nil || !strings.Contains(err.Error(), "has ended") {
		t.Errorf("attaching to a zombie gives %v", err)
	}
}

// hybridMachine has one more CPU than this one. It is offline, and so of neither kind of core.
func hybridMachine(offline int) opener {
	return func(attr *unix.PerfEventAttr, thread, cpu int) (int, error) {
		played := *attr
		if attr.Type == unix.PERF_TYPE_HARDWARE {
			if cpu == offline {
				return -1, unix.ENOENT
			}
			played.Type = unix.PERF_TYPE_SOFTWARE
			played.Config = unix.PERF_COUNT_SW_CPU_CLOCK
		}
		if cpu == offline {
			cpu = 0
			played.Bits = played.Bits&^unix.PerfBitEnableOnExec | unix.PerfBitDisabled
		}
		return openInKernel(&played, thread, cpu)
	}
}

func TestAnOfflineCoreOfAHybridCPUIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.open = hybridMachine(cpusInSys("possible"))
	r.Events = []string{"cycles"}
	r.Command = r.shell(spin)
	if result := r.recordUntil(some); result.Samples == 0 {
		t.Errorf("no samples: %s", result.WhyEmpty)
	}
	if said := strings.Join(r.warnings, "\n"); strings.Contains(said, "CPUs") {
		t.Errorf("nothing is missed, but it says: %s", said)
	}
}

func TestARefusalNamesItsRemedy(t *testing.T) {
	for refusal, want := range map[error]string{
		unix.EACCES: "sysctl kernel.perf_event_paranoid=2",
		unix.ENOENT: "cannot sample cycles: try -e cpu-clock",
		unix.EMFILE: "ulimit -n",
	} {
		r := newRig(t)
		r.Events = []string{"cycles"}
		r.Command = r.shell("true")
		r.open = func(attr *unix.PerfEventAttr, thread, cpu int) (int, error) {
			if attr.Type == unix.PERF_TYPE_HARDWARE {
				return -1, refusal
			}
			return openInKernel(attr, thread, cpu)
		}
		if _, err := r.record(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", refusal, err, want)
		}
	}
}

func TestKernelsThatForbidTheirCallChains(t *testing.T) {
	r := newRig(t)
	r.open = func(attr *unix.PerfEventAttr, thread, cpu int) (int, error) {
		if attr.Bits&unix.PerfBitExcludeKernel == 0 || attr.Bits&unix.PerfBitExcludeCallchainKernel == 0 {
			return -1, unix.EACCES
		}
		return openInKernel(attr, thread, cpu)
	}
	r.OffCPU = true
	r.Command = r.shell(spin)
	if result := r.recordUntil(some); result.Samples == 0 {
		t.Errorf("no samples: %s", result.WhyEmpty)
	}
	if len(r.warnings) == 0 || !strings.Contains(r.warnings[0], "only user code") {
		t.Errorf("it says %q", r.warnings)
	}
}
