package cfi

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
)

// rowOf builds an .eh_frame at address 0 for 16 bytes of code at 0x1000, whose CFA starts as r7+8.
func rowOf(letters string, data, program []byte) (row Row, err error) {
	entry := func(body ...any) []byte {
		return perftest.Pack(uint32(len(perftest.Pack(body...))), perftest.Pack(body...))
	}
	factorsAndReturnColumn := []byte{1, 0x78, 16}
	initial := []byte{0x0c, 7, 8}
	cie := entry(uint32(0), []byte("\x01"+letters+"\x00"), factorsAndReturnColumn, uint8(len(data)), data, initial)
	fde := entry(uint32(len(cie)+4), uint32(0x1000), uint32(16), uint8(0), program)
	err = NewEHFrame(Section{Data: append(cie, fde...)}, Section{}, 8).Row(0x1008, &row)
	return row, err
}

const unsigned4 = 3

func TestTheCFAAfterInstructions(t *testing.T) {
	const expression = "\x0f\x02\x77\x00"
	for name, c := range map[string]struct {
		program string
		want    int32
	}{
		"a register after an expression":   {"\x0e\x20" + expression + "\x0d\x06", 0x20},
		"an offset given in an expression": {expression + "\x0e\x30\x0d\x06", 0x30},
		"a remembered offset":              {"\x0e\x20" + expression + "\x0a\x0c\x07\x08\x0b\x0d\x06", 0x20},
		"arm64's set_ra_state":             {"\x2b\x02\x7f\x0c\x06\x10", 0x10},
	} {
		row, err := rowOf("zR", []byte{unsigned4}, []byte(c.program))
		if err != nil || row.CFA != (Rule{Kind: Register, Register: 6, Offset: c.want}) {
			t.Errorf("%s: got %+v, %v", name, row.CFA, err)
		}
	}
}

func TestAugmentations(t *testing.T) {
	for _, c := range []struct {
		letters  string
		data     []byte
		readable bool
	}{
		{"zBGR", []byte{unsigned4}, true},
		{"zRX", []byte{unsigned4, 9}, true},
		{"zPR", perftest.Pack(uint8(peAligned), [6]byte{}, 0, uint8(unsigned4)), true},
		{"zXR", []byte{unsigned4, 4}, false},
		{"zR", []byte{0x20 | unsigned4}, false}, // from the start of the text
		{"zR", []byte{peDataRelative | unsigned4}, false},
		{"zR", []byte{0x80 | unsigned4}, false}, // indirect
		{"zR" + string(bytes.Repeat([]byte("S"), maxCommonSize)), []byte{unsigned4}, false},
	} {
		if _, err := rowOf(c.letters, c.data, nil); (err == nil) != c.readable {
			t.Errorf("%.8s %x: %v", c.letters, c.data, err)
		}
	}
}

func TestLimits(t *testing.T) {
	errorAtDepth := map[int]error{maxRemembered: nil, maxRemembered + 1: ErrUnsupported, 1 << 20: ErrUnsupported}
	for depth, want := range errorAtDepth {
		if _, err := rowOf("zR", []byte{unsigned4}, bytes.Repeat([]byte{0x0a}, depth)); !errors.Is(err, want) {
			t.Errorf("%d remembered states: %v", depth, err)
		}
	}
	for name, code := range map[string][]byte{
		"a deep stack": bytes.Repeat([]byte{0x30}, maxExpressionStack),
		"a wide load":  {0x94, 9},
	} {
		if _, err := Evaluate(code, 8, 8, fixedFrame{}); !errors.Is(err, ErrUnsupported) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
