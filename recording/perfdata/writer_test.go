package perfdata_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

const (
	counterID    = 5
	kernelStart  = 0xffffffff81000000
	twoRegisters = 1<<7 | 1<<8 // the stack pointer and the instruction pointer of x86-64
	largestCopy  = 65400       // which fills a kernelSample to the limit of a record
)

var (
	thread  = perfdata.Origin{PID: 7, TID: 8}
	buildID = bytes.Repeat([]byte{0xab}, 20)
	machine = perfdata.Machine{
		Host: "box", Release: "6.1-test", Arch: "x86_64",
		KernelBuildIDs: map[string][]byte{"[kernel.kallsyms]": bytes.Repeat([]byte{0xcd}, 20)},
		Start:          time.Date(2026, time.March, 4, 5, 6, 7, 0, time.UTC), MonotonicStart: 500,
	}
)

// cpuClock is laid out by hand, from perf_event.h.
func cpuClock() perfdata.Event {
	const software, size, monotonic = uint32(1), uint32(128), uint32(1)
	const regsAndStack, sampleIDAll, useClockID = 3 << 12, 1 << 18, 1 << 25
	attr := perftest.Pack(software, size, 0, 1000, perfdata.SampleFields|regsAndStack, 0, sampleIDAll|useClockID)
	attr = perftest.Pack(attr, make([]byte, 32), twoRegisters, uint32(largestCopy), monotonic, make([]byte, 32))
	return perfdata.Event{Name: "cpu-clock", Attr: attr, IDs: []uint64{counterID}}
}

// kernelSample has a chain of its own, two registers and a full copy of the stack.
func kernelSample(time int) perfdata.Raw {
	const sample, inUser, onCPU, period, abi64 = 9, 2, 3, 1000, 2
	head := perftest.Pack(counterID, 0x1010, thread.PID, thread.TID, time, 0, onCPU, period)
	chain := perftest.Pack(2, []uint64{perftest.User, 0x1010})
	stack := perftest.Pack(largestCopy, bytes.Repeat([]byte{0x5a}, largestCopy), largestCopy)
	return perftest.Record(sample, inUser, head, chain, abi64, 0x7000, 0x1010, stack)
}

// startRecording returns a writer that has been given a kernel and a process, and the path of its file.
func startRecording(t *testing.T, form perfdata.Form) (*perfdata.Writer, string) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "perf.data"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	w, err := perfdata.NewWriter(file, []perfdata.Event{cpuClock()}, form)
	if err != nil {
		t.Fatal(err)
	}
	kernel := &recording.Mapping{Start: kernelStart, Size: 0x1000, Path: "[kernel.kallsyms]_text", Kernel: true}
	w.Add(perfdata.MappingRecord(perfdata.Origin{PID: -1}, kernel))
	w.Add(perfdata.ThreadRecord(thread, "worker"))
	program := &recording.Mapping{Start: 0x1000, Size: 0x1000, Offset: 0x2000, Path: "/a", Inode: 11}
	w.AddMapping(perfdata.MappingRecord(thread, program), buildID)
	library := &recording.Mapping{Start: 0x3000, Size: 0x1000, Path: "/b", Device: 8<<32 | 1, Inode: 12}
	w.AddMapping(perfdata.MappingRecord(thread, library), nil)
	return w, file.Name()
}

// writeChains returns the path of a recording whose second sample has two callers joined on.
func writeChains(t *testing.T) string {
	t.Helper()
	w, path := startRecording(t, perfdata.ChainsOnly)
	whole := perfdata.Stack{
		Kernel: cpu.NewChain(kernelStart + 1), User: cpu.NewChain(0x1010, 0x3020), Note: &perfdata.Note{},
	}
	w.AddSample(kernelSample(1000), whole)
	note := &perfdata.Note{Stop: profile.StackTruncated, ShortCopy: true}
	cut := w.AddSample(kernelSample(2000), perfdata.Stack{User: cpu.NewChain(0x1010), Note: note})
	w.AddSample(kernelSample(3000), perfdata.Stack{User: cpu.NewChain(0x1010, 0x1050)})
	w.Extend(cut, []cpu.ReturnAddress{0x1030, 0x1040}, profile.Joined)
	if err := w.Finish(machine); err != nil {
		t.Fatal(err)
	}
	return path
}

