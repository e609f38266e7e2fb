package pipeline

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/input"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// A shortener makes a recording look as if it had been made with shorter copies.
type shortener struct {
	recording.Reader
	size int
}

type shortDecoder struct {
	recording.StackDecoder
	size int
}

func (s shortener) Next(batch *recording.Batch) error {
	err := s.Reader.Next(batch)
	for i := range batch.Records {
		batch.Records[i].Decoder = shortDecoder{batch.Records[i].Decoder, s.size}
	}
	return err
}

func (d shortDecoder) DecodeStack(payload []byte, s *recording.Stack) bool {
	whole := d.StackDecoder.DecodeStack(payload, s)
	if len(s.Copy) > d.size {
		s.Copy = s.Copy[:d.size]
		s.ShortCopy = false
	}
	return whole
}

// BenchmarkJoining measures how well joining does on the recordings that
// $STACKLOOM_BENCH_JOIN lists, taking their long stack copies for the truth.
func BenchmarkJoining(b *testing.B) {
	for _, path := range filepath.SplitList(os.Getenv("STACKLOOM_BENCH_JOIN")) {
		truth := analyseShortened(b, path, math.MaxInt, Config{NoJoin: true})
		for _, kilobytes := range []int{8, 32} {
			for _, match := range []int{1, 2, 4, 6, 8} {
				b.Run(fmt.Sprintf("%s/%dKB/match=%d", filepath.Base(path), kilobytes, match), func(b *testing.B) {
					var p *profile.Profile
					for b.Loop() {
						p = analyseShortened(b, path, kilobytes<<10, Config{joinMatch: match})
					}
					reportJoins(b, p, truth)
				})
			}
		}
	}
}

func analyseShortened(b *testing.B, path string, copySize int, config Config) *profile.Profile {
	open := func(ctx context.Context) (input.Input, error) {
		opened, err := input.OpenPath(ctx, path)
		if err != nil {
			return nil, err
		}
		return input.Records{Reader: shortener{opened.(input.Records), copySize}}, nil
	}
	p, err := Run(b.Context(), []Input{{path, open}}, config)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

func reportJoins(b *testing.B, p, truth *profile.Profile) {
	var cut, joined, whole, wrong float64
	for i, s := range p.Samples {
		if s.Stop == profile.StackTruncated || s.Stop == profile.Joined || s.Stop == profile.JoinedInPart {
			cut++
		}
		if s.Inferred == 0 {
			continue
		}
		joined++
		got := offsets(p, s)
		want := offsets(truth, truth.Samples[i])
		if s.Stop == profile.Joined {
			whole++
		} else {
			want = want[:min(len(want), len(got))]
		}
		if len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
			wrong++
			b.Logf("joined %x\nbut was %x", got, want)
		}
	}
	b.ReportMetric(cut, "cut")
	b.ReportMetric(100*joined/max(cut, 1), "%joined")
	b.ReportMetric(100*whole/max(cut, 1), "%to-root")
	b.ReportMetric(100*wrong/max(joined, 1), "%wrong")
}

func offsets(p *profile.Profile, s profile.Sample) (offsets []cpu.FileOffset) {
	for frame := range p.Stacks.Frames(s.Stack) {
		offsets = append(offsets, p.Frames[frame].Offset)
	}
	return offsets
}
