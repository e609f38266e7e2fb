package timedpprof

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/profile"
)

// storedComment is the format as files have it, with a different value in each field. It must never change.
var storedComment = "#stackloom 1 " + strings.Join(strings.Fields(`{
	"Profile": {
		"Inputs": [{"Recorder": "perf", "CutShort": true, "Lost": 1, "Throttled": 2}],
		"Events": [{"Name": "cycles", "Unit": "count", "Samples": 3, "Weight": 4, "StackCopy": 5, "Switch": true}],
		"Threads": [{
			"PID": 6, "TID": 7, "Name": "main", "Recorder": "simpleperf",
			"Runtime": {"Kind": "python", "Version": "3.12"}
		}],
		"Modules": [{
			"Name": "app", "Path": "/app", "ID": "AQID", "Status": 3, "Reason": "old", "Remedy": "rebuild",
			"Unverified": true, "Degraded": true, "Files": ["/app.debug"], "Functions": 8, "Lines": 9,
			"Kind": 2, "Base": 10, "Size": 11, "Offset": 12
		}],
		"Functions": null, "Frames": null, "Stacks": {}, "LabelSets": {},
		"Samples": null, "Lifetimes": null, "Sleeps": null,
		"LossTimes": [13], "Lost": 14, "Throttled": 15, "Warnings": ["careful"]
	},
	"MappedModules": [0],
	"Functions": {"16": {
		"Name": "", "SystemName": "", "Module": 0, "Shared": true,
		"Origin": {"Name": "", "File": "", "Line": 17}, "Start": 18
	}},
	"Offsets": [19], "Addresses": [20], "Starts": [21], "Statuses": "Ag=="
}`), "")

// storedMeaning is what storedComment says.
func storedMeaning() *Facts {
	info := profile.ModuleInfo{
		Name: "app", Path: "/app", ID: []byte{1, 2, 3}, Status: profile.ModuleMismatch, Reason: "old",
		Remedy: "rebuild", Unverified: true, Degraded: true, Files: []string{"/app.debug"}, Functions: 8, Lines: 9,
	}
	runtime := profile.Runtime{Kind: profile.Python, Version: "3.12"}
	p := profile.Profile{
		Inputs:    []profile.Input{{Recorder: profile.RecorderPerf, CutShort: true, Lost: 1, Throttled: 2}},
		Events:    []profile.Event{{Name: "cycles", Unit: "count", Samples: 3, Weight: 4, StackCopy: 5, Switch: true}},
		Threads:   []profile.Thread{{PID: 6, TID: 7, Name: "main", Recorder: "simpleperf", Runtime: runtime}},
		Modules:   []profile.Module{{ModuleInfo: info, Kind: profile.Bytecode, Base: 10, Size: 11, Offset: 12}},
		LossTimes: []int64{13},
		Lost:      14,
		Throttled: 15,
		Warnings:  []string{"careful"},
	}
	return &Facts{
		Profile:       p,
		MappedModules: []profile.ModuleID{0},
		Functions:     map[uint64]profile.Function{16: {Shared: true, Origin: profile.Origin{Line: 17}, Start: 18}},
		Offsets:       []uint64{19},
		Addresses:     []uint64{20},
		Starts:        []uint64{21},
		Statuses:      []profile.NameStatus{profile.NameNotFound},
	}
}

func TestAStoredCommentIsRead(t *testing.T) {
	got, err := Find([]string{"another comment", storedComment})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(storedMeaning(), got, cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
		t.Errorf("facts (-want +got):\n%s", diff)
	}
}

func TestACommentIsWrittenAsItIsStored(t *testing.T) {
	facts := storedMeaning()
	p := facts.Profile
	p.Functions = []profile.Function{facts.Functions[16]}
	p.Frames = []profile.Frame{{Offset: 19, Address: 20, Start: 21, Status: profile.NameNotFound}}
	got, err := Comment(&p, facts.MappedModules, map[uint64]profile.FunctionID{16: 0})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(storedComment, got); diff != "" {
		t.Errorf("comment (-want +got):\n%s", diff)
	}
}

func expectNumbers[T ~uint8](t *testing.T, values []T, want ...T) {
	t.Helper()
	if diff := cmp.Diff(want, values); diff != "" {
		t.Errorf("%T (-want +got):\n%s", values, diff)
	}
}

func TestConstantsThatFilesHoldKeepTheirNumbers(t *testing.T) {
	expectNumbers(t, []profile.Kind{profile.Native, profile.Kernel, profile.Bytecode, profile.Generated}, 0, 1, 2, 3)
	expectNumbers(t, []profile.ModuleStatus{
		profile.ModulePending, profile.ModuleLoaded, profile.ModuleFailed, profile.ModuleMismatch,
	}, 0, 1, 2, 3)
	expectNumbers(t, []profile.NameStatus{
		profile.NamePending, profile.NameFound, profile.NameNotFound, profile.NameMismatch, profile.NameNotLoaded,
	}, 0, 1, 2, 3, 4)
	expectNumbers(t, []profile.Flags{
		profile.Derived, profile.Chained, profile.Traced, profile.SkipsCaller,
		profile.MayLackJIT, profile.ShortCopy, profile.Asleep, profile.Between,
	}, 1, 2, 4, 8, 16, 32, 64, 128)
}
