package kallsyms

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

func describe(m *Map, address uint64) string {
	s, ok := m.Lookup(address)
	if !ok {
		return "none"
	}
	return strings.TrimSpace(fmt.Sprintf("%s+%#x %s", s.Name, s.Offset, s.Module))
}

func TestLookup(t *testing.T) {
	long := strings.Repeat("é_very_long", 40)
	for name, c := range map[string]struct {
		text    string
		want    map[uint64]string
		skipped int
	}{
		"bounds": {
			text: "ffffffff81000000 T one\nffffffff81000020 t two [m]\n",
			want: map[uint64]string{
				0xffffffff80ffffff: "none", 0xffffffff8100001f: "one+0x1f", 0xffffffff81000020: "two+0x0 m",
				0xffffffff81100020: "two+0x100000 m", 0xffffffff81100021: "none",
			},
		},
		"far apart": {
			text: "ffff000000001000 t a\nffff800000001000 t b",
			want: map[uint64]string{
				0xffff000000001000: "a+0x0", 0xffff800000001001: "b+0x1", 0xffff000100001000: "none",
			},
		},
		"aliases": {
			text: "10 T _stext\n10 T _text\n10 T startup\n20 t a\n20 W _b\n30 w c\n30 T __d\n40 t e\n40 t f\n",
			want: map[uint64]string{0x10: "startup+0x0", 0x20: "_b+0x0", 0x30: "__d+0x0", 0x40: "e+0x0"},
		},
		"dropped": {
			text: "0 T zero\n10 T kept\n20 D data\n30 t $x\n",
			want: map[uint64]string{1: "none", 0x31: "kept+0x21"},
		},
		"suffixes": {
			text: "10 t foo.cfi\n20 t foo.cfi_jt\n30 t bar.117091\n40 t " + long,
			want: map[uint64]string{
				0x10: "foo+0x0", 0x20: "foo.cfi_jt+0x0", 0x30: "bar.117091+0x0", 0x40: long + "+0x0",
			},
		},
		"as people save it": {
			text: "\ufeff2A\tt\tlate\t[mod]\r\n\r\n  1f T early \r\n",
			want: map[uint64]string{0x20: "early+0x1", 0x2a: "late+0x0 mod"},
		},
		"malformed": {
			text:    "xyz T a\n10 TT b\n20 T\n11111111111111111 T c\n30 T good\n\x0040 T after",
			want:    map[uint64]string{0x2f: "none", 0x41: "good+0x11"},
			skipped: 4,
		},
		"empty": {want: map[uint64]string{0: "none", 5: "none"}},
	} {
		m := Parse([]byte(c.text))
		for address, want := range c.want {
			if got := describe(m, address); got != want {
				t.Errorf("%s: %#x is %q, want %q", name, address, got, want)
			}
		}
		if m.Skipped() != c.skipped {
			t.Errorf("%s: skipped %d lines, want %d", name, m.Skipped(), c.skipped)
		}
	}
}

func TestHiddenAddresses(t *testing.T) {
	if m := Parse([]byte("0000000000000000 T _text\n0000000000000000 t f\n")); !m.Hidden() || m.Len() != 0 {
		t.Errorf("hidden %v with %d symbols", m.Hidden(), m.Len())
	}
}

func TestTokenOutOfRangeIsAnError(t *testing.T) {
	m := Parse([]byte("10 T a_b\n"))
	m.names[1] = 2
	if _, err := m.appendName(nil, 0, 0, 0); !errors.Is(err, errBadToken) {
		t.Errorf("got %v", err)
	}
}

func randomNames(random *rand.Rand) []string {
	names := []string{
		"two_", "_fo_ur_", "__si__x__", "___se___v_e__n___", "_", "__pfx__", "_", "__pfx_with_a_long_prefix_x", "x",
	}
	for len(names) < 20_000 {
		name := "n"
		for range random.IntN(1 << random.IntN(6)) {
			number := strconv.FormatInt(random.Int64N(1<<random.IntN(40)), 10)
			name += []string{"_", "_", "a", number}[random.IntN(4)]
		}
		if random.IntN(3) == 0 {
			names = append(names, "__cfi_"+name)
		}
		names = append(names, name)
	}
	return names
}

