package stackloom_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/profile"
)

// The times of a schedule's recording.
const scheduleStart, scheduleEnd = 1_000_000_000, 1_200_000_000

type threadState int

const (
	running threadState = iota
	napping             // asleep, in the function dye
	waiting             // asleep, with no stack
)

type stretch struct {
	tid        int32
	state      threadState
	start, end int64
}

// A schedule is a recording together with what its threads really did.
type schedule struct {
	programs
	random    *rand.Rand
	stretches []stretch
}

func newSchedule(t *testing.T, random *rand.Rand) *schedule {
	s := &schedule{programs: newPrograms(t), random: random}
	event := []string{"cycles", "page-faults", "instructions", "cpu-clock"}[random.IntN(4)]
	s.Events = []string{event, "sched:sched_switch"}
	if event == "cpu-clock" {
		s.Type = 1 // software events, of which the clock is the first
	}
	s.mapWeave(0, 1)
	s.sample(1, scheduleStart, 0) // the main thread runs throughout, and is hardly sampled
	s.sample(1, scheduleEnd, 0)
	s.stretches = append(s.stretches, stretch{1, running, scheduleStart, scheduleEnd})
	for tid := int32(2); tid < 6; tid++ {
		s.addThread(tid)
	}
	return s
}

func (s *schedule) sample(tid int32, time int64, event int) {
	period := 1 + s.random.IntN(500_000)
	s.Add(perftest.Sample{Time: time, Event: event, Period: period, PID: 1, TID: tid, Chain: []uint64{s.dye}})
}

func (s *schedule) switchRecord(tid int32, time int64, misc uint16) {
	addRecord(s.Recording, recordSwitch, misc, int32(1), tid, time, 1)
}

// duration is anything from 10 ns to 30 ms, short times being as likely as long ones.
func (s *schedule) duration() int64 { return 10 + s.random.Int64N(30_000_000>>s.random.IntN(16)) }

func (s *schedule) addThread(tid int32) {
	now := int64(scheduleStart) // unless it is forked, it was asleep when the recording began
	if s.random.IntN(2) == 0 {
		now += s.duration()
		s.Fork(int(now), 1, tid, 1)
	}
	pass := func(state threadState, end int64) {
		s.stretches = append(s.stretches, stretch{tid, state, now, end})
		now = end
	}
	pass(waiting, now+s.duration())
	for {
		s.switchRecord(tid, now, 0)
		end := now + s.duration()
		for range s.random.IntN(4) {
			s.sample(tid, now+1+s.random.Int64N(end-now-1), 0)
		}
		if s.random.IntN(10) == 0 {
			s.Comm(int(now+end)/2, 1, tid, fmt.Sprint("name", s.random.IntN(2)))
		}
		pass(running, end)
		if s.random.IntN(40) == 0 {
			s.Side(recordExit, 0, int(now), int32(1), int32(1), tid, int32(1), now)
			s.switchRecord(tid, now, miscSwitchOut) // for good
			return
		}
		s.sample(tid, now, 1)
		s.switchRecord(tid, now, miscSwitchOut)
		if now > scheduleEnd-61_000_000 {
			pass(napping, scheduleEnd)
			return
		}
		pass(napping, now+s.duration())
	}
}

type threadTime struct {
	TID   int32
	State threadState
}

// addTimes adds the time that each thread spent in each state within a filter's times.
func (s *schedule) addTimes(times map[threadTime]int64, f profile.Filter) {
	for _, part := range s.stretches {
		end := part.end
		if f.To != 0 {
			end = min(end, f.To)
		}
		if length := end - max(part.start, f.From); length > 0 {
			times[threadTime{part.tid, part.state}] += length
		}
	}
}

func wallTimes(t *testing.T, p *profile.Profile) map[threadTime]int64 {
	t.Helper()
	p, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	times := map[threadTime]int64{}
	var total uint64
	for _, s := range p.Samples {
		if s.Event != wall {
			continue
		}
		state := running
		if names := p.Names(s.Stack); slices.Equal(names, []string{profile.OffCPUName, "dye"}) {
			state = napping
		} else if names[0] == profile.OffCPUName {
			state = waiting
		}
		times[threadTime{p.Threads[s.Thread].TID, state}] += int64(s.Weight)
		total += s.Weight
	}
	if total != p.Events[wall].Weight {
		t.Errorf("the event has a weight of %d, and its samples of %d", p.Events[wall].Weight, total)
	}
	return times
}

func tryFiles(t *testing.T, options stackloom.Options, files ...[]byte) (*profile.Profile, error) {
	var sources []stackloom.Source
	for i, file := range files {
		sources = append(sources, stackloom.Stream(fmt.Sprint("file", i), bytes.NewReader(file)))
	}
	options.NoInline = true
	return stackloom.Analyze(t.Context(), stackloom.Merge(sources...), options)
}

