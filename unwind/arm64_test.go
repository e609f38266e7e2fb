package unwind

import (
	"encoding/binary"
	"testing"
)

func TestTheStartOfACoroutineOnARM64(t *testing.T) {
	const (
		nop      = 0xd503201f
		btiC     = 0xd503245f
		movX0X19 = 0xaa1303e0
		cbnzX0   = 0xb5fff9c0
		cbzX0    = 0xb4000040
		branch   = 0x17fff552
	)
	for words, want := range map[[4]uint32]bool{
		{nop, movX0X19, cbnzX0, branch}:  true,
		{btiC, movX0X19, cbnzX0, branch}: true,
		{movX0X19, cbnzX0, branch}:       true,
		{nop, nop, movX0X19, cbnzX0}:     false,
		{movX0X19, cbzX0, branch}:        false,
	} {
		code, _ := binary.Append(nil, binary.LittleEndian, words)
		if arm64.startsCoroutine(code) != want {
			t.Errorf("%x: want %t", words, want)
		}
	}
}