func TestRandomTablesWithAnyBlockSize(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	names := randomNames(random)
	addresses := []uint64{0xffff000000000000}
	var lines []string
	for i, name := range names {
		lines = append(lines, fmt.Sprintf("%x t %s\n", addresses[i], name))
		addresses = append(addresses, addresses[i]+1+random.Uint64N(1<<random.IntN(14)))
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	for _, blockSize := range []int{1, 3, 16, 1000} {
		m := parse([]byte(strings.Join(lines, "")), blockSize)
		for i, name := range names {
			for _, offset := range []uint64{0, addresses[i+1] - addresses[i] - 1} {
				if got, _ := m.Lookup(addresses[i] + offset); got != (Symbol{Name: name, Offset: offset}) {
					t.Fatalf("block size %d: got %+v, want %s+%d", blockSize, got, name, offset)
				}
			}
		}
	}
}

type plainSymbol struct {
	address      uint64
	name, module string
}

// plainSlices is the obvious way, and the baseline of the benchmarks.
type plainSlices struct {
	addresses []uint64
	symbols   []plainSymbol
}

func parsePlainly(text []byte) (p plainSlices) {
	for lines := bufio.NewScanner(bytes.NewReader(text)); lines.Scan(); {
		fields := append(strings.Fields(lines.Text()), "")
		if address, _ := strconv.ParseUint(fields[0], 16, 64); address != 0 && strings.ContainsAny(fields[1], "tTwW") {
			module := strings.Trim(fields[3], "[]")
			p.symbols = append(p.symbols, plainSymbol{address: address, name: fields[2], module: module})
		}
	}
	sort.Slice(p.symbols, func(i, j int) bool { return p.symbols[i].address < p.symbols[j].address })
	for _, s := range p.symbols {
		p.addresses = append(p.addresses, s.address)
	}
	return p
}

func TestCorpus(t *testing.T) {
	text := testenv.Read(t, testenv.Corpus(t, "kallsyms", "arm32.txt"))
	m := Parse(text)
	aliases := map[uint64][]Symbol{}
	for _, s := range parsePlainly(text).symbols {
		if s.name[0] != '$' {
			aliases[s.address] = append(aliases[s.address], Symbol{Name: s.name, Module: s.module})
		}
	}
	for address, want := range aliases {
		if got, _ := m.Lookup(address); !slices.Contains(want, got) {
			t.Fatalf("%#x is %+v, want one of %+v", address, got, want)
		}
	}
	if m.Len() != len(aliases) {
		t.Errorf("%d symbols, want %d", m.Len(), len(aliases))
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("ffffffff81000000 T __pfx_one\nffffffff81000010 T one\n20 t two_ [m]\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		m := Parse(text)
		for _, base := range m.bases {
			if s, ok := m.Lookup(base); !ok || s.Offset != 0 || !bytes.Contains(text, []byte(s.Name)) {
				t.Errorf("%#x is %+v", base, s)
			}
		}
	})
}

func ownKallsyms(b *testing.B) []byte {
	text, err := os.ReadFile("/proc/kallsyms")
	if err != nil || Parse(text).Len() == 0 {
		b.Skip("cannot read kernel addresses")
	}
	return text
}

func BenchmarkBuild(b *testing.B) {
	text := ownKallsyms(b)
	b.Run("map", func(b *testing.B) {
		var m *Map
		for b.Loop() {
			m = Parse(text)
		}
		b.ReportMetric(float64(m.Size().Total)/float64(m.Len()), "bytes/symbol")
	})
	b.Run("slices", func(b *testing.B) {
		for b.Loop() {
			parsePlainly(text)
		}
	})
}

func BenchmarkLookup(b *testing.B) {
	text := ownKallsyms(b)
	m := Parse(text)
	plain := parsePlainly(text)
	random := rand.New(rand.NewPCG(1, 1))
	queries := make([]uint64, 1<<16)
	for i := range queries {
		queries[i] = plain.addresses[random.IntN(len(plain.addresses))] + 5
	}
	var name string
	b.Run("map", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			s, _ := m.Lookup(queries[i%len(queries)])
			name = s.Name
		}
	})
	b.Run("slices", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			after, _ := slices.BinarySearch(plain.addresses, queries[i%len(queries)]+1)
			name = plain.symbols[after-1].name
		}
	})
	if name == "" {
		b.Error("no name")
	}
}

const twoModules = "1000 T _text\n1000 T __pfx_one\n1010 T one\n9000 t two_of_them [m]\nnonsense\n"

func TestTheBinaryFormGivesTheSameMap(t *testing.T) {
	want := Parse([]byte(twoModules))
	got := new(Map)
	data, _ := want.MarshalBinary()
	if err := got.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func FuzzDamageIsNoticed(f *testing.F) {
	sound, _ := Parse([]byte(twoModules)).MarshalBinary()
	f.Add(sound)
	f.Add(sound[:len(sound)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := new(Map).UnmarshalBinary(data); (err == nil) != bytes.Equal(data, sound) {
			t.Errorf("got error %v", err)
		}
		_ = new(Map).UnmarshalBinary(binary.LittleEndian.AppendUint32(bytes.Clone(data), crc32.ChecksumIEEE(data)))
	})
}
