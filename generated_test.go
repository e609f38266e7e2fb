package stackloom_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

// generatedCode samples process 77 in anonymous memory, at the times 10, 20 and so on.
func generatedCode(addresses ...uint64) *perftest.Recording {
	r := perftest.New()
	r.Mmap(1, 77, 0x1000, 0x1000, 0x1000, "//anon")
	for i, address := range addresses {
		r.Sample(10*(i+1), 77, address)
	}
	return r
}

func TestMapFiles(t *testing.T) {
	const mapFile = "\ufeff1000 10 LazyCompile: a b;c\r\n" +
		"\r\n" +
		"nonsense\n" +
		"0x1A00\t0X10 old\n" +
		"1a00 8 new\n" +
		"1000 10 LazyCompile: a b;c"
	folder := t.TempDir()
	testenv.Write(t, filepath.Join(folder, "perf-77.map"), []byte(mapFile))
	p := analyze(t, generatedCode(0x100f, 0x1010, 0x1a00, 0x1a08), stackloom.Options{Symbols: []string{folder}})
	expect(t, p, "unknown: LazyCompile: a b;c", "unknown: [jit]", "unknown: new [or earlier code]", "unknown: old")
}

// The types of jitdump records.
const (
	jitCodeLoad = iota
	jitCodeMove
	jitDebugInfo
)

func jitdumpHeader() []byte {
	const magic, version, size, machineX8664 uint32 = 0x4a695444, 1, 40, 62
	return perftest.Pack(magic, version, size, machineX8664, 0, 0, 0)
}

func jitRecord(kind uint32, time int, fields ...any) []byte {
	const headerSize = 16
	body := perftest.Pack(fields...)
	return perftest.Pack(kind, uint32(headerSize+len(body)), time, body)
}

// jitLoad lists 16 bytes of code.
func jitLoad(time, address, index int, name string) []byte {
	return jitRecord(jitCodeLoad, time, 0, address, address, 0x10, index, name)
}

func TestJitdumpNamesByTime(t *testing.T) {
	const sameFile = "\xff"
	line := func(address int, number uint32, file string) []byte {
		return perftest.Pack(address, number, uint32(0), []byte(file+"\x00"))
	}
	dump := slices.Concat(
		jitdumpHeader(),
		jitRecord(jitDebugInfo, 5, 0x1000, 2, line(0x1000, 3, "a.js"), line(0x1004, 9, sameFile)),
		jitLoad(5, 0x1000, 1, "first"),
		jitRecord(jitCodeMove, 15, 0, 0x1100, 0x1000, 0x1100, 0x10, 1),
		jitLoad(20, 0x1000, 2, "second"),
		jitLoad(35, 0x1000, 3, "third"),
		[]byte{0, 0}, // a record that is cut off
	)
	dumpPath := testenv.Write(t, filepath.Join(t.TempDir(), "jit-77.dump"), dump)
	r := generatedCode(0x1004, 0x1004, 0x1104, 0x1004)
	r.Mmap(2, 77, 0x9000, 0x1000, 0, filepath.ToSlash(dumpPath))
	p := analyze(t, r, stackloom.Options{})
	expect(t, p, "unknown: first", "unknown: second", "unknown: first", "unknown: third")
	_, leaf := p.Stacks.Pop(p.Samples[2].Stack)
	moved := p.Frames[leaf]
	if moved.Lines[0].File != "a.js" || moved.Lines[0].Line != 9 || moved.Start != 0x1100 {
		t.Errorf("after moving: %+v", moved)
	}
	if !strings.Contains(findings(p), "-k mono") {
		t.Errorf("no word of the clock: %s", findings(p))
	}
}

// analyzeWithBothLists samples a process whose jitdump lists 16 bytes at 0x1000, and is cut in its second record.
func analyzeWithBothLists(t *testing.T, mapFile string, addresses ...uint64) *profile.Profile {
	t.Helper()
	dump := slices.Concat(jitdumpHeader(), jitLoad(5, 0x1000, 1, "early"), jitLoad(5, 0x1100, 2, "late")[:20])
	folder := t.TempDir()
	testenv.Write(t, filepath.Join(folder, "perf-77.map"), []byte(mapFile))
	dumpPath := testenv.Write(t, filepath.Join(folder, "jit-77.dump"), dump)
	r := generatedCode(addresses...)
	r.Mmap(2, 77, 0x9000, 0x1000, 0, filepath.ToSlash(dumpPath))
	return analyze(t, r, stackloom.Options{Symbols: []string{folder}})
}

func TestTheMapFileNamesWhatTheJitdumpLacks(t *testing.T) {
	const mapFile = "1000 10 early in the map\n1100 10 late\n1200 10 old\n1200 10 new\n"
	p := analyzeWithBothLists(t, mapFile, 0x1004, 0x1104, 0x1204, 0x1304)
	expect(t, p, "unknown: early", "unknown: late", "unknown: new [or earlier code]", "unknown: [jit]")
}

func TestABadMapFileBesideAJitdumpMattersOnlyIfItIsNeeded(t *testing.T) {
	const complaint = "perf-77.map is not used"
	p := analyzeWithBothLists(t, "nonsense\n", 0x1004)
	if strings.Contains(findings(p), complaint) {
		t.Errorf("the jitdump names everything, yet: %s", findings(p))
	}
	p = analyzeWithBothLists(t, "nonsense\n", 0x1004, 0x1104)
	expect(t, p, "unknown: early", "unknown: [jit]")
	if !strings.Contains(findings(p), complaint) {
		t.Errorf("no word of the map file: %s", findings(p))
	}
}
