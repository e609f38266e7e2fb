package perfdata_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// each reads a whole recording.
func each(reader *perfdata.Reader, visit func(*recording.Record, *recording.Stack)) error {
	defer reader.Close()
	var batch recording.Batch
	var stack recording.Stack
	for {
		err := reader.Next(&batch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for i := range batch.Records {
			if r := &batch.Records[i]; r.Change != nil || !r.Decoder.DecodeStack(r.Payload, &stack) {
				visit(r, nil)
			} else {
				visit(r, &stack)
			}
		}
		if batch.Release != nil {
			batch.Release()
		}
	}
}

// samples lists the samples as "time event weight chain".
func samples(t *testing.T, source io.Reader) (lines []string, info *recording.Info) {
	t.Helper()
	reader, err := perfdata.NewReader(source)
	if err == nil {
		info = reader.Info()
		err = each(reader, func(r *recording.Record, s *recording.Stack) {
			if s != nil {
				chain := s.User.AppendNumbers(s.Kernel.AppendNumbers(nil))
				lines = append(lines, fmt.Sprintf("%d %s %d %x", r.Time, info.Events[r.Event].Name, r.Weight, chain))
			}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return lines, info
}

func asFile(t *testing.T, data []byte) *os.File {
	file, err := os.Open(testenv.Write(t, filepath.Join(t.TempDir(), "perf.data"), data))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestCorpusSampleCounts(t *testing.T) {
	for _, folder := range []string{"perf-quipper", "perf-zstd"} {
		table := string(testenv.Read(t, testenv.Corpus(t, folder, "samples.tsv")))
		rows := strings.Split(strings.TrimSpace(table), "\n")
		for _, row := range rows[1:] {
			fields := strings.Fields(row)
			data := testenv.Read(t, testenv.Corpus(t, folder, fields[0]))
			for _, source := range []io.Reader{asFile(t, data), bytes.NewReader(data)} {
				if got, info := samples(t, source); strconv.Itoa(len(got)) != fields[2] || len(info.Warnings) > 0 {
					t.Errorf("%s: %d samples, want %s; %q", fields[0], len(got), fields[2], info.Warnings)
				}
			}
		}
	}
}

func TestCorpusFieldsEqualPerfScript(t *testing.T) {
	for _, name := range []string{
		"armv7-3.4", "i686-3.4", "raw_callgraph_branch-3.4", "group_desc-4.14", "piped.hw_and_sw-3.4",
		"intel_pt-4.14", "weight_struct",
	} {
		path := testenv.Corpus(t, "perf-quipper", "perf.data."+name)
		var got, want []string
		reader, err := perfdata.NewReader(bytes.NewReader(testenv.Read(t, path)))
		if err == nil {
			err = each(reader, func(r *recording.Record, s *recording.Stack) {
				if s != nil {
					ip := s.User.AppendNumbers(s.Kernel.AppendNumbers(nil))[0]
					got = append(got, fmt.Sprintf("%d/%d %d.%09d: %x", r.PID, r.TID, r.Time/1e9, r.Time%1e9, ip))
				}
			})
		}
		script := testenv.Output(t, "",
			"perf", "script", "-f", "-G", "--ns", "--no-itrace", "-F", "pid,tid,time,ip", "-i", path)
		for line := range strings.Lines(script) {
			want = append(want, strings.Join(strings.Fields(line), " "))
		}
		slices.Sort(got)
		slices.Sort(want)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d samples differ from perf's %d (%v)", name, len(got), len(want), err)
		}
	}
}

// twoCPUs has 300 samples whose order in the file is not their order in time.
func twoCPUs() (r *perftest.Recording, want []string) {
	r = perftest.New()
	for round := range 10 {
		for cpu := range 2 {
			for i := range 15 {
				time := 1000 + 30*round + 2*i + 21*cpu
				r.Sample(time, 1, uint64(time))
				want = append(want, fmt.Sprintf("%d cycles 1 [%x]", time, time))
			}
		}
		r.Records = append(r.Records, perftest.Record(1234, 0, "unknown type"))
		r.Round()
	}
	slices.Sort(want)
	return r, want
}

func TestEveryPackagingGivesTheSamplesInTimeOrder(t *testing.T) {
	r, want := twoCPUs()
	packagings := map[string]*perftest.Recording{
		"plain": r, "type 81": r.Compress(81, 100), "type 83": r.Compress(83, 333),
	}
	for name, packaged := range packagings {
		for mode, data := range map[string][]byte{"file": packaged.File(), "pipe": packaged.Pipe()} {
			for _, source := range []io.Reader{asFile(t, data), bytes.NewReader(data)} {
				if got, info := samples(t, source); !slices.Equal(got, want) || len(info.Warnings) > 0 {
					t.Errorf("%s in %s mode from %T: %d samples, %q", name, mode, source, len(got), info.Warnings)
				}
			}
		}
	}
}

func TestCutRecordingsKeepEveryWholeSample(t *testing.T) {
	r := perftest.New()
	for time := range 10 {
		r.Sample(time, 1, 0x10)
	}
	size := len(r.Records[0])
	killed, _ := r.Header(0)
	start := len(killed)
	files := map[string][]byte{"cut": r.File(), "killed": slices.Concat(killed, slices.Concat(r.Records...))}
	for name, data := range files {
		for length := start; length < start+10*size; length += 13 {
			got, info := samples(t, asFile(t, data[:length]))
			if len(got) != (length-start)/size || len(info.Warnings) != 1 {
				t.Fatalf("%s at %d: %d samples, %q", name, length, len(got), info.Warnings)
			}
		}
	}
	for _, pipe := range [][]byte{r.Pipe(), r.Compress(81, size).Pipe()} {
		if got, info := samples(t, bytes.NewReader(pipe[:len(pipe)-3])); len(got) != 9 || len(info.Warnings) != 1 {
			t.Errorf("a cut pipe: %d samples, %q", len(got), info.Warnings)
		}
	}
}

func TestGroupReadsWeighEachEventByItsCounter(t *testing.T) {
	const sampleRead, enabled, id, group = 1 << 4, 1, 4, 8
	r := perftest.New()
	r.Events = []string{"cycles", "misses"}
	r.SampleType = sampleRead
	r.ReadFormat = enabled | id | group
	for time, values := range [][2]int{{100, 7}, {250, 7}, {300, 9}} {
		readings := perftest.Pack(2, 0, values[0], 1, values[1], 2)
		r.Add(perftest.Sample{Time: int64(time), Period: 1, Chain: []uint64{0xa}, Read: readings})
	}
	want := []string{"0 cycles 100 [a]", "0 misses 7 [a]", "1 cycles 150 [a]", "2 cycles 50 [a]", "2 misses 2 [a]"}
	if got, _ := samples(t, bytes.NewReader(r.File())); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStreamWithoutRoundsIsOrderedBeyondWhatMemoryHolds(t *testing.T) {
	const count = 700
	r := perftest.New()
	padding := make([]byte, 60_000)
	for time := count; time > 0; time-- {
		r.Add(perftest.Sample{Time: int64(time), Period: 1, Chain: []uint64{uint64(time)}, Rest: padding})
	}
	got, _ := samples(t, bytes.NewReader(r.Pipe()))
	for time := 1; time <= count; time++ {
		if want := fmt.Sprintf("%d cycles 1 [%x]", time, time); len(got) != count || got[time-1] != want {
			t.Fatalf("%d samples, without %q in its place", len(got), want)
		}
	}
}

func FuzzReader(f *testing.F) {
	r, _ := twoCPUs()
	r.Records = r.Records[25:35]
	r.Mmap(1, 1, 0x1000, 0x1000, 0, "/a")
	r.Fork(2, 2, 2, 1)
	r.BuildIDs["/a"] = []byte{1}
	realStart := testenv.Read(f, testenv.Path("internal/demo/weave.data"))[:4000]
	for _, seed := range [][]byte{r.File(), r.Pipe(), r.Compress(83, 50).Pipe(), realStart} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reader, err := perfdata.NewReader(bytes.NewReader(data))
		if err == nil {
			_ = each(reader, func(r *recording.Record, _ *recording.Stack) {
				if r.Change == nil && !r.Deferred && r.Event >= len(reader.Info().Events) {
					t.Errorf("a sample of the unknown event %d", r.Event)
				}
			})
		}
	})
}
