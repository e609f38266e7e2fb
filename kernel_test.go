package stackloom_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

// kallsymsOf lists a kernel with the functions read and irq, and a module with the function probe.
func kallsymsOf(text, end, module uint64) string {
	const layout = "%x T _text\n%x T read\n%x t __pfx_irq\n%x T irq\n%x T _etext\n%x t probe [snd_pcm]\n"
	return fmt.Sprintf(layout, text, text+0x100, text+0x1f0, text+0x200, end, module)
}

func TestKernelSymbols(t *testing.T) {
	const (
		text          = kernelText
		module uint64 = 0xffffffffc0000000
		bpf    uint64 = 0xffffffffc1000000

		named   = "unknown: bpf_prog_f probe irq read"
		unnamed = "unknown: bpf_prog_f [snd-pcm.ko.xz] [kernel.kallsyms] [kernel.kallsyms]"
	)
	for name, c := range map[string]struct{ list, want, finding string }{
		"the same boot":         {kallsymsOf(text, text+0x1000, module), named, ""},
		"another boot":          {kallsymsOf(text+0x4200000, text+0x4201000, module+0x7000), named, ""},
		"another kernel":        {kallsymsOf(text, text+0x2000, module), unnamed, "another kernel"},
		"hidden addresses":      {"0000000000000000 T _text\n", unnamed, "kptr_restrict"},
		"not a list":            {"hello\n", unnamed, "no kernel symbols"},
		"this machine's kernel": {"", unnamed, "another kernel 0.1-test"},
	} {
		r := perftest.New()
		mapKernel(r)
		r.Mmap(0, -1, module, 0x1000, 0, "/lib/modules/0.1-test/snd-pcm.ko.xz")
		r.Side(recordKsymbol, 0, 1, bpf, uint32(0x40), uint16(1), uint16(0), "bpf_prog_f")
		r.Sample(2, 1, perftest.Kernel, bpf+1, module+9, text+0x200, text+0x105)
		var options stackloom.Options
		if c.list != "" {
			options.Kallsyms = testenv.Write(t, filepath.Join(t.TempDir(), "kallsyms"), []byte(c.list))
		}
		p := analyze(t, r, options)
		expect(t, p, c.want)
		if !strings.Contains(findings(p), c.finding) {
			t.Errorf("%s: findings lack %q: %s", name, c.finding, findings(p))
		}
	}
}

// simpleperf cuts a record that is too long for perf's header into fragments.
func TestKernelSymbolsInFragments(t *testing.T) {
	const text uint64 = 0xffffff8000000000
	padding := strings.Repeat("1 D padding\n", 6000)
	list := fmt.Sprintf("%x T first\n%s%x T second\n", text, padding, text+0x10)
	size := 12 + len(list) // its upper half takes the place of misc
	whole := perftest.Pack(uint32(recordKernelSymbols), uint16(size>>16), uint16(size), uint32(len(list)), []byte(list))
	r := perftest.New()
	for fragment := range slices.Chunk(whole, 50_001) {
		addRecord(r, recordFragment, 0, fragment)
	}
	addRecord(r, recordFragmentsEnd, 0)
	r.Mmap(0, -1, 0, 1<<64-1, 0, "[kernel.kallsyms]")
	r.Sample(1, 1, perftest.Kernel, text+0x11, text+2)
	expect(t, analyze(t, r, stackloom.Options{}), "unknown: second first")
}
