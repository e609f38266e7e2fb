package stackloom_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func TestTheCorpusTrace(t *testing.T) {
	p, err := stackloom.Analyze(t.Context(), stackloom.File(testenv.Corpus(t, "etl", "net.4.5.2.x64.etl")), stackloom.Options{})
	if err != nil {
		t.Fatal(err)
	}
	without := slices.DeleteFunc(slices.Clone(p.Samples), func(s profile.Sample) bool { return s.Stop != profile.NoCallGraph })
	if len(p.Samples) != 6320 || len(without) != 2 || p.Events[0].Weight != 6320*1_000_000 {
		t.Errorf("%d samples, %d without a stack, weighing %d", len(p.Samples), len(without), p.Events[0].Weight)
	}
	const ntdll = "dfd883ec5955e046b630133ebd97926602000000"
	if !slices.ContainsFunc(p.Modules, func(m profile.Module) bool { return m.Name == "ntdll.dll" && hex.EncodeToString(m.ID) == ntdll }) ||
		!slices.ContainsFunc(p.Threads, func(t profile.Thread) bool { return t.Name == "PerfView.exe" }) {
		t.Error("a module or a process of the baseline is missing")
	}
}

func readLines(t *testing.T, text string) (*profile.Profile, error) {
	return stackloom.Analyze(t.Context(), stackloom.Stream("game.jsonl", strings.NewReader(text)), stackloom.Options{Symbols: []string{testenv.Fixture("")}, NoInline: true})
}

func TestJSONLinesHoweverTheyWereSaved(t *testing.T) {
	image, _ := pe.Parse(testenv.Read(t, testenv.Fixture("win-x64.exe")))
	id, _ := image.CodeView()
	elf := testenv.Load(t, testenv.Fixture("shapes-gcc5"))
	plain := fmt.Sprintf(`{"type": "sample", "pid": 1, "tid": 2, "ns": 2000, "stack": ["0x7fab%05x", "0xdead"]}
{"type": "interval", "ns": 1000}
{"type": "module", "pid": 1, "path": "C:\\game\\win-x64.exe", "base": "0xabc0000", "size": "0x5000", "id": "%s"}
{"stack": ["0xabc1000", "0xabc1001"], "extra": {"a": [1]}, "type": "sample", "pid": 1, "tid": 2, "ns": 1000}
{"type": "module", "pid": 1, "path": "shapes-gcc5", "base": "0x7fab00000", "size": "0x4000", "id": "%x"}
{"type": "thread", "pid": 1, "tid": 2, "name": "Render \u00e9"}
{"type": "module", "pid": 1, "path": "other.dll", "base": "0xabc0000", "size": "0x5000"}
{"type": "sample", "pid": 1, "tid": 2, "ns": 3000, "stack": ["0xabc1000"]}
`, elf.At("entry")-elf.Start, pdb.Key(id), elf.ID)
	for _, text := range []string{
		plain, strings.ReplaceAll(plain, "\n", "\r\n"), "\n" + strings.ReplaceAll(plain, "\n", " \n\n\t"), "\ufeff" + plain, strings.TrimSpace(plain),
		strings.NewReplacer("0xabc", "0XABC", "0x7fab", "7FAB", pdb.Key(id), strings.ToLower(pdb.Key(id))).Replace(plain),
	} {
		p, err := readLines(t, text)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, p, "Render é: geometry::complain geometry::complain", "Render é: entry [unknown]", "Render é: [other.dll]")
		if p.Events[0].Weight != 3000 {
			t.Errorf("the weight is %d", p.Events[0].Weight)
		}
	}
}

func TestABadLineIsNamedByItsNumber(t *testing.T) {
	good := bytes.Repeat([]byte(`{"type": "sample", "pid": 1, "tid": 2, "ns": 1, "stack": []}`+"\n\n"), 50_000)
	for line, want := range map[string]string{
		`{"type": "sample", "pid": 1, "tid": 2, "ns": 1}`: `"stack" is missing`, `{"ns": 1}`: `"type" is missing`,
		`{"type": "frame"}`: `"type" has to be`, `{"stack": [4096]}`: `"stack" has to be`, `{"pid": 1.5}`: `"pid" has to be`,
		`{"type": "interval", "ns": 0}`: "above 0", `{"type": "interval", "ns": 1`: "not valid JSON", `[1]`: "not a JSON object",
		`{"type": "interval", "ns": 1} x}`: "after the object",
	} {
		if _, err := readLines(t, string(good)+line+"\n"+string(good)); err == nil || !strings.Contains(err.Error(), "game.jsonl: line 100001: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func BenchmarkAMillionJSONLines(b *testing.B) {
	lines := []byte(`{"type": "module", "pid": 1, "path": "win-x64.exe", "base": "0x140000000", "size": "0x5000"}` + "\n")
	for i := range 1_000_000 {
		lines = fmt.Appendf(lines, `{"type": "sample", "pid": 1, "tid": %d, "ns": %d, "stack": ["0x140001000"`, i%8, i*1000)
		for n := range 19 {
			lines = fmt.Appendf(lines, `, "%#x"`, uint64(0x140001000)+uint64(i*79%2000>>(n/2)*31+n)%0x180)
		}
		lines = append(lines, "]}\n"...)
	}
	path := testenv.Write(b, filepath.Join(b.TempDir(), "game.jsonl"), lines)
	for b.Loop() {
		if _, err := stackloom.Analyze(b.Context(), stackloom.File(path), stackloom.Options{Symbols: []string{testenv.Fixture("")}}); err != nil {
			b.Fatal(err)
		}
	}
}
