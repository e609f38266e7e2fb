package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

type outcome struct {
	stdout, stderr string
	status         int
}

func run(t *testing.T, stdin []byte, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	a := &app{stdin: bytes.NewReader(stdin), stdout: &stdout, stderr: &stderr}
	status := a.run(t.Context(), args)
	return outcome{stdout: stdout.String(), stderr: stderr.String(), status: status}
}

func succeed(t *testing.T, stdin []byte, args ...string) string {
	t.Helper()
	o := run(t, stdin, args...)
	if o.status != 0 {
		t.Fatalf("%q: exit %d: %s", args, o.status, o.stderr)
	}
	return o.stdout
}

var demoArgs = []string{testenv.Path("internal/demo/weave.data"), "--symbols", testenv.Path("internal/demo")}

func TestScriptEqualsPerfScript(t *testing.T) {
	want := string(testenv.Read(t, testenv.Fixture("weave.perf-script")))
	got := run(t, nil, append([]string{"script", "--no-inline"}, demoArgs...)...)
	if diff := cmp.Diff(want, got.stdout); diff != "" || got.stderr != "" {
		t.Errorf("(-perf +ours):\n%s%s", diff, got.stderr)
	}
}

func TestDemo(t *testing.T) {
	got := succeed(t, nil, "demo")
	for _, want := range []string{
		`100\.00%  weave +main\n`,
		`twist\n +called by +[\d.]+% +spin_yarn\n`,
		`Quality: 100% of \d+ stacks are complete\.\n$`,
	} {
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}

// known is a recording whose every figure follows from these lines.
func known(t *testing.T) []byte {
	weave := testenv.Load(t, testenv.Path("internal/demo/weave"))
	r := perftest.New()
	r.Events = []string{"cycles", "misses"}
	r.BuildIDs[weave.Path] = weave.ID
	r.Mmap(1, 1, weave.Start, weave.Size, weave.Offset, weave.Path)
	r.Mmap(1, 1, 0x9000, 0x1000, 0, "/gone/lib x;\x1b.so")
	r.Comm(1, 1, 1, "main")
	r.Comm(1, 1, 2, "a;b \"é\"\n<i>")
	reed := weave.At("beat_reed")
	main := weave.At("main") + 1
	r.Add(perftest.Sample{Time: 1e9, Period: 1, PID: 1, TID: 1, Chain: []uint64{reed, reed + 1, reed + 1, main}})
	r.Add(perftest.Sample{Time: 2e9, Period: 1_000_000, PID: 1, TID: 1, Chain: []uint64{reed, main}})
	r.Add(perftest.Sample{Time: 3e9, Period: 20, PID: 1, TID: 1, Chain: []uint64{reed, main}})
	r.Add(perftest.Sample{Time: 4e9, Period: 300, PID: 1, TID: 2, Chain: []uint64{0x9001, reed + 1}})
	r.Add(perftest.Sample{Time: 5e9, Event: 1, Period: 7, PID: 1, TID: 1, Chain: []uint64{main}})
	return r.File()
}

func TestFolded(t *testing.T) {
	const odd = `a:b "é"\x0a<i>;[incomplete];beat_reed;[lib x:\x1b.so] `
	const once, thrice = "main;main;beat_reed ", "main;main;beat_reed;beat_reed;beat_reed "
	for flags, want := range map[string]string{
		"":                        odd + "300\n" + once + "1000020\n" + thrice + "1\n",
		"--weight samples":        odd + "1\n" + once + "2\n" + thrice + "1\n",
		"--event misses":          "main;main 7\n",
		"--tid 2":                 odd + "300\n",
		"--comm x,main --time 2,": "main;main;beat_reed 1000020\n",
		"--time 1.5,3 --pid 1":    "main;main;beat_reed 1000000\n",
		"--pid 2":                 "",
	} {
		args := append([]string{"export", "-"}, strings.Fields(flags)...)
		if got := succeed(t, known(t), args...); got != want {
			t.Errorf("%s: got\n%swant\n%s", flags, got, want)
		}
	}
}

func TestReportJSON(t *testing.T) {
	type function struct {
		Name        string
		Self, Total int
		Callers     []struct {
			Name   string
			Weight int
		}
	}
	var got struct {
		Samples   int
		Stacks    map[string]int
		Modules   []struct{ Status string }
		Functions []function
	}
	if err := json.Unmarshal([]byte(succeed(t, known(t), "report", "--json", "-i", "-")), &got); err != nil {
		t.Fatal(err)
	}
	const want = "{5 map[complete:4 no_frame_pointer:1] [{loaded} {failed}] [" +
		"{beat_reed 1000021 1000321 [{main 1000021} {[incomplete] 300} {beat_reed 1}]} " +
		"{[lib x;\x1b.so] 300 300 [{beat_reed 300}]} " +
		"{main 0 1000021 []}]}"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %q\nwant %q", fmt.Sprint(got), want)
	}
}

