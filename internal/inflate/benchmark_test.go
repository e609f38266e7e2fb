package inflate

import (
	"bytes"
	"debug/elf"
	"hash/adler32"
	"io"
	"os"
	"testing"

	"github.com/klauspost/compress/zlib"
)

// debugInfo returns the zlib stream of .debug_info in the ELF file that $STACKLOOM_BENCH_ELF names, and its
// inflated size. "objcopy --compress-debug-sections=zlib" makes such a file from any 64-bit program.
func debugInfo(b *testing.B) (packed []byte, size int) {
	file, err := os.ReadFile(os.Getenv("STACKLOOM_BENCH_ELF"))
	if err != nil {
		b.Skip("set STACKLOOM_BENCH_ELF to a file with compressed debug sections")
	}
	parsed, err := elf.NewFile(bytes.NewReader(file))
	if err != nil {
		b.Fatal(err)
	}
	section := parsed.Section(".debug_info")
	if section == nil || section.Flags&elf.SHF_COMPRESSED == 0 {
		b.Fatal("the file has no compressed .debug_info")
	}
	const compressionHeaderSize = 24
	stored := file[section.Offset:][:section.FileSize]
	return stored[compressionHeaderSize:], int(section.Size)
}

func inflateWithLibrary(dst, packed []byte) error {
	reader, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	_, err = io.ReadFull(reader, dst)
	return err
}

func BenchmarkZlib(b *testing.B) {
	packed, size := debugInfo(b)
	dst := make([]byte, size+Slack)
	run := func(name string, inflate func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if err := inflate(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("own", func() error { return Zlib(dst, packed, ignoreProgress) })
	run("klauspost", func() error { return inflateWithLibrary(dst[:size], packed) })
}

func BenchmarkAdler(b *testing.B) {
	data, err := inflate(debugInfo(b))
	if err != nil {
		b.Fatal(err)
	}
	run := func(name string, checksum func([]byte) uint32) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				checksum(data)
			}
		})
	}
	run("own", func(data []byte) uint32 { return updateAdler(1, data) })
	run("adler32", adler32.Checksum)
}
