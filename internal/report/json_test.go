package report

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func jsonOf(t *testing.T, p *profile.Profile, options Options) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := JSON(&out, p, options); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// expectJSON compares the members that are wanted, and ignores the others.
func expectJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var gotMembers, wantMembers map[string]any
	if err := json.Unmarshal(got, &gotMembers); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(want), &wantMembers); err != nil {
		t.Fatal(err)
	}
	for key, member := range wantMembers {
		if diff := cmp.Diff(member, gotMembers[key]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

func TestJSONHasEveryRowWithItsCalls(t *testing.T) {
	p := profiletest.Folded(t, "main;libc!read 3", "main 1")
	p.Modules[1].ID = []byte{0xab, 0x01}
	expectJSON(t, jsonOf(t, p, Options{Top: 1}), `{
		"samples": 4, "lost": 0, "throttled": 0, "stacks": {"complete": 4}, "findings": [],
		"events": [{"name": "cpu-clock", "unit": "nanoseconds", "samples": 4, "weight": 4e6}],
		"modules": [
			{"path": "/app", "id": "", "status": "loaded", "reason": "", "files": ["/app"]},
			{"path": "/libc", "id": "ab01", "status": "loaded", "reason": "", "files": ["/libc"]}],
		"functions": [
			{"name": "read", "module": "libc", "self": 3e6, "total": 3e6,
				"callers": [{"name": "main", "module": "app", "weight": 3e6}]},
			{"name": "main", "module": "app", "self": 1e6, "total": 4e6,
				"callees": [{"name": "read", "module": "libc", "weight": 3e6}]}]}`)
}

func TestJSONByLineAndByCount(t *testing.T) {
	p := profiletest.Folded(t, "sum@s.c:7 3", "sum@s.c:8 1")
	p.Functions[0].Shared = true
	expectJSON(t, jsonOf(t, p, Options{Lines: true, Count: true}), `{"functions": [
		{"name": "sum", "module": "app", "file": "s.c", "line": 7, "shared": true, "self": 3, "total": 3},
		{"name": "sum", "module": "app", "file": "s.c", "line": 8, "shared": true, "self": 1, "total": 1}]}`)
}

func TestJSONGivesAFurtherEventItsOwnRows(t *testing.T) {
	p := withFaults(profiletest.Folded(t, "work 2", "touch 1"))
	p.Samples[1].Flags = profile.Derived // so it was no record of its own
	expectJSON(t, jsonOf(t, p, Options{}), `{
		"samples": 2,
		"functions": [{"name": "work", "module": "app", "self": 2e6, "total": 2e6}],
		"events": [
			{"name": "cpu-clock", "unit": "nanoseconds", "samples": 2, "weight": 2e6},
			{"name": "faults", "unit": "bytes", "samples": 1, "weight": 4096,
				"functions": [{"name": "touch", "module": "app", "self": 4096, "total": 4096}],
				"own": {"unowned": 0, "lines": [{"name": "touch", "module": "app", "self": 4096, "weight": 4096}]}}]}`)
}

func TestJSONChargesLibrariesToOwnLines(t *testing.T) {
	p := program(t,
		"main@m.c:1;f@m.c:5;libc.so!qsort;compare@m.c:9 1",
		"main@m.c:1;f@m.c:5;grow@/usr/include/v.h:1;libc.so!malloc;libc.so!helper;kernel!brk 4",
		"main@m.c:1;f@m.c:5;grow@/usr/include/v.h:1;kernel!asm_exc_page_fault;kernel!clear 2",
		"main@m.c:1;f@m.c:5 3",
		"libc.so!exit 5")
	p.Modules[2].Kind = profile.Kernel
	expectJSON(t, jsonOf(t, p, Options{Count: true}), `{"own": {"unowned": 5, "lines": [
		{"name": "f", "module": "app", "file": "m.c", "line": 5, "weight": 9, "self": 3, "calls": [
			{"name": "grow", "module": "app", "weight": 6, "ends": [
				{"name": "malloc", "module": "libc.so", "weight": 4},
				{"name": "asm_exc_page_fault", "module": "kernel", "weight": 2}]}]},
		{"name": "compare", "module": "app", "file": "m.c", "line": 9, "weight": 1, "self": 1}]}}`)
}

func TestJSONHasTheTreeAndGroupsOnRequest(t *testing.T) {
	p := profiletest.Folded(t, "main;f 3", "main 1")
	expectJSON(t, jsonOf(t, p, Options{Count: true, Tree: true, By: "thread"}), `{
		"groups": [{"name": "app", "pid": 1, "tid": 1, "self": 4, "total": 4}],
		"tree": [{"name": "main", "module": "app", "self": 1, "total": 4,
			"children": [{"name": "f", "module": "app", "self": 3, "total": 3}]}]}`)
}

func TestJSONTiesAFindingToItsModule(t *testing.T) {
	p := profiletest.Folded(t, "lib!? 1", "main 3")
	p.Modules[0].Reason = "it is stripped"
	p.Modules[0].Remedy = "unstrip it"
	expectJSON(t, jsonOf(t, p, Options{}), `{
		"findings": [{"samples": 1, "weight": 1e6, "modules": ["/lib"], "remedy": "unstrip it",
			"cause": "25% of stacks have unnamed frames in /lib (it is stripped)"}],
		"modules": [
			{"path": "/lib", "id": "", "status": "loaded", "files": ["/lib"],
				"reason": "it is stripped", "remedy": "unstrip it"},
			{"path": "/app", "id": "", "status": "loaded", "reason": "", "files": ["/app"]}]}`)
}

func TestJSONOfNothingHasEmptyLists(t *testing.T) {
	expectJSON(t, jsonOf(t, &profile.Profile{}, Options{}),
		`{"samples": 0, "stacks": {"complete": 0}, "events": [], "findings": [], "modules": [], "functions": []}`)
}
