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
			got = append(got, fmt.Sprintf("%d %d/%d %d %x %x", r.Time, r.PID, r.TID, r.Weight, s.Kernel, s.User))
		} else {
			got = append(got, "not whole")
		}
	})
	if got = append(got, reader.Info().Warnings...); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	return reader.Info()
}

func offCPU() *perftest.Recording {
	const software, bpfOutput = 1, 10
	r := perftest.New()
	r.Events, r.Type, r.Config = []string{"offcpu-time"}, software, bpfOutput
	r.Mmap(5, 7, 0x1000, 0x1000, 0, "/a")
	return r
}

func TestOffCPUTotalsComeAfterTheirMappings(t *testing.T) {
	r := offCPU()
	r.Add(perftest.Sample{Time: -1 << 32, Period: 900, PID: 7, TID: 8, Chain: []uint64{perftest.User, 0x1010, 0x1020}})
	if info := expectRecords(t, r, "5 /a code=true", "5 7/8 900 [] [1010 1020]"); info.Events[0].Unit != "nanoseconds" {
		t.Errorf("the unit is %s", info.Events[0].Unit)
	}
}

func TestOffCPUSamplesAreOfTheThreadInTheirRawData(t *testing.T) {
	const sampleRaw = 1 << 10
	r := offCPU()
	r.SampleType = sampleRaw
	raw := perftest.Pack(uint32(7), uint32(8), 900, 3, []uint64{perftest.User, 0x1010, 0x1020}, 0, uint32(0))
	r.Add(perftest.Sample{Time: 9, Period: 1, PID: 1, TID: 1, Chain: []uint64{perftest.Kernel, 0xbad}, Rest: perftest.Pack(uint32(len(raw)), raw)})
	expectRecords(t, r, "5 /a code=true", "9 7/8 900 [] [1010 1020]")
}
