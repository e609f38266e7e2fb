package perfdata_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// expectRecords compares all records, and then the warnings.
func expectRecords(t *testing.T, r *perftest.Recording, want ...string) *recording.Info {
	t.Helper()
	reader, err := perfdata.NewReader(bytes.NewReader(r.File()))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = each(reader, func(r *recording.Record, s *recording.Stack) {
		if m, ok := r.Change.(*recording.Mapping); ok {
			got = append(got, fmt.Sprintf("%d %s code=%v", r.Time, m.Path, m.Code))
		} else if s != nil {
			kernel := s.Kernel.AppendNumbers(nil)
			user := s.User.AppendNumbers(nil)
			got = append(got, fmt.Sprintf("%d %d/%d %d %x %x", r.Time, r.PID, r.TID, r.Weight, kernel, user))
		} else {
			got = append(got, "not whole")
		}
	})
	got = append(got, reader.Info().Warnings...)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	return reader.Info()
}

func offCPU() *perftest.Recording {
	const software, bpfOutput = 1, 10
	r := perftest.New()
	r.Events = []string{"offcpu-time"}
	r.Type = software
	r.Config = bpfOutput
	r.Mmap(5, 7, 0x1000, 0x1000, 0, "/a")
	return r
}

func TestOffCPUTotalsComeAfterTheirMappings(t *testing.T) {
	r := offCPU()
	r.Add(perftest.Sample{Time: -1 << 32, Period: 900, PID: 7, TID: 8, Chain: []uint64{perftest.User, 0x1010, 0x1020}})
	info := expectRecords(t, r, "5 /a code=true", "5 7/8 900 [] [1010 1020]")
	if info.Events[0].Unit != "nanoseconds" {
		t.Errorf("the unit is %s", info.Events[0].Unit)
	}
}

func TestOffCPUSamplesAreOfTheThreadInTheirRawData(t *testing.T) {
	const sampleRaw = 1 << 10
	r := offCPU()
	r.SampleType = sampleRaw
	raw := perftest.Pack(uint32(7), uint32(8), 900, 3, []uint64{perftest.User, 0x1010, 0x1020}, 0, uint32(0))
	r.Add(perftest.Sample{
		Time: 9, Period: 1, PID: 1, TID: 1,
		Chain: []uint64{perftest.Kernel, 0xbad},
		Rest:  perftest.Pack(uint32(len(raw)), raw),
	})
	expectRecords(t, r, "5 /a code=true", "9 7/8 900 [] [1010 1020]")
}

func TestAnUnloadedBPFProgramGivesUpItsAddresses(t *testing.T) {
	const ksymbol, bpf = 17, uint16(1)
	r := perftest.New()
	for unregister := range uint16(2) {
		r.Side(ksymbol, 0, 1+int(unregister), 0x1000, uint32(0x10), bpf, unregister, "bpf_prog_a")
	}
	expectRecords(t, r, "1 [bpf] code=true", "2 [bpf] code=false")
}

func TestLayoutsOfLaterKernelsAreNotMisreadSilently(t *testing.T) {
	const regsAndStack, abi64WithVectors = 3 << 12, 2 | 4
	r := perftest.New()
	r.SampleType = regsAndStack | 1<<40
	r.RegsMask = 1
	r.Add(perftest.Sample{Chain: []uint64{0xa}, Rest: perftest.Pack(abi64WithVectors, 0xa, 0, 0, 0, 0, 8, 0, 8)})
	expectRecords(t, r, "not whole", "the samples of cycles have fields that this version does not know, "+
		"so their stacks may be wrong: update stackloom, or record without those fields")
}

func TestAListingOfMappingsThatTimedOutIsReported(t *testing.T) {
	const mmap, userAndTimedOut = 1, 2 | 1<<12
	r := perftest.New()
	r.Side(mmap, userAndTimedOut, 0, int32(7), int32(7), 0x1000, 0x1000, 0, "/a")
	expectRecords(t, r, "0 /a code=true", "perf gave up listing the mappings of a process, "+
		"so some of its frames have no module: record with a larger --proc-map-timeout")
}
