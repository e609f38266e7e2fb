package stackloom_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func TestMergedInputsKeepTheirRecorders(t *testing.T) {
	byPerf := perftest.New()
	byPerf.Sample(1, 1, 0x1000)
	own := testenv.Read(t, released("doze.data"))
	unzipped, err := gzip.NewReader(bytes.NewReader(testenv.Read(t, released("raw.data.gz"))))
	if err != nil {
		t.Fatal(err)
	}
	var raw, foreign bytes.Buffer
	if _, err := raw.ReadFrom(unzipped); err != nil {
		t.Fatal(err)
	}
	byOther := &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "cpu", Unit: "nanoseconds"}},
		Sample:     []*pprof.Sample{{Value: []int64{1}}},
	}
	if err := byOther.Write(&foreign); err != nil {
		t.Fatal(err)
	}
	const line = `{"type": "sample", "pid": 1, "tid": 1, "ns": 1, "stack": ["0x1000"]}` + "\n"

	var sources []stackloom.Source
	want := []profile.Recorder{
		profile.RecorderPerf, profile.RecorderStackloom, profile.RecorderStackloom, profile.RecorderStackloom,
		profile.RecorderJSONLines, profile.RecorderPprof,
	}
	for _, data := range [][]byte{byPerf.File(), own, own[:len(own)/2], raw.Bytes(), []byte(line), foreign.Bytes()} {
		sources = append(sources, stackloom.Stream("input", bytes.NewReader(data)))
	}
	p := analyzeReleased(t, stackloom.Merge(sources...))
	if len(p.Inputs) != len(want) {
		t.Fatalf("the inputs are %v, want %v", p.Inputs, want)
	}
	for i, input := range p.Inputs {
		if input.Recorder != want[i] {
			t.Errorf("input %d is by %q, want %q", i, input.Recorder, want[i])
		}
	}
	for _, thread := range p.Threads {
		if (thread.Recorder == profile.RecorderStackloom) != strings.HasPrefix(thread.Name, "doze") {
			t.Errorf("%+v", thread)
		}
	}
}

func TestRuntimesAreToldByMappedFiles(t *testing.T) {
	python := func(version string) profile.Runtime { return profile.Runtime{Kind: profile.Python, Version: version} }
	for files, want := range map[string]profile.Runtime{
		"/usr/bin/python3.11":                          python("3.11"),
		"/usr/bin/python3.13t":                         python("3.13"),
		"/bin/python /lib/libpython3.12.so.1.0":        python("3.12"),
		"/lib/libpython3.9d.so /lib/libpython3.so":     python("3.9"),
		"/bin/python3.12 /jre/libjvm.so":               {Kind: profile.JVM},
		"/jre/libjvm.so /lib/libpython3.12.so":         {Kind: profile.JVM},
		"/usr/bin/node":                                {Kind: profile.Node},
		"/bin/app /lib/libnode.so.108":                 {Kind: profile.Node},
		"/bin/app /shared/libcoreclr.so":               {Kind: profile.DotNet},
		"/bin/nginx /lib/libluajit-5.1.so.2.1.0":       {Kind: profile.LuaJIT},
		"/usr/lib/wine/wine64":                         {Kind: profile.Wine},
		"/apex/libart.so":                              {Kind: profile.ART},
		"/bin/node_exporter /python/app /bin/pythonic": {},
	} {
		r := perftest.New()
		r.Exec(1, 1, "java")   // a name says nothing
		r.Sample(2, 1, 0x1000) // before any file is mapped
		for i, path := range strings.Fields(files) {
			r.Mmap(3, 1, uint64(i+1)<<20, 0x1000, 0, path)
		}
		r.Fork(4, 2, 2, 1)
		r.Sample(5, 2, 0x1000)
		r.Exec(6, 2, "sh")
		r.Sample(7, 2, 0x1000)

		threads := analyze(t, r, stackloom.Options{}).Threads
		if threads[0].Runtime != want || threads[1].Runtime != want || threads[2].Runtime != (profile.Runtime{}) {
			t.Errorf("%s: want %v in a process and its child, but not after exec: %+v", files, want, threads)
		}
	}
}
