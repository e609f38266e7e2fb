package export

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/pgzip"

	"github.com/stackloom/stackloom/internal/workers"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

// A sampleKey is what samples of a file without times must share to be merged.
type sampleKey struct{ thread, tenant, addresses string }

// sampleValues is a count, and the weights of the two events.
type sampleValues [3]int64

func valuesInProfile(p *profile.Profile) map[sampleKey]sampleValues {
	all := map[sampleKey]sampleValues{}
	for _, s := range p.Samples {
		key := sampleKey{thread: p.Threads[s.Thread].Name}
		for _, label := range p.LabelSets.Get(s.Labels) {
			key.tenant = label.Text
		}
		for frame := range p.Stacks.Frames(s.Stack) {
			key.addresses += fmt.Sprintf("%x ", p.Frames[frame].Offset)
		}
		if s.Stop.Incomplete() {
			key.addresses += "0 "
		}
		values := all[key]
		values[0] += int64(s.Count())
		values[1+s.Event] += int64(s.Weight)
		all[key] = values
	}
	return all
}

func valuesInFile(file *pprof.Profile) map[sampleKey]sampleValues {
	all := map[sampleKey]sampleValues{}
	for _, s := range file.Sample {
		key := sampleKey{thread: s.Label["thread"][0]}
		for _, tenant := range s.Label["tenant"] {
			key.tenant = tenant
		}
		for _, location := range s.Location {
			key.addresses += fmt.Sprintf("%x ", location.Address)
		}
		values := all[key]
		for i := range values {
			values[i] += s.Value[i]
		}
		all[key] = values
	}
	return all
}

func TestPprofsOwnParserFindsEverySample(t *testing.T) {
	p := profiletest.Random(1, profiletest.Size{Functions: 600, Samples: 5000, Depth: 80}) // several parts of each kind
	want := valuesInProfile(p)
	for name, c := range map[string]struct {
		write   func(io.Writer, *profile.Profile, profile.Measure) error
		entries int
	}{
		"merged":     {Pprof, len(want)}, // only the second event has tenants, so no key has both
		"with times": {PprofWithTimes, len(p.Samples)},
	} {
		var data bytes.Buffer
		if err := c.write(&data, p, profile.Measure{}); err != nil {
			t.Fatal(err)
		}
		file, err := pprof.Parse(&data)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, valuesInFile(file)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if len(file.Sample) != c.entries {
			t.Errorf("%s: %d entries, want %d", name, len(file.Sample), c.entries)
		}
	}
}

func writeInTurn(w io.Writer, parts []part) error {
	var plain []byte
	for _, render := range parts {
		plain = render(plain[:0])
		if _, err := w.Write(plain); err != nil {
			return err
		}
	}
	return nil
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkProtobuf(b *testing.B) {
	p := profiletest.Random(1, profiletest.Large)
	write := func(w io.Writer) error {
		return writeInTurn(w, newPprofEncoder(p, profile.Measure{}, withoutTimes).parts())
	}
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			check(b, write(io.Discard))
		}
	})
	// The library is spared the work of merging the samples and building its graph of them.
	b.Run("pprof", func(b *testing.B) {
		var data bytes.Buffer
		check(b, write(&data))
		file, err := pprof.ParseUncompressed(data.Bytes())
		check(b, err)
		for b.Loop() {
			check(b, file.WriteUncompressed(io.Discard))
		}
	})
}

func BenchmarkGzip(b *testing.B) {
	parts := newPprofEncoder(profiletest.Random(1, profiletest.Large), profile.Measure{}, withoutTimes).parts()
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			check(b, writeGzip(io.Discard, parts))
		}
	})
	// The libraries too get parts that are rendered on all cores.
	withLibrary := func(b *testing.B, w io.WriteCloser) {
		render := func(i int, plain *[]byte) error {
			*plain = parts[i]((*plain)[:0])
			return nil
		}
		write := func(plain *[]byte) error {
			_, err := w.Write(*plain)
			return err
		}
		check(b, workers.Ordered(len(parts), render, write))
		check(b, w.Close())
	}
	b.Run("gzip", func(b *testing.B) {
		for b.Loop() {
			w, err := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed)
			check(b, err)
			withLibrary(b, w)
		}
	})
	b.Run("pgzip", func(b *testing.B) {
		for b.Loop() {
			w, err := pgzip.NewWriterLevel(io.Discard, pgzip.BestSpeed)
			check(b, err)
			withLibrary(b, w)
		}
	})
}
