//go:build linux && amd64

package e2e

import (
	"strings"
	"testing"
)

// Scripts that make two good recordings in the current folder, and check that they are still there.
const (
	recordTwice = ownRecord + "~/app; " + ownRecord + "~/app; cksum perf.data perf.data.old >~/sums; "
	bothAreKept = "cksum perf.data perf.data.old | cmp - ~/sums; "
)

// untilSamples waits for the recorder in the background to replace the recordings of recordTwice.
const untilSamples = `until [[ $(cksum <perf.data.old) == $(head -1 ~/sums | cut -d' ' -f1,2) && -e perf.data ]]
	do sleep 0.02; done; `

func newRecordingsLab(t *testing.T, tools ...string) *lab {
	t.Helper()
	l := newPerfLab(t, tools...)
	l.sh("gcc -O2 -g inlines.c -o app; gcc -O2 -g -DWORK=20000 naps.c -o long; mkdir out")
	return l
}

func TestRecordThatGetsNothingReplacesNothing(t *testing.T) {
	l := newRecordingsLab(t)
	l.sh("echo '#!/no/such/shell' >bad; chmod +x bad; cd out; %s", recordTwice)
	for args, want := range map[string]string{
		"../bad":            "no such file",
		"missing-command":   "not found",
		"-e no-such ../app": "no event",
		"--pid 2147483647":  "no process",
		"-F 1 false":        "failed at once",
		"sh -c ./missing":   "failed at once",
	} {
		l.contains(l.sh("cd out; %s%s 2>&1 || true; %s", ownRecord, args, bothAreKept), want)
		if files := l.sh("ls -A out"); files != "perf.data\nperf.data.old\n" {
			t.Errorf("%s leaves\n%s", args, files)
		}
	}
}

func TestAnEmptyRecordingHasACauseAndPushesNoGoodOneOut(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g inlines.c -o app; %s./app", ownRecord)
	for args, want := range map[string]string{
		"-F 1 true":                 "no samples, because the program ran for only",
		"-e emulation-faults ./app": "enough emulation-faults",
	} {
		l.contains(l.sh("%s%s 2>&1", ownRecord, args), want)
		if samples := l.report("").Samples; samples != 0 {
			t.Errorf("after %s, perf.data has %d samples of an earlier run", args, samples)
		}
		l.expectInlines("perf.data.old")
	}
}

func TestRunsThatFailEarlyPushNoLargerRecordingOut(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DWORK=1500 naps.c -o app; gcc -O2 -g inlines.c -o brief")
	l.sh("%s./app; %[1]s./app; cp perf.data.old first; cp perf.data second", ownRecord)
	for range 2 {
		l.contains(l.sh("%s sh -c './brief; exit 1' 2>&1 || true", ownRecord), "is kept as perf.data.old.")
	}
	l.sh("cmp first perf.data.old.1; cmp second perf.data.old.2")
	l.sh("%s sh -c './brief; exit 1' || [[ ! -e perf.data.old.3 ]]", ownRecord)
	refusal := l.sh("stackloom script -o first second 2>&1 || cmp first perf.data.old.1")
	l.contains(refusal, "would overwrite a recording")
}

func TestAKilledRecordersFileSaysSoAndPassesNoGate(t *testing.T) {
	l := newRecordingsLab(t)
	l.sh(`%s-o whole.data ./app; ./long & long=$!; trap 'kill $long' EXIT
		%[1]s--pid $long & until [[ -e perf.data && $(stat -c %%s perf.data) -gt 20000 ]]; do sleep 0.05; done
		kill -9 $!`, ownRecord)
	l.contains(l.sh("stackloom report"), "the recorder was killed")
	l.contains(l.sh("stackloom diff --fail-above 1e9 whole.data perf.data 2>&1 || true"), "has no verdict")
}

func TestRecordOnAFullDiskKeepsTheEarlierRecordings(t *testing.T) {
	l := newRecordingsLab(t, "unshare")
	l.needs("unshare -m true")
	for room, want := range map[string]string{"0": "no space left", "64k": "kept in perf.data.partial"} {
		script := "mount -t tmpfs -o size=1m none out; cd out; " + recordTwice +
			"head -c " + room + " /dev/zero >room; cat /dev/zero >filler || rm room; " +
			"if " + ownRecord + "--duration 2 ../long 2>&1; then exit 1; fi; " + bothAreKept
		if room != "0" {
			script += "stackloom report perf.data.partial | grep '  work$'"
		}
		l.contains(l.sh("unshare -m bash -ec '%s'", strings.ReplaceAll(script, "'", `"`)), want)
	}
}

func TestASecondRecorderIsRefusedAndAKilledOneLosesNothing(t *testing.T) {
	l := newRecordingsLab(t)
	const first = "./long & long=$!; trap 'kill $long' EXIT; " +
		"until [[ /proc/$long/exe -ef long ]]; do sleep 0.01; done; " +
		ownRecord + "--pid $long & first=$!; " + untilSamples
	const second = ownRecord + "touch ran 2>&1 || [[ ! -e ran ]]; "
	const kill = "until [[ $(stat -c %s perf.data) -gt 20000 ]]; do sleep 0.02; done; " +
		"kill -9 $first; wait $first || true"
	l.contains(l.sh("%s", recordTwice+first+second+kill), "another stackloom record is writing it")
	l.expect(l.stacks(""), `;work$`, fromStart+`work$`)
	l.expectInlines("perf.data.old")
	l.expectInlines(".perf.data.stackloom-oldest")

	l.sh("%s./app; [[ ! -e .perf.data.stackloom-oldest ]]", ownRecord)
	l.expect(l.stacks("perf.data.old"), `;work$`, fromStart+`work$`)
}
