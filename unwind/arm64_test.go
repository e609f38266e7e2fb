package unwind

import (
	"encoding/binary"
	"testing"
)

func TestTheStartOfACoroutineOnARM64(t *testing.T) {
	const nop, btiC, movX0X19, cbnzX0, cbzX0, branch = 0xd503201f, 0xd503245f, 0xaa1303e0, 0xb5fff9c0, 0xb4000040, 0x17fff552
	for words, want := range map[[4]uint32]bool{
		{nop, movX0X19, cbnzX0, branch}: true, {btiC, movX0X19, cbnzX0, branch}: true, {movX0X19, cbnzX0, branch}: true,
		{nop, nop, movX0X19, cbnzX0}: false, {movX0X19, cbzX0, branch}: false,
	} {
		if code, _ := binary.Append(nil, binary.LittleEndian, words); arm64.startsCoroutine(code) != want {
			t.Errorf("%x: want %t", words, want)
		}
	}
}
