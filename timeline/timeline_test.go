package timeline

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

var main = ThreadKey{1, 1}

// listed gives the slices by depth and time, in microseconds.
func listed(t *Timeline, name func(Frame) string) string {
	var parts []string
	for _, s := range slices.SortedStableFunc(slices.Values(t.Slices), func(a, b Slice) int { return cmp.Compare(a.Depth, b.Depth) }) {
		parts = append(parts, fmt.Sprintf("%s[%d,%d)", name(t.Frame(s)), s.Start/1000, s.End/1000))
	}
	return strings.Join(parts, " ")
}

func TestExamples(t *testing.T) {
	for samples, want := range map[string]string{ // stacks are from the root
		"1000:ma 2000:ma 3000:mb":          "m[500,3500) a[500,2500) b[2500,3500)",
		"1000:ma 1400:mb":                  "m[500,1900) a[500,1200) b[1200,1900)",
		"1000:ma 2500:mb":                  "m[500,3000) a[500,1500) b[2000,3000)",
		"1000:ma 2501:ma":                  "m[500,1500) m[2001,3001) a[500,1500) a[2001,3001)",
		"200:m":                            "m[0,700)",
		"2000:ma 1500:mb 3000:mb":          "m[1500,3500) a[1500,2000) b[2000,3500)",
		"1000:ma 2000: 3000:ma":            "m[500,1500) m[2500,3500) a[500,1500) a[2500,3500)",
		"1000:maa 2000:ma 3000:mba":        "m[500,3500) a[500,2500) b[2500,3500) a[500,1500) a[2500,3500)",
		"1000:ma 1000:mb 1000:mc":          "m[500,1500) a[500,1000) b[1000,1000) c[1000,1500)",
		"I=250 10000:ma 10250:ma 10700:ma": "m[9875,10375) m[10575,10825) a[9875,10375) a[10575,10825)",
	} {
		b := NewBuilder(Options{})
		for sample := range strings.FieldsSeq(samples) {
			digits, names, isSample := strings.Cut(sample, ":")
			if !isSample {
				b = NewBuilder(Options{Interval: 250 * time.Microsecond})
				continue
			}
			var stack []uint64
			for _, name := range slices.Backward([]byte(names)) {
				stack = append(stack, uint64(name))
			}
			at, _ := strconv.ParseInt(digits, 10, 64)
			b.Add(main, 1000*at, stack)
		}
		if got := listed(b.Timeline(main), func(f Frame) string { return string(rune(f.Address)) }); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", samples, got, want)
		}
		totals := b.Totals()
		if (totals.ClampedTimes == 1) != strings.HasPrefix(samples, "2000") || strings.Contains(samples, "maa") && totals != (Totals{3, 1, 1, 3, 8, 3, 0, 3_500_000}) {
			t.Errorf("%s: %+v", samples, totals)
		}
	}
}

func TestNamesArriveAndMergeAddresses(t *testing.T) {
	p, resolver := testenv.Load(t, testenv.Path("internal/demo/weave")), symbol.NewResolver(t.Context(), symbol.Options{})
	defer resolver.Close()
	resolver.Register(symbol.Spec{Path: p.Path, Base: p.Start, Size: p.Size, Offset: p.Offset})
	b, m, a := NewBuilder(Options{Resolver: func(int32) *symbol.Resolver { return resolver }}), p.At("main"), p.At("dye")
	b.Name(ThreadKey{2, 1}, "idle")
	b.Name(main, "first")
	b.Add(main, 1e6, []uint64{a + 4, m + 8})
	b.Add(main, 2e6, []uint64{a + 12, m + 8})
	b.Add(main, 3e6, []uint64{1 << 63, a + 12, m + 2})
	b.Name(main, "last")
	if got := b.Frames()[4].String(); got != "0x8000000000000000 (waiting for symbols)" {
		t.Error(got)
	}
	resolver.Finish()
	const want = "main (weave)[500,3500) dye (weave)[500,3500) [unknown] 0x8000000000000000 (not_loaded)[2500,3500)"
	if pending, got := b.Refresh(), listed(b.Timeline(main), Frame.String); pending || got != want {
		t.Errorf("pending %v: %s", pending, got)
	}
	if !slices.Equal(b.Threads(), []profile.Thread{{PID: 2, TID: 1, Name: "idle"}, {PID: 1, TID: 1, Name: "last"}}) || b.Timeline(ThreadKey{2, 1}) != nil || b.Timeline(ThreadKey{}) != nil {
		t.Errorf("the threads are %v", b.Threads())
	}
}

func TestSlicesNestEvenWhileSamplesAreAdded(t *testing.T) {
	b, random := NewBuilder(Options{}), rand.New(rand.NewPCG(1, 2))
	b.Add(main, 0, []uint64{1})
	var adding sync.WaitGroup
	adding.Go(func() {
		for at := int64(0); at < 3e9; at += random.Int64N(2_500_000) - 300_000 {
			b.Add(main, at, []uint64{random.Uint64N(3), random.Uint64N(2), random.Uint64N(2), 9}[random.IntN(5):])
		}
	})
	for round := range 5 {
		if round == 4 {
			adding.Wait()
		}
		var last [5]Slice // by depth, going backwards in time
		for _, s := range slices.Backward(b.Timeline(main).Slices) {
			if s.Start > s.End || last[s.Depth].Node != 0 && s.End > last[s.Depth].Start || s.Depth > 0 && (s.Start < last[s.Depth-1].Start || s.End > last[s.Depth-1].End) {
				t.Fatalf("%+v does not fit among %+v", s, last)
			}
			last[s.Depth] = s
		}
	}
}

func ExampleBuilder() {
	b, thread := NewBuilder(Options{Interval: 1000}), ThreadKey{PID: 1, TID: 1}
	b.Add(thread, 1000, []uint64{0xa0, 0x10})
	b.Add(thread, 2000, []uint64{0xb0, 0x10})
	t := b.Timeline(thread)
	for _, s := range t.Slices {
		fmt.Printf("%#x from %d to %d\n", t.Frame(s).Address, s.Start, s.End)
	}
	// Output:
	// 0xa0 from 500 to 1500
	// 0xb0 from 1500 to 2500
	// 0x10 from 500 to 2500
}
