package stackloom_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func analyzeJSONLines(t *testing.T, text string) (*profile.Profile, error) {
	options := stackloom.Options{Symbols: []string{testenv.Fixture("")}, NoInline: true}
	return stackloom.Analyze(t.Context(), stackloom.Stream("game.jsonl", strings.NewReader(text)), options)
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
	otherCase := strings.NewReplacer("0xabc", "0XABC", "0x7fab", "7FAB", pdb.Key(id), strings.ToLower(pdb.Key(id)))
	for _, text := range []string{
		plain,
		strings.ReplaceAll(plain, "\n", "\r\n"),
		"\n" + strings.ReplaceAll(plain, "\n", " \n\n\t"),
		"\ufeff" + plain,
		strings.TrimSpace(plain),
		otherCase.Replace(plain),
	} {
		p, err := analyzeJSONLines(t, text)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, p,
			"Render é: geometry::complain geometry::complain",
			"Render é: entry [unknown]",
			"Render é: [other.dll]")
		if p.Events[0].Weight != 3000 {
			t.Errorf("the weight is %d", p.Events[0].Weight)
		}
	}
}

func TestABadLineIsNamedByItsNumber(t *testing.T) {
	good := strings.Repeat(`{"type": "sample", "pid": 1, "tid": 2, "ns": 1, "stack": []}`+"\n\n", 50_000)
	const place = "game.jsonl: line 100001: "
	for line, want := range map[string]string{
		`{"type": "sample", "pid": 1, "tid": 2, "ns": 1}`: `"stack" is missing`,

		`{"ns": 1}`:                        `"type" is missing`,
		`{"type": "frame"}`:                `"type" has to be`,
		`{"stack": [4096]}`:                `"stack" has to be`,
		`{"pid": 1.5}`:                     `"pid" has to be`,
		`{"type": "interval", "ns": 0}`:    "above 0",
		`{"type": "interval", "ns": 1`:     "not valid JSON",
		`[1]`:                              "not a JSON object",
		`{"type": "interval", "ns": 1} x}`: "after the object",
	} {
		_, err := analyzeJSONLines(t, good+line+"\n"+good)
		if err == nil || !strings.Contains(err.Error(), place) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func BenchmarkAMillionJSONLines(b *testing.B) {
	const module = `{"type": "module", "pid": 1, "path": "win-x64.exe", "base": "0x140000000", "size": "0x5000"}`
	const startOfSample = `{"type": "sample", "pid": 1, "tid": %d, "ns": %d, "stack": ["0x140001000"`
	lines := []byte(module + "\n")
	for i := range 1_000_000 {
		lines = fmt.Appendf(lines, startOfSample, i%8, i*1000)
		const stacks, codeSize = 2000, 0x180
		stack := i * 79 % stacks
		for depth := range 19 {
			branch := stack >> (depth / 2) // the further out a frame is, the more stacks share it
			offset := (branch*31 + depth) % codeSize
			lines = fmt.Appendf(lines, `, "%#x"`, 0x140001000+uint64(offset))
		}
		lines = append(lines, "]}\n"...)
	}
	path := testenv.Write(b, filepath.Join(b.TempDir(), "game.jsonl"), lines)
	for b.Loop() {
		analyzeSource(b, stackloom.File(path), stackloom.Options{Symbols: []string{testenv.Fixture("")}})
	}
}
