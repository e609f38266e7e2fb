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
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func simpleperf(t *testing.T, name string, options stackloom.Options) *profile.Profile {
	t.Helper()
	p, err := stackloom.Analyze(t.Context(), stackloom.File(testenv.Corpus(t, "simpleperf", name+".data")), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func expected(t *testing.T, name string) string {
	return strings.TrimSpace(string(testenv.Read(t, testenv.Corpus(t, "simpleperf", name))))
}

func records(p *profile.Profile) (count int) {
	for _, s := range p.Samples {
		if s.Flags&profile.Derived == 0 {
			count++
		}
	}
	return count
}

func TestSimpleperfSampleCounts(t *testing.T) {
	for _, row := range strings.Split(expected(t, "samples.tsv"), "\n")[1:] {
		fields := strings.Fields(row)
		if p := simpleperf(t, strings.TrimSuffix(fields[0], ".data"), stackloom.Options{}); strconv.Itoa(records(p)) != fields[2] || len(p.Warnings) > 0 {
			t.Errorf("%s: %d samples, want %s; %q", fields[0], records(p), fields[2], p.Warnings)
		}
	}
}

func TestSimpleperfFoldedStacks(t *testing.T) {
	for file, event := range map[string]string{
		"perf_with_jit_symbol.foldedstack": "", "perf_with_two_event_types.foldedstack": "cpu-cycles", "perf_with_two_event_types.foldedstack_cpu_clock": "cpu-clock",
	} {
		p := simpleperf(t, strings.TrimSuffix(file, filepath.Ext(file)), stackloom.Options{Filter: profile.Filter{Event: event}})
		weights := map[string]uint64{}
		for _, s := range p.Samples {
			names := slices.Concat(p.Names(s.Stack)[1:], []string{p.Threads[s.Thread].Name}) // simpleperf's script leaves out the innermost frame
			slices.Reverse(names)
			weights[strings.ReplaceAll(strings.Join(names, ";"), "[kernel.kallsyms]", "unknown")] += s.Weight
		}
		var got []string
		for _, stack := range slices.Sorted(maps.Keys(weights)) {
			got = append(got, fmt.Sprint(stack, " ", weights[stack]))
		}
		if want := strings.ReplaceAll(expected(t, file), "_[j]", ""); strings.Join(got, "\n") != want {
			t.Errorf("%s: got\n%s\nwant\n%s", file, strings.Join(got, "\n"), want)
		}
	}
}

func TestSimpleperfScript(t *testing.T) {
	p, samples := simpleperf(t, "perf_display_bitmaps", stackloom.Options{}), strings.Split(expected(t, "perf_display_bitmaps.perf-script"), "\n\n")
	if len(samples) != len(p.Samples) {
		t.Fatalf("%d samples, want %d", len(p.Samples), len(samples))
	}
	frame, unnamed := regexp.MustCompile(`(?m)^\t *\w+ (.*) \((.*)\)$`), regexp.MustCompile(`^\[?(.*?)\]?\[\+\w+\]$`)
	stem := func(name string) string { // demanglers spell some template arguments differently
		stem, _, _ := strings.Cut(unnamed.ReplaceAllString(name, "[$1]"), "<")
		return stem
	}
	for i, s := range p.Samples {
		thread := p.Threads[s.Thread]
		got := []string{fmt.Sprintf("%s\t%d/%d [%03d] %d.%06d: %d cpu-clock:", thread.Name, thread.PID, thread.TID, s.CPU, s.Time/1e9, s.Time%1e9/1e3, s.Weight)}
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

func TestSimpleperfDetails(t *testing.T) {
	p := simpleperf(t, "perf_with_failed_unwinding_debug_info", stackloom.Options{ShowART: true})
	if names := p.Names(p.Samples[0].Stack); names[1] != "android.os.Handler.enqueueMessage" || names[4] != "android.os.Handler.post" || p.Samples[0].Flags&profile.MayLackJIT == 0 {
		t.Errorf("after a failed unwind: %q, flags %b", names[:5], p.Samples[0].Flags)
	}
	for name, function := range map[string]string{
		"perf_with_generic_git_symbols": "generic_jit_symbol_one", "perf_with_symbols_for_nonzero_minvaddr_dso": "memcpy", "perf_with_tracepoint_event_dynamic_field": "do_sys_open",
	} {
		if p := simpleperf(t, name, stackloom.Options{}); !slices.ContainsFunc(p.Functions, func(f profile.Function) bool { return f.Name == function }) {
			t.Errorf("%s: no frame in %s", name, function)
		}
	}
	if p := simpleperf(t, "perf_with_long_callchain", stackloom.Options{ShowART: true}); len(p.Names(p.Samples[0].Stack)) < 1029 {
		t.Errorf("the long chain has %d frames", len(p.Names(p.Samples[0].Stack)))
	}
}

// apk returns an archive whose entry lib/weave.so starts at 0x8000.
func apk(t *testing.T, contents []byte, method uint16) []byte {
	const name, localHeaderSize = "lib/weave.so", 30
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	entry, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: method, Extra: make([]byte, 0x8000-localHeaderSize-len(name))})
	if err == nil {
		_, err = entry.Write(contents)
	}
	if err := cmp.Or(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestLibrariesInsideAPKs(t *testing.T) {
	r, cache := newPrograms(t), t.TempDir()
	stored := apk(t, r.weave.Data, zip.Store)
	for name, data := range map[string][]byte{"good": stored, "packed": apk(t, r.weave.Data, zip.Deflate), "damaged": stored[:0x8020]} {
		testenv.Write(t, filepath.Join(cache, "data", name+".apk"), data)
	}
	for i, path := range []string{"good.apk!/lib/weave.so", "good.apk", "packed.apk!/lib/weave.so", "packed.apk", "damaged.apk!/lib/weave.so", "damaged.apk"} {
		r.Mmap(1, int32(i+1), r.weave.Start, r.weave.Size, r.weave.Offset+uint64(i%2)*0x8000, "/data/"+path)
		r.Sample(2, int32(i+1), r.dye)
	}
	p := analyze(t, r.Recording, stackloom.Options{Symbols: []string{cache}})
	expect(t, p, "unknown: dye", "unknown: dye", "unknown: [weave.so]", "unknown: [packed.apk]", "unknown: [weave.so]", "unknown: [damaged.apk]")
	if !strings.Contains(findings(p), "compressed in its archive") {
		t.Error(findings(p))
	}
}

func TestKernelSymbolsInFragments(t *testing.T) {
	const text = 0xffffff8000000000
	list := fmt.Sprintf("%x T first\n%s%x T second\n", uint64(text), strings.Repeat("1 D padding\n", 6000), uint64(text+0x10))
	whole := perftest.Pack(uint32(32769), uint16((12+len(list))>>16), uint16(12+len(list)), uint32(len(list)), []byte(list))
	r := perftest.New()
	for fragment := range slices.Chunk(whole, 50_001) {
		r.Records = append(r.Records, perftest.Record(32772, 0, fragment))
	}
	r.Records = append(r.Records, perftest.Record(32773, 0))
	r.Mmap(0, -1, 0, 1<<64-1, 0, "[kernel.kallsyms]")
	r.Sample(1, 1, perftest.Kernel, text+0x11, text+2)
	expect(t, analyze(t, r, stackloom.Options{}), "unknown: second first")
}
