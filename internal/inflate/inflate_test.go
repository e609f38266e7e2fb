package inflate

import (
	"bytes"
	"compress/zlib"
	"errors"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"testing"
)

func deflate(data []byte, level int) []byte {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func ignoreProgress(int) error { return nil }

func inflate(packed []byte, size int) ([]byte, error) {
	dst := make([]byte, size+Slack)
	return dst[:size], Zlib(dst, packed, ignoreProgress)
}

// mixed has skewed literals, for long codes, and repeats at every kind of distance.
func mixed(random *rand.Rand, size int) []byte {
	var data []byte
	for len(data) < size {
		if len(data) == 0 || random.IntN(3) > 0 {
			data = append(data, byte(random.ExpFloat64()*12))
			continue
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

func TestInflatesWhatTheStandardLibraryDeflates(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 2, 31, 300, 5000, 70_000, 1_200_000} {
		data := mixed(random, size)
		for _, level := range []int{zlib.HuffmanOnly, zlib.NoCompression, 1, 6} {
			if got, err := inflate(deflate(data, level), size); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%d bytes at level %d: wrong output, error %v", size, level, err)
			}
		}
	}
}

func TestRefusesDamage(t *testing.T) {
	data := mixed(rand.New(rand.NewPCG(3, 4)), 3000)
	packed := deflate(data, 6)
	for cut := range packed {
		if _, err := inflate(packed[:cut], len(data)); err == nil {
			t.Fatalf("accepted the first %d of %d bytes", cut, len(packed))
		}
	}
	for _, size := range []int{0, len(data) - 1, len(data) + 1} {
		if _, err := inflate(packed, size); !errors.Is(err, ErrSize) {
			t.Errorf("size %d: got %v, want ErrSize", size, err)
		}
	}
	packed[len(packed)-1]++
	if _, err := inflate(packed, len(data)); !errors.Is(err, ErrChecksum) {
		t.Errorf("got %v, want ErrChecksum", err)
	}
}

func TestAdlerDoesNotOverflow(t *testing.T) {
	data := bytes.Repeat([]byte{0xff}, 3<<20+77)
	if got, want := updateAdler(1, data), adler32.Checksum(data); got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func FuzzZlib(f *testing.F) {
	for level := range 3 {
		f.Add(deflate(mixed(rand.New(rand.NewPCG(5, 6)), 30*level*level*level+9), level))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var want []byte
		reader, wantErr := zlib.NewReader(bytes.NewReader(packed))
		if wantErr == nil {
			want, wantErr = io.ReadAll(reader)
		}
		if len(packed) > 1 && packed[1]&0x20 != 0 {
			wantErr = zlib.ErrDictionary // the library takes an empty dictionary; no ELF tool writes one
		}
		got, err := inflate(packed, len(want))
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("got error %v, compress/zlib %v", err, wantErr)
		}
	})
}