func analyzeFiles(t *testing.T, options stackloom.Options, files ...[]byte) *profile.Profile {
	t.Helper()
	p, err := tryFiles(t, options, files...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// withAnyWallClock adds the wall clock if the profile has sleeps.
func withAnyWallClock(p *profile.Profile) *profile.Profile {
	if withWall, _, err := p.WithWallClock(); err == nil {
		return withWall
	}
	return p
}

// timedPprof returns what export --timestamps writes.
func timedPprof(t *testing.T, p *profile.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := export.PprofWithTimes(&out, withAnyWallClock(p), profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func randomWindow(random *rand.Rand) (f profile.Filter) {
	if random.IntN(4) > 0 {
		f.From = scheduleStart + random.Int64N(scheduleEnd-scheduleStart)
	}
	if random.IntN(4) > 0 {
		f.To = max(f.From, scheduleStart) + 1 + random.Int64N(100_000_000>>random.IntN(12))
	}
	return f
}

func TestWallTimeAddsUpToTheTimeThatPassed(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		window := randomWindow(random)
		want := map[threadTime]int64{}
		var files [][]byte
		for range 1 + random.IntN(3) {
			s := newSchedule(t, random)
			s.addTimes(want, window)
			file := s.File()
			if random.IntN(2) == 0 {
				file = timedPprof(t, analyzeFiles(t, stackloom.Options{}, file))
			}
			files = append(files, file)
		}
		p := analyzeFiles(t, stackloom.Options{Filter: window}, files...)
		for _, s := range p.Samples {
			if !window.AdmitsTime(s.Time) {
				t.Fatalf("seed %d: a sample at %d is outside %+v", seed, s.Time, window)
			}
		}
		if diff := cmp.Diff(want, wallTimes(t, p), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("seed %d, %+v (-want +got):\n%s", seed, window, diff)
		}
		again := analyzeFiles(t, stackloom.Options{}, timedPprof(t, p))
		if diff := cmp.Diff(want, wallTimes(t, again), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("seed %d, %+v, exported (-want +got):\n%s", seed, window, diff)
		}
	}
}

func TestTimeFarFromAnySampleIsGivenToNoFunction(t *testing.T) {
	p := analyzeFiles(t, stackloom.Options{Filter: profile.Filter{TIDs: []int32{1}}},
		sparseSchedule(t).File())
	p, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	p = p.OnlyEvent(wall)
	got := map[string]uint64{}
	for _, s := range p.Samples {
		got[p.Names(s.Stack)[0]] += s.Weight
	}
	want := map[string]uint64{"dye": 10_000_000, profile.NotSampledName: 990_000_000}
	if diff := cmp.Diff(want, got); diff != "" || p.Events[0].Samples != 1 {
		t.Errorf("%d samples, weights (-want +got):\n%s", p.Events[0].Samples, diff)
	}
}

// sparseSchedule has a thread that faults once, and then runs for a second.
func sparseSchedule(t *testing.T) *schedule {
	s := &schedule{programs: newPrograms(t), random: rand.New(rand.NewPCG(1, 1))}
	s.Events = []string{"page-faults"}
	s.mapWeave(0, 1)
	s.sample(1, 1e9, 0)
	s.switchRecord(1, 2e9, miscSwitchOut)
	return s
}

func TestWithoutSwitchRecordsASleepLastsUntilTheNextSample(t *testing.T) {
	s := &schedule{programs: newPrograms(t), random: rand.New(rand.NewPCG(1, 1))}
	s.Events = []string{"cycles", "sched:sched_switch"}
	s.mapWeave(0, 1)
	for i, event := range []int{0, 1, 0, 0, 1, 1, 0} {
		s.sample(1, int64(100+10*i), event)
	}
	p := analyzeFiles(t, stackloom.Options{Filter: profile.Filter{From: 115, To: 155}}, s.File())
	want := map[threadTime]int64{{1, running}: 20, {1, napping}: 5 + 10 + 5}
	if diff := cmp.Diff(want, wallTimes(t, p)); diff != "" {
		t.Error(diff)
	}
}

func TestAnInputWithoutSleepsIsPointedOutInWallTime(t *testing.T) {
	plain := newPrograms(t)
	plain.Sample(1e9, 7, plain.dye)
	plain.Sample(1e9+500, 7, plain.dye)
	p := analyzeFiles(t, stackloom.Options{}, sparseSchedule(t).File(), plain.File())
	p, _, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	want := map[threadTime]int64{{1, running}: 1e9, {7, running}: 1000}
	if diff := cmp.Diff(want, wallTimes(t, p)); diff != "" || len(p.Warnings) != 1 {
		t.Errorf("warnings %q, times (-want +got):\n%s", p.Warnings, diff)
	}
}

func TestSleepsWithoutSamplesMakeAWallClock(t *testing.T) {
	r := perftest.New()
	addRecord(r, recordSwitch, miscSwitchOut, int32(1), int32(1), 10, 1)
	addRecord(r, recordSwitch, 0, int32(1), int32(1), 40, 1)
	p := analyze(t, r, stackloom.Options{})
	p, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	if p.Events[wall].Weight != 30 {
		t.Errorf("got %+v", p.Events)
	}
}
