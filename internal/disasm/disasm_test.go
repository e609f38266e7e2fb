package disasm_test

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/testenv"
)

const start = 0x1000

// A row is the bytes of an instruction and what they should give. The texts are objdump's, where it has one.
type row struct {
	Hex, Text string
	Kind      disasm.Kind
}

// check decodes all the rows as one piece of code.
func check(t *testing.T, arch cpu.Arch, content object.Content, want []row) {
	t.Helper()
	code := object.Code{Arch: arch, Address: start, Regions: []object.Region{{Content: content}}}
	for _, r := range want {
		var err error
		if code.Bytes, err = hex.AppendDecode(code.Bytes, []byte(r.Hex)); err != nil {
			t.Fatal(err)
		}
	}
	name := func(address uint64) string { return map[uint64]string{start: "top"}[address] }
	var got []row
	for _, i := range disasm.Decode(code, name) {
		bytes := code.Bytes[i.Address-start:][:i.Size]
		got = append(got, row{hex.EncodeToString(bytes), strings.Join(strings.Fields(i.Text), " "), i.Kind})
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAMD64(t *testing.T) {
	check(t, cpu.AMD64, object.Instructions, []row{
		{"f30f1efa", "endbr64", disasm.Plain},
		{"e8f7ffffff", "call 1000 <top>", disasm.Call},
		{"7502", "jne 0x100d", disasm.Branch},
		{"488d05eeffffff", "lea -0x12(%rip),%rax # 1000 <top>", disasm.Plain},
		{"3effe0", "notrack jmp *%rax", disasm.Jump},
		{"4883e0c0", "and $0xffffffffffffffc0,%rax", disasm.Plain},
		{"662e0f1f840000000000", "cs nopw 0x0(%rax,%rax,1)", disasm.Plain},
		{"c5f877", "vzeroupper", disasm.Plain},
		{"c4c27af7c0", "sarx %eax,%r8d,%eax", disasm.Plain},
		{"f34c0f38f6648ef8", "adox -0x8(%rsi,%rcx,4),%r12", disasm.Plain},
		{"c4e265387911", "vpminsb 0x11(%rcx),%ymm3,%ymm7", disasm.Plain},
		{"62f37d403f403f00", "vpcmpeqb 0xfc0(%rax),%zmm16,%k0", disasm.Plain},
		{"62f16558764211", "vpcmpeqd 0x44(%rdx){1to16},%zmm3,%k0", disasm.Plain},
		{"c5fe6f35e1080000", "vmovdqu 0x8e1(%rip),%ymm6 # 0x1931", disasm.Plain},
		{"644803042500000000", "add %fs:0x0,%rax", disasm.Plain},
		{"c4e17d5a5c1101", "vcvtpd2psy 0x1(%rcx,%rdx,1),%xmm3", disasm.Plain},
		{"62f2fe0838c9", "vpmovm2q %k1,%xmm1", disasm.Plain},
		{"62f1e71858c2", "vaddsd {rn-sae},%xmm2,%xmm3,%xmm0", disasm.Plain},
		{"c3", "ret", disasm.Return},
	})
}

func TestUnknownInstructionsShiftNothing(t *testing.T) {
	check(t, cpu.AMD64, object.Instructions, []row{
		{"8fe878c2c007", ".byte 0x8f,0xe8,0x78,0xc2,0xc0,0x07", disasm.Unknown}, // XOP
		{"c4e3f96bc210", ".byte 0xc4,0xe3,0xf9,0x6b,0xc2,0x10", disasm.Unknown}, // FMA4
		{"0f0f40089e", ".byte 0x0f,0x0f,0x40,0x08,0x9e", disasm.Unknown},        // 3DNow
		{"62f57c4858c1", ".byte 0x62,0xf5,0x7c,0x48,0x58,0xc1", disasm.Unknown}, // half precision
		{"f30faef0", ".byte 0xf3,0x0f,0xae,0xf0", disasm.Unknown},               // umonitor, which is not mfence
		{"c3", "ret", disasm.Return},
		{"e8", ".byte 0xe8", disasm.Unknown}, // cut off
	})
}

func TestX86(t *testing.T) {
	check(t, cpu.X86, object.Instructions, []row{
		{"40", "inc %eax", disasm.Plain},
		{"c506", "lds (%esi),%eax", disasm.Plain},
		{"a178563412", "mov 0x12345678,%eax", disasm.Plain},
		{"8b0578563412", "mov 0x12345678,%eax", disasm.Plain},
		{"e9ede0ffff", "jmp 0xfffff100", disasm.Jump},
		{"c20400", "ret $0x4", disasm.Return},
	})
}

func TestARM64(t *testing.T) {
	check(t, cpu.ARM64, object.Instructions, []row{
		{"3f2303d5", "paciasp", disasm.Plain},
		{"ffffff97", "bl 1000 <top>", disasm.Call},
		{"c0ffffb4", "cbz x0, 1000 <top>", disasm.Branch},
		{"000000b0", "adrp x0, 0x2000", disasm.Plain},
		{"2000e0b8", "ldaddal w0, w0, [x1]", disasm.Plain},
		{"55d03bd5", "mrs x21, tpidr_el0", disasm.Plain},
		{"000060d9", ".inst 0xd9600000", disasm.Unknown},
		{"c0035fd6", "ret", disasm.Return},
	})
}

func TestARM(t *testing.T) {
	want := []row{
		{"04009fe5", "ldr r0, [pc, #4] @ 0x100c", disasm.Plain},
		{"fdffff1a", "bne 1000 <top>", disasm.Branch},
		{"1080bde8", "pop {r4, pc}", disasm.Return},
		{"0000a0e1", ".word 0xe1a00000", disasm.Data},
	}
	check(t, cpu.ARM, object.Instructions, want)
	check(t, cpu.ARM, object.Unmarked, want)
}

func TestThumb(t *testing.T) {
	want := []row{
		{"0120", "movs r0, #1", disasm.Plain},
		{"06bf", "itte eq", disasm.Plain},
		{"0120", "moveq r0, #1", disasm.Plain},
		{"30ee010b", "vaddeq.f64 d0, d0, d1", disasm.Plain},
		{"f9e7", "bne.n 1000 <top>", disasm.Branch},
		{"fff7f8ff", "bl 1000 <top>", disasm.Call},
		{"dfe800f0", "tbb [pc, r0]", disasm.Jump},
		{"01f8", ".short 0xf801", disasm.Data},
		{"4ff0ff30", "mov.w r0, #4294967295", disasm.Plain},
		{"04ef5641", ".inst 0xef044156", disasm.Unknown},
		{"7047", "bx lr", disasm.Return},
	}
	check(t, cpu.ARM, object.ThumbInstructions, want)
	check(t, cpu.ARM, object.Unmarked, want)
}

// The mapping symbols say what a function holds. Without them, the same must come out.
func TestArmNeedsNoMappingSymbols(t *testing.T) {
	names := []string{"steps-arm", "steps-arm-clang", "steps-thumb", "steps-thumb-O0", "steps-thumb-clang"}
	for _, name := range names {
		file := open(t, testenv.Fixture(name))
		for symbol := range file.Symbols().Functions() {
			start, end, ok := object.FunctionBounds(file, nil, symbol.Address)
			if !ok || start != symbol.Address || end <= start {
				t.Fatalf("%s: %s is from %#x to %#x", name, symbol.Name, start, end)
			}
			if end-start <= 4 { // One word is too little to tell the instruction set by.
				continue
			}
			code := object.CodeBetween(file, nil, start, end)
			want := disasm.Decode(code, nil)
			code.Regions = []object.Region{{Content: object.Unmarked}}
			if diff := cmp.Diff(want, disasm.Decode(code, nil)); diff != "" {
				t.Errorf("%s: %s: %s", name, symbol.Name, diff)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for arch := range cpu.ARM64 + 1 {
		for content := range object.Unmarked + 1 {
			f.Add(uint8(arch), uint8(content), uint8(2), []byte("\x62\xf3\x7d\x40\x3f\x40\x3f\x00\xdf\xe8\x00\xf0\xc4"))
		}
	}
	f.Fuzz(func(t *testing.T, arch, content, regionAt uint8, data []byte) {
		regions := []object.Region{{Address: start + uint64(regionAt), Content: object.Content(content)}}
		checkCovered(t, object.Code{Arch: cpu.Arch(arch), Address: start, Bytes: data, Regions: regions})
	})
}

func TestRandomBytesAreCoveredWithoutGaps(t *testing.T) {
	data := make([]byte, 1<<15)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	for _, arch := range []cpu.Arch{cpu.X86, cpu.AMD64, cpu.ARM, cpu.ARM64} {
		regions := []object.Region{{Address: start + 1<<14, Content: object.ThumbInstructions}}
		checkCovered(t, object.Code{Arch: arch, Address: start, Bytes: data, Regions: regions})
	}
}

func checkCovered(t *testing.T, code object.Code) {
	t.Helper()
	next := uint64(start)
	for _, i := range disasm.Decode(code, nil) {
		if i.Address != next || i.Size < 1 || i.Text == "" {
			t.Fatalf("got %+v at %#x", i, next)
		}
		next += uint64(i.Size)
	}
	if next != start+uint64(len(code.Bytes)) {
		t.Fatalf("%d of %d bytes are covered", next-start, len(code.Bytes))
	}
}
