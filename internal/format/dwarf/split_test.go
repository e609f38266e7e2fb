package dwarf

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
)

// codeOf gives the unit of an index 16 bytes of code.
func codeOf(index int) string { return string(perftest.Pack(uint32(16+16*index), uint8(16))) }

// withSkeletons has a unit for each id, and one .dwo file for all.
func withSkeletons(ids []string, splitInfo []byte) *Data {
	var info []byte
	for i, id := range ids {
		info = append(info, builtUnit(unitSkeleton, 0, id+"\x04a.dwo\x00"+codeOf(i))...)
	}
	file := &SplitFile{Info: splitInfo, Abbrev: []byte(builtAbbrevs)}
	return New(Sections{
		Info: info, Abbrev: []byte(builtAbbrevs),
		OpenSplit: func(string, string) iter.Seq[*SplitFile] { return slices.Values([]*SplitFile{file}) },
	})
}

func TestSkeletonsThatShareAFile(t *testing.T) {
	const units = 2000
	var ids []string
	var splitInfo []byte
	for i := range units {
		id := fmt.Sprintf("%08d", i)
		ids = append(ids, id)
		function := "\x02" + id + "\x00" + codeOf(i) + "\x00"
		splitInfo = append(splitInfo, builtUnit(unitSplit, 0, id+"\x01"+codeOf(i)+function+"\x00")...)
	}
	d := withSkeletons(ids, splitInfo)
	used := perftest.Allocated(func() {
		for i, id := range ids {
			frames, _, err := d.Lookup(nil, uint64(16+16*i))
			if err != nil || len(frames) != 1 || string(frames[0].Name) != id {
				t.Fatalf("unit %d: got %v, %v", i, frames, err)
			}
		}
	})
	if used > 50 {
		t.Errorf("allocated %d MiB", used)
	}
}

func TestSkeletonsThatShareAnID(t *testing.T) {
	const id = "the same"
	functions := strings.Repeat(builtFunction+"\x00", 10_000)
	ids := slices.Repeat([]string{id}, 1000)
	d := withSkeletons(ids, builtUnit(unitSplit, 0, id+builtRoot+functions+"\x00"))
	read := 0
	for i := range ids {
		if _, _, err := d.Lookup(nil, uint64(16+16*i)); !errors.Is(err, errSharedSplitUnit) {
			read++
		}
	}
	if read < 2 || read > 2*maxReads {
		t.Errorf("the unit was read for %d of %d skeletons", read, len(ids))
	}
}
