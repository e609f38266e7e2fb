package elf

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

func assemble(t *testing.T, source string, flags ...string) *File {
	object := filepath.Join(t.TempDir(), "a.o")
	testenv.Output(t, source, "llvm-mc-22", append(flags, "-filetype=obj", "-o", object)...)
	file, err := Parse(testenv.Read(t, object))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSymbolsInSectionsBeyond16Bits(t *testing.T) {
	const count = 66000
	var source strings.Builder
	for i := range count {
		fmt.Fprintf(&source, ".section .text.%d,\"ax\"\nf%[1]d: ret\n", i)
	}
	index := assemble(t, source.String()+".globl absolute\nabsolute = 0\n", "-triple=x86_64-linux").Symtab().Index()
	for i := range uint64(count) {
		if s, ok := index.Find(i); !ok || string(s.Name) != fmt.Sprint("f", i) {
			t.Fatalf("byte %d is in %q", i, s.Name)
		}
	}
}

func TestRelocationsThatCannotBeAppliedAreAnError(t *testing.T) {
	const source = ".section .debug_str\n.byte 0\nname: .byte 0\n.section .debug_info\n.long name\n"
	for flags, supported := range map[string]bool{
		"-triple=x86_64-linux":        true,
		"-triple=riscv64-linux":       false,
		"-triple=x86_64-linux --crel": false,
	} {
		file := assemble(t, source, strings.Fields(flags)...)
		got, err := file.Contents(file.Section(".debug_info"))
		if (err == nil) != supported || supported && got[0] != 1 {
			t.Errorf("%s: got %x, %v", flags, got, err)
		}
	}
}

func TestExpansionIsLimited(t *testing.T) {
	zeros := make([]byte, 1<<20)
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(zeros)
	_ = w.Close()
	encoder, _ := zstd.NewWriter(nil)
	for what, c := range map[string]struct {
		method elf.CompressionType
		claim  int
		stored []byte
		want   string
	}{
		"as dense as deflate gets": {elf.COMPRESS_ZLIB, len(zeros), deflated.Bytes(), "<nil>"},
		"denser":                   {elf.COMPRESS_ZSTD, len(zeros), encoder.EncodeAll(zeros, nil), "over the limit"},
		"large and dense":          {elf.COMPRESS_ZLIB, 200 << 20, zeros, "over the limit"},
		"more zlib than claimed":   {elf.COMPRESS_ZLIB, 100, deflated.Bytes(), ".debug_info: "},
		"more zstd than claimed":   {elf.COMPRESS_ZSTD, 100, encoder.EncodeAll(zeros, nil), ".debug_info: "},
	} {
		file := File{WordSize: 8, Data: perftest.Pack(int(c.method), c.claim, 1, c.stored)}
		_, err := file.Contents(&Section{Name: ".debug_info", Flags: elf.SHF_COMPRESSED, Size: uint64(len(file.Data))})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestOverlappingRelocationsSpoilTheSectionTable(t *testing.T) {
	data := testenv.Read(t, testenv.Fixture("shapes-gcc5"))
	table := binary.LittleEndian.Uint64(data[0x28:])
	whole := elf.Section64{Type: uint32(elf.SHT_RELA), Size: uint64(len(data))}
	copy(data[table+64:], perftest.Pack(slices.Repeat([]elf.Section64{whole}, 2)))
	if file, err := Parse(data); err != nil || len(file.Sections) > 0 || len(file.Segments) == 0 {
		t.Errorf("the table is used, or the file is refused: %v", err)
	}
}
