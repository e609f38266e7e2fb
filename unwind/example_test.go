package unwind_test

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/unwind"
)

func Example() {
	image, err := os.ReadFile("../testdata/bin/frames")
	if err != nil {
		log.Fatal(err)
	}
	s := unwind.Snapshot{Regs: cpu.Regs{Arch: cpu.AMD64}, Stack: binary.LittleEndian.AppendUint64(nil, 0x400111)}
	s.Regs.Set("rip", 0x400112)
	s.Regs.Set("rsp", 0x7ff000)
	s.Space = s.Space.With(unwind.Mapping{Start: 0x400000, End: 0x401000, Module: unwind.NewModule(unwind.ELF(image))})
	frames, result := unwind.New().Unwind(nil, &s)
	fmt.Printf("%#x called from %#x: %v\n", frames[0].PC, frames[1].PC, result.Stop)
	// Output: 0x400112 called from 0x400110: complete
}
