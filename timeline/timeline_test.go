package timeline_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

const microsecond, millisecond = 1_000, 1_000_000

// lettered returns a profile of one thread with the functions a to z. Each has two addresses, such as a and A.
func lettered() *profile.Profile {
	p := &profile.Profile{Threads: make([]profile.Thread, 1), Frames: make([]profile.Frame, 'z'+1)}
	for letter := 'a'; letter <= 'z'; letter++ {
		lines := []profile.Line{{Function: profile.FunctionID(len(p.Functions))}}
		p.Functions = append(p.Functions, profile.Function{Name: string(letter), Module: profile.NoModule})
		p.Frames[letter].Lines = lines
		p.Frames[letter-'a'+'A'].Lines = lines
	}
	for i := range p.Frames { // other characters are addresses without a name
		p.Frames[i].Module = profile.NoModule
		p.Frames[i].Offset = 1<<63 + cpu.FileOffset(i)
		p.Frames[i].Status = profile.NameNotLoaded
	}
	return p
}

// addSample takes a stack from its root, with a character for each frame.
func addSample(p *profile.Profile, s profile.Sample, stack string) {
	for _, frame := range stack {
		s.Stack = p.Stacks.Push(s.Stack, profile.FrameID(frame))
	}
	p.Samples = append(p.Samples, s)
}

// parse reads samples such as "1000:ma" and sleeps such as "1000+500:ma", in microseconds.
func parse(samples string) *profile.Profile {
	p := lettered()
	for sample := range strings.FieldsSeq(samples) {
		when, stack, _ := strings.Cut(sample, ":")
		start, length, isSleep := strings.Cut(when, "+")
		time, _ := strconv.ParseInt(start, 10, 64)
		s := profile.Sample{Time: time * microsecond}
		if isSleep {
			weight, _ := strconv.ParseUint(length, 10, 64)
			s.Weight = weight * microsecond
			s.Flags = profile.Asleep
		}
		addSample(p, s, stack)
	}
	return p
}

// cut slices all samples in the order in which the profile has them.
func cut(p *profile.Profile, tree *profile.CallTree, interval int64) (all []timeline.Slice) {
	samples := make([]uint32, len(p.Samples))
	for i := range samples {
		samples[i] = uint32(i)
	}
	timeline.Slices(p, tree, samples, interval, func(s timeline.Slice) { all = append(all, s) })
	return all
}

// listed gives the slices by depth and time, in microseconds.
func listed(p *profile.Profile, interval int64) string {
	tree := p.TimelineTree()
	all := cut(p, tree, interval)
	slices.SortStableFunc(all, func(a, b timeline.Slice) int { return cmp.Compare(a.Depth, b.Depth) })
	var parts []string
	for _, s := range all {
		_, place := tree.Node(s.Node)
		parts = append(parts, fmt.Sprintf("%s[%d,%d)", tree.Places[place].Name, s.Start/microsecond, s.End/microsecond))
	}
	return strings.Join(parts, " ")
}

func TestSlices(t *testing.T) {
	for samples, want := range map[string]string{
		"1000:ma 2000:ma 3000:mb":   "m[500,3500) a[500,2500) b[2500,3500)",
		"1000:ma 1400:mb":           "m[500,1900) a[500,1200) b[1200,1900)",
		"1000:ma 2500:mb":           "m[500,3000) a[500,1500) b[2000,3000)",
		"1000:ma 2501:ma":           "m[500,1500) m[2001,3001) a[500,1500) a[2001,3001)",
		"200:m":                     "m[0,700)",
		"2000:ma 1500:mb 3000:mb":   "m[1500,3500) a[1500,2000) b[2000,3500)",
		"1000:ma 2000: 3000:ma":     "m[500,1500) m[2500,3500) a[500,1500) a[2500,3500)",
		"1000:maa 2000:ma 3000:mba": "m[500,3500) a[500,2500) b[2500,3500) a[500,1500) a[2500,3500)",
		"1000:ma 1000:mb 1000:mc":   "m[500,1500) a[500,1000) b[1000,1000) c[1000,1500)",
		// A sleep has exact ends.
		"1000:ma 1200+5000:mb 6300:ma": "m[500,6800) a[500,1200) b[1200,6200) a[6200,6800)",
		"1000:m 2001+100:m":            "m[500,1500) m[2001,2101)",
		// Addresses of one function are one slice. Those of no known function are not.
		"1000:ma 2000:mA 3000:MA": "m[500,3500) a[500,3500)",
		"1000:0 2000:1": "[unknown] 0x8000000000000030 (not_loaded)[500,1500) " +
			"[unknown] 0x8000000000000031 (not_loaded)[1500,2500)",
	} {
		if got := listed(parse(samples), millisecond); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", samples, got, want)
		}
	}
}

func TestAShorterIntervalFindsShorterGaps(t *testing.T) {
	const want = "m[9875,10375) m[10575,10825) a[9875,10375) a[10575,10825)"
	if got := listed(parse("10000:ma 10250:ma 10700:ma"), 250*microsecond); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSlicesNest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := lettered()
	for time := int64(0); time < 3e9; time += random.Int64N(2_500_000) - 300_000 {
		stack := []byte{'m', "ab"[random.IntN(2)], "ab"[random.IntN(2)], "abc"[random.IntN(3)]}
		addSample(p, profile.Sample{Time: time}, string(stack[:random.IntN(5)]))
	}
	var later [4]timeline.Slice // by depth, going backwards in time
	for _, s := range slices.Backward(cut(p, p.TimelineTree(), millisecond)) {
		overlapsNext := later[s.Depth].Node != 0 && s.End > later[s.Depth].Start
		leavesCaller := s.Depth > 0 && (s.Start < later[s.Depth-1].Start || s.End > later[s.Depth-1].End)
		if s.Start > s.End || overlapsNext || leavesCaller {
			t.Fatalf("%+v does not fit among %+v", s, later)
		}
		later[s.Depth] = s
	}
}

func TestATrackIsAThreadUnderItsLastName(t *testing.T) {
	p := &profile.Profile{
		Threads: []profile.Thread{
			{PID: 2, TID: 2, Name: "idle"},
			{PID: 1, TID: 1, Name: "first"},
			{PID: 3, TID: 1, Name: "same tid"},
			{PID: 1, TID: 1, Name: "last"},
		},
		Samples: []profile.Sample{
			{Thread: 2, Time: 1},
			{Thread: 3, Time: 5},
			{Thread: 1, Time: -2},
			{Thread: 0, Event: 1},
			{Thread: 0, Flags: profile.Between},
		},
	}
	want := []timeline.Track{
		{Thread: p.Threads[3], Threads: []profile.ThreadID{1, 3}, Samples: []uint32{2, 1}},
		{Thread: p.Threads[2], Threads: []profile.ThreadID{2}, Samples: []uint32{0}},
	}
	if got := timeline.Tracks(p, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
