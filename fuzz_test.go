package stackloom_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// FuzzAnalyze finds what only the stages behind the parsers would trip over.
func FuzzAnalyze(f *testing.F) {
	weave := testenv.Load(f, testenv.Path("internal/demo/weave"))
	r := perftest.New()
	r.Comm(1, 1, 1, "app")
	r.Mmap(2, 1, weave.Start, weave.Size, weave.Offset, "/weave")
	r.Mmap(2, 1, 0x1000, 0x1000, 0, "//anon")
	mapKernel(r)
	r.Sample(3, 1, perftest.Kernel, kernelText+0x10, perftest.User, weave.At("dye"), 0x1001, weave.At("main")+1)
	r.Fork(4, 2, 2, 1)
	r.Exec(5, 2, "child")
	r.Side(recordSwitch, miscSwitchOut, 6)
	r.Sample(7, 2, weave.At("dye"))
	f.Add(r.File())
	f.Add(r.Pipe())
	f.Add(testenv.Read(f, testenv.Path("internal/demo/weave.data"))[:6000])
	f.Add([]byte(`{"type":"module","pid":1,"path":"/weave","base":"0x400000","size":"0x2000"}` + "\n" +
		`{"type":"sample","pid":1,"tid":2,"ns":3,"stack":["0x401061"]}`))
	options := stackloom.Options{
		Sysroot:  testenv.Path("internal/demo"),
		Kallsyms: testenv.Path("internal/demo/weave"),
		NoCache:  true,
	}
	f.Setenv("DEBUGINFOD_URLS", "")
	f.Setenv("_NT_SYMBOL_PATH", "")
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := stackloom.Analyze(t.Context(), stackloom.Stream("fuzz", bytes.NewReader(data)), options)
		if err != nil {
			return
		}
		if q := quality.Of(p, 0); q.Samples > len(p.Samples) {
			t.Errorf("%d of %d samples are counted", q.Samples, len(p.Samples))
		}
		p = withAnyWallClock(p)
		err = errors.Join(
			export.Folded(io.Discard, p, profile.Measure{}),
			export.PprofWithTimes(io.Discard, p, profile.Measure{}),
			export.Chrome(io.Discard, p, profile.Measure{}),
			export.SVG(io.Discard, p, profile.Measure{}),
			export.Script(io.Discard, p, export.ScriptOptions{}),
		)
		if err != nil {
			t.Error(err)
		}
	})
}
