package stackloom_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func analyzeSimpleperf(t *testing.T, name string, options stackloom.Options) *profile.Profile {
	t.Helper()
	return analyzeSource(t, stackloom.File(testenv.Corpus(t, "simpleperf", name+".data")), options)
}

// simpleperfAnswer returns a file of the corpus that tells what is in its recordings.
func simpleperfAnswer(t *testing.T, name string) string {
	return strings.TrimSpace(string(testenv.Read(t, testenv.Corpus(t, "simpleperf", name))))
}

func countRecordedSamples(p *profile.Profile) (count int) {
	for _, s := range p.Samples {
		if s.Flags&profile.Derived == 0 {
			count++
		}
	}
	return count
}

func TestSimpleperfSampleCounts(t *testing.T) {
	rows := strings.Split(simpleperfAnswer(t, "samples.tsv"), "\n")
	for _, row := range rows[1:] {
		fields := strings.Fields(row)
		file, want := fields[0], fields[2]
		p := analyzeSimpleperf(t, strings.TrimSuffix(file, ".data"), stackloom.Options{})
		if got := countRecordedSamples(p); strconv.Itoa(got) != want || len(p.Warnings) > 0 {
			t.Errorf("%s: %d samples, want %s; %q", file, got, want, p.Warnings)
		}
	}
}

// foldAsSimpleperf leaves out the innermost frame, as simpleperf's script does.
func foldAsSimpleperf(p *profile.Profile) string {
	weights := map[string]uint64{}
	for _, s := range p.Samples {
		names := slices.Concat(p.Names(s.Stack)[1:], []string{p.Threads[s.Thread].Name})
		slices.Reverse(names)
		stack := strings.ReplaceAll(strings.Join(names, ";"), "[kernel.kallsyms]", "unknown")
		weights[stack] += s.Weight
	}
	var lines []string
	for _, stack := range slices.Sorted(maps.Keys(weights)) {
		lines = append(lines, fmt.Sprint(stack, " ", weights[stack]))
	}
	return strings.Join(lines, "\n")
}

func TestSimpleperfFoldedStacks(t *testing.T) {
	for file, event := range map[string]string{
		"perf_with_jit_symbol.foldedstack":                "",
		"perf_with_two_event_types.foldedstack":           "cpu-cycles",
		"perf_with_two_event_types.foldedstack_cpu_clock": "cpu-clock",
	} {
		recording := strings.TrimSuffix(file, filepath.Ext(file))
		p := analyzeSimpleperf(t, recording, stackloom.Options{Filter: profile.Filter{Event: event}})
		want := strings.ReplaceAll(simpleperfAnswer(t, file), "_[j]", "")
		if got := foldAsSimpleperf(p); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", file, got, want)
		}
	}
}

