package spool

import (
	"crypto/rand"
	"errors"
	"testing"
)

func TestAnEndlessStreamLeavesHalfOfTheDisk(t *testing.T) {
	const disk = 9 << 20
	f, err := Create()
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	written := func() int64 {
		info, err := f.Contents().Stat()
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	f.freeSpace = func(string) int64 { return disk - written() }
	if err := f.Append(rand.Reader); !errors.Is(err, ErrFull) || written() != 4<<20 {
		t.Errorf("got %v after %d bytes", err, written())
	}
	if err := f.Put([]byte("again"), 0); err != nil {
		t.Errorf("room that it has cannot be used again: %v", err)
	}
	f.freeSpace = func(string) int64 { return 4 * MaxSize }
	if err := f.Put([]byte{0}, MaxSize); !errors.Is(err, ErrFull) {
		t.Errorf("past the largest size: %v", err)
	}
}
