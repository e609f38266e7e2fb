package ehabi

import (
	"runtime"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/perftest"
)

func TestRareInstructions(t *testing.T) {
	const refused = -1
	for code, want := range map[string]int32{
		"\xb1\x05": 8, "\xc7\x07": 12, "\xb2\x01": 0x208, "\xb3\x21": 20, "\x8f\xff\xb0": 48,
		"\xb1\x00": refused, "\xb1\x11": refused, "\xc7\x10": refused, "\x9d": refused,
		"\x82\x00\xa8": refused, // pop {sp}, then pop {r4, lr}
	} {
		var row cfi.Row
		err := translate([]byte(code), &row)
		if (err != nil) != (want == refused) || err == nil && row.CFA.Offset != want {
			t.Errorf("%x: a frame of %d bytes (%v), want %d", code, row.CFA.Offset, err, want)
		}
	}
}

func TestEndlessPushesTakeLittleMemory(t *testing.T) {
	var code []byte
	for range maxSimulated {
		code = append(code, perftest.Pack(uint32(0xe92d1fff), uint32(0x0affffff))...) // push {r0-r12}; beq to the next
	}
	table := Table{
		Index:   cfi.Section{Data: perftest.Pack(uint32(0), uint32(0x80b0b0b0))},
		BytesAt: func(at uint64) []byte { return code[at:] },
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := table.ExactRow(0, false, new(cfi.Row))
	runtime.ReadMemStats(&after)
	if err != nil || after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("%d bytes, %v", after.TotalAlloc-before.TotalAlloc, err)
	}
}