func TestSimpleperfScript(t *testing.T) {
	p := analyzeSimpleperf(t, "perf_display_bitmaps", stackloom.Options{})
	samples := strings.Split(simpleperfAnswer(t, "perf_display_bitmaps.perf-script"), "\n\n")
	if len(samples) != len(p.Samples) {
		t.Fatalf("%d samples, want %d", len(p.Samples), len(samples))
	}
	frame := regexp.MustCompile(`(?m)^\t *\w+ (.*) \((.*)\)$`)
	unnamed := regexp.MustCompile(`^\[?(.*?)\]?\[\+\w+\]$`)
	stem := func(name string) string { // demanglers spell some template arguments differently
		stem, _, _ := strings.Cut(unnamed.ReplaceAllString(name, "[$1]"), "<")
		return stem
	}
	for i, s := range p.Samples {
		thread := p.Threads[s.Thread]
		got := []string{fmt.Sprintf("%s\t%d/%d [%03d] %d.%06d: %d cpu-clock:",
			thread.Name, thread.PID, thread.TID, s.CPU, s.Time/1e9, s.Time%1e9/1e3, s.Weight)}
		for _, name := range p.Names(s.Stack) {
			got = append(got, stem(name))
		}
		header, _, _ := strings.Cut(samples[i], "\n")
		want := []string{header}
		for _, match := range frame.FindAllStringSubmatch(samples[i], -1) {
			want = append(want, stem(match[1]))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	}
}

func TestSimpleperfSampleWhoseUnwindFailed(t *testing.T) {
	p := analyzeSimpleperf(t, "perf_with_failed_unwinding_debug_info", stackloom.Options{ShowART: true})
	sample := p.Samples[0]
	names := p.Names(sample.Stack)
	if names[1] != "android.os.Handler.enqueueMessage" || names[4] != "android.os.Handler.post" {
		t.Errorf("the stack starts with %q", names[:5])
	}
	if sample.Flags&profile.MayLackJIT == 0 {
		t.Errorf("the flags are %b", sample.Flags)
	}
}

func TestSimpleperfNames(t *testing.T) {
	for name, function := range map[string]string{
		"perf_with_generic_git_symbols":              "generic_jit_symbol_one",
		"perf_with_symbols_for_nonzero_minvaddr_dso": "memcpy",
		"perf_with_tracepoint_event_dynamic_field":   "do_sys_open",
	} {
		p := analyzeSimpleperf(t, name, stackloom.Options{})
		if !slices.ContainsFunc(p.Functions, func(f profile.Function) bool { return f.Name == function }) {
			t.Errorf("%s: no frame in %s", name, function)
		}
	}
}

func TestSimpleperfLongChain(t *testing.T) {
	p := analyzeSimpleperf(t, "perf_with_long_callchain", stackloom.Options{ShowART: true})
	if depth := len(p.Names(p.Samples[0].Stack)); depth < 1029 {
		t.Errorf("the long chain has %d frames", depth)
	}
}

// apkEntryOffset is where the library starts in the archives that apk makes.
const apkEntryOffset = 0x8000

// apk returns an archive with the one entry lib/weave.so.
func apk(t *testing.T, contents []byte, method uint16) []byte {
	const name, localHeaderSize = "lib/weave.so", 30
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	padding := make([]byte, apkEntryOffset-localHeaderSize-len(name))
	entry, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: method, Extra: padding})
	if err == nil {
		_, err = entry.Write(contents)
	}
	if err := cmp.Or(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestLibrariesInsideAPKs(t *testing.T) {
	r := newPrograms(t)
	folder := t.TempDir()
	stored := apk(t, r.weave.Data, zip.Store)
	testenv.Write(t, filepath.Join(folder, "data", "good.apk"), stored)
	testenv.Write(t, filepath.Join(folder, "data", "packed.apk"), apk(t, r.weave.Data, zip.Deflate))
	testenv.Write(t, filepath.Join(folder, "data", "damaged.apk"), stored[:apkEntryOffset+0x20])
	var want []string
	for i, mapping := range []struct {
		path   string
		offset uint64
		want   string
	}{
		{"/data/good.apk!/lib/weave.so", 0, "dye"},
		{"/data/good.apk", apkEntryOffset, "dye"},
		{"/data/packed.apk!/lib/weave.so", 0, "[weave.so]"},
		{"/data/packed.apk", apkEntryOffset, "[packed.apk]"},
		{"/data/damaged.apk!/lib/weave.so", 0, "[weave.so]"},
		{"/data/damaged.apk", apkEntryOffset, "[damaged.apk]"},
	} {
		pid := int32(i + 1)
		r.Mmap(1, pid, r.weave.Start, r.weave.Size, r.weave.Offset+mapping.offset, mapping.path)
		r.Sample(2, pid, r.dye)
		want = append(want, "unknown: "+mapping.want)
	}
	p := analyze(t, r.Recording, stackloom.Options{Symbols: []string{folder}})
	expect(t, p, want...)
	if !strings.Contains(findings(p), "compressed in its archive") {
		t.Error(findings(p))
	}
}