func TestPprofOfMergedRecordings(t *testing.T) {
	folder := t.TempDir()
	input := testenv.Write(t, filepath.Join(folder, "a.data"), known(t))
	output := filepath.Join(folder, "out.PB.gz")
	succeed(t, nil, "export", input, input, "-o", output)
	p, err := pprof.ParseData(testenv.Read(t, output))
	if err != nil {
		t.Fatal(err)
	}
	totals := map[string][3]int64{}
	for _, s := range p.Sample {
		root := s.Location[len(s.Location)-1].Line[0].Function
		key := fmt.Sprint(s.Label["thread"], s.NumLabel["tid"], root.Name, " ", root.Filename)
		total := totals[key]
		for i := range total {
			total[i] += s.Value[i]
		}
		totals[key] = total
	}
	want := map[string][3]int64{
		"[main] [1]main /src/weave.c":       {8, 2_000_042, 14},
		"[a;b \"é\"\n<i>] [2][incomplete] ": {2, 600, 0},
	}
	if diff := cmp.Diff(want, totals); diff != "" {
		t.Errorf("totals (-want +got):\n%s", diff)
	}
	if p.DefaultSampleType != "cycles" || p.SampleType[0].Type != "samples" {
		t.Errorf("the types are %v, and the default is %s", p.SampleType, p.DefaultSampleType)
	}
	weave := testenv.Load(t, testenv.Path("internal/demo/weave"))
	if id := fmt.Sprintf("%x", weave.ID); p.Mapping[0].BuildID != id {
		t.Errorf("the main mapping has build id %s, want %s", p.Mapping[0].BuildID, id)
	}
}

func TestNamesCannotDriveATerminal(t *testing.T) {
	for _, command := range []string{"report", "script", "export"} {
		o := run(t, known(t), command, "--weight", "samples", "-") // by period, the missing file is a trifle
		if strings.Contains(o.stdout+o.stderr, "\x1b") || !strings.Contains(o.stdout+o.stderr, "the file is missing") {
			t.Errorf("%s: %#v", command, o)
		}
	}
}

func TestMistakesAreExplainedAndLoseNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Write(t, "a.data", known(t))
	testenv.Write(t, "kept.folded", []byte("kept"))
	for args, want := range map[string]struct {
		message string
		status  int
	}{
		"nonsense":                           {"unknown command", 2},
		"report --nonsense":                  {"unknown flag", 2},
		"report a.data --time 5":             {"FROM,TO", 2},
		"report a.data --weight x":           {"period, samples or wall", 2},
		"script a.data a.data":               {"script takes [FILE], but was given 2", 2},
		"diff a.data":                        {"diff takes BEFORE AFTER", 2},
		"diff - -":                           {"only once", 2},
		"diff a.data a.data --view --json":   {"--view does not go with", 2},
		"record":                             {"either a command", 2},
		"help nonsense":                      {"unknown command", 2},
		"completion":                         {"bash|zsh", 2},
		"completion nonsense":                {"invalid argument", 2},
		"export a.data --pid 9":              {"no sample passes --pid", 0},
		"export a.data -o out.xyz":           {"--format", 2},
		"export a.data -f pprof -o a.data":   {"overwrite the input", 2},
		"report":                             {"perf.data: no such file", 1},
		"export kept.folded -o new.folded":   {"kept.folded: text", 1},
		"export b.data -o kept.folded":       {"b.data: ", 1},
		"export a.data -o no/such.folded":    {"no/such.folded", 1},
		"report a.data --symbols no-such":    {"no-such: ", 1},
		"report a.data --event instructions": {`"cycles" "misses"`, 1},
		"report .":                           {"a folder", 1},
	} {
		got := run(t, nil, strings.Fields(args)...)
		if got.status != want.status || got.stdout != "" || !strings.Contains(got.stderr, want.message) {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
	entries, _ := os.ReadDir(".")
	outputKept := string(testenv.Read(t, "kept.folded")) == "kept"
	inputKept := slices.Equal(testenv.Read(t, "a.data"), known(t))
	if len(entries) != 2 || !outputKept || !inputKept {
		t.Errorf("files changed: %v", entries)
	}
}
