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

// analyzeWithBothLists samples a process whose jitdump lists 16 bytes at 0x1000, and is cut in its second record.
func analyzeWithBothLists(t *testing.T, mapFile string, addresses ...uint64) *profile.Profile {
	t.Helper()
	load := func(address int, name string) []byte {
		body := perftest.Pack(0, address, address, 0x10, address, name)
		return perftest.Pack(uint32(0), uint32(16+len(body)), 5, body)
	}
	header := perftest.Pack(uint32(0x4a695444), uint32(1), uint32(40), uint32(62), 0, 0, 0)
	dump := slices.Concat(header, load(0x1000, "early"), load(0x1100, "late")[:20])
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