func readBack(t *testing.T, path string, visit func(*recording.Record, *recording.Stack)) *recording.Info {
	t.Helper()
	reader, err := perfdata.NewReader(bytes.NewReader(testenv.Read(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	if err := each(reader, visit); err != nil {
		t.Fatal(err)
	}
	return reader.Info()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	var changes []recording.Change
	var stacks []recording.Stack
	info := readBack(t, writeChains(t), func(r *recording.Record, s *recording.Stack) {
		if s == nil {
			changes = append(changes, r.Change)
			return
		}
		stacks = append(stacks, recording.Stack{
			Kernel: cpu.NewChain(s.Kernel.AppendNumbers(nil)...), User: cpu.NewChain(s.User.AppendNumbers(nil)...),
			Source: s.Source, Stop: s.Stop, Inferred: s.Inferred, ShortCopy: s.ShortCopy,
		})
	})
	wantChanges := []recording.Change{
		&recording.Mapping{
			Start: kernelStart, Size: 0x1000, Path: "[kernel.kallsyms]_text", Code: true, Listed: true, Kernel: true,
		},
		&recording.Comm{Name: "worker"},
		&recording.Mapping{
			Start: 0x1000, Size: 0x1000, Offset: 0x2000, Path: "/a", Code: true, Listed: true, BuildID: buildID,
		},
		&recording.Mapping{
			Start: 0x3000, Size: 0x1000, Path: "/b", Code: true, Listed: true, Device: 8<<32 | 1, Inode: 12,
		},
	}
	if diff := cmp.Diff(wantChanges, changes); diff != "" {
		t.Error(diff)
	}
	wantStacks := []recording.Stack{
		{Kernel: cpu.NewChain(kernelStart + 1), User: cpu.NewChain(0x1010, 0x3020), Source: recording.Trusted},
		{
			User: cpu.NewChain(0x1010, 0x1030, 0x1040), Source: recording.Trusted,
			Stop: profile.Joined, Inferred: 2, ShortCopy: true,
		},
		{User: cpu.NewChain(0x1010, 0x1050), Source: recording.FramePointers},
	}
	if got, want := fmt.Sprintf("%+v", stacks), fmt.Sprintf("%+v", wantStacks); got != want {
		t.Errorf("got the stacks\n%s, want\n%s", got, want)
	}
	got := []any{info.Recorder, info.Host, info.Release, info.Arch, info.BuildID("[kernel.kallsyms]"), info.CutShort}
	want := []any{
		profile.RecorderStackloom, "box", "6.1-test", cpu.AMD64, machine.KernelBuildIDs["[kernel.kallsyms]"], false,
	}
	got = append(got, info.Start, info.Events[0].Sampling)
	want = append(want, machine.Start, profile.Sampling{Period: 1000})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPerfReadsWhatIsWritten(t *testing.T) {
	path := writeChains(t)
	script := testenv.Output(t, "", "perf", "script", "-f", "-F", "comm,pid,tid,cpu,time,period,event,ip", "-i", path)
	// In a chain, perf shows an address of a process as the offset in its file.
	want := "worker 7/8 [003] 0.000001: 1000 cpu-clock: ffffffff81000001 2010 20 " +
		"worker 7/8 [003] 0.000002: 1000 cpu-clock: 2010 2030 2040 " +
		"worker 7/8 [003] 0.000003: 1000 cpu-clock: 2010 2050"
	if got := strings.Join(strings.Fields(script), " "); got != want {
		t.Errorf("perf shows\n%s, want\n%s", got, want)
	}
	described := testenv.Output(t, "", "perf", "script", "-f", "--header", "--show-mmap-events", "-i", path)
	start := fmt.Sprintf("= %d.000000 (TOD)", machine.Start.Unix())
	mapping := fmt.Sprintf("<%x>]: r-xp /a", buildID)
	for _, want := range []string{"hostname : box", "os release : 6.1-test", start, mapping} {
		if !strings.Contains(described, want) {
			t.Errorf("perf does not show %q in\n%s", want, described)
		}
	}
}

func TestASavedChainTakesItsRoomFromTheCopy(t *testing.T) {
	w, path := startRecording(t, perfdata.WithCopies)
	chain := []uint64{0x1010, 0x1020, 0x1030, 0x1040}
	w.AddSample(kernelSample(1000), perfdata.Stack{User: cpu.NewChain(chain...), Note: &perfdata.Note{}})
	if err := w.Finish(machine); err != nil {
		t.Fatal(err)
	}
	var got []string
	readBack(t, path, func(_ *recording.Record, s *recording.Stack) {
		if s != nil {
			pc, _ := s.UserPC()
			user := s.User.AppendNumbers(nil)
			got = append(got, fmt.Sprintf("%x %x %d %v", user, pc, bytes.Count(s.Copy, []byte{0x5a}), s.ShortCopy))
		}
	})
	const savedChain, kernelsChain = 8 + 4*8, 2 * 8
	want := []string{fmt.Sprintf("%x 1010 %d false", chain, largestCopy-savedChain+kernelsChain)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	script := testenv.Output(t, "", "perf", "script", "-f", "-G", "-F", "tid,uregs", "-i", path)
	if got := strings.Join(strings.Fields(script), " "); got != "8 ABI:2 SP:0x7000 IP:0x1010" {
		t.Errorf("perf shows %s", got)
	}
}

func TestAnUnfinishedFileHoldsWhatWasFlushed(t *testing.T) {
	w, path := startRecording(t, perfdata.ChainsOnly)
	stack := perfdata.Stack{User: cpu.NewChain(0x1010)}
	w.AddSample(kernelSample(1000), stack)
	if w.HasSamples() {
		t.Error("a pending sample counts as written")
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	w.AddSample(kernelSample(2000), stack)
	data := testenv.Read(t, path)
	got, info := samples(t, bytes.NewReader(data))
	if fmt.Sprint(got) != "[1000 cpu-clock 1000 [1010]]" || !info.CutShort {
		t.Errorf("got %q, with the warnings %q", got, info.Warnings)
	}
	if !w.HasSamples() || w.Size() != int64(len(data)) {
		t.Errorf("the writer counts %d of %d bytes; samples: %v", w.Size(), len(data), w.HasSamples())
	}
}

func TestARecordCanChangeItsCounter(t *testing.T) {
	for record, want := range map[string]perfdata.Origin{
		string(kernelSample(1000)):                 {PID: 7, TID: 8, Time: 1000, CPU: 3, Counter: 99},
		string(perfdata.ThreadRecord(thread, "a")): {PID: 7, TID: 8, Counter: 99},
	} {
		if got := perfdata.Raw(record).WithCounter(99).Origin(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
