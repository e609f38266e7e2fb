package stackloom_test

import "github.com/stackloom/stackloom/internal/perftest"

// The types of perf.data records that tests make by hand.
const (
	recordLost              = 2
	recordExit              = 4
	recordThrottle          = 5
	recordUnthrottle        = 6
	recordSample            = 9
	recordLostSamples       = 13
	recordSwitch            = 14
	recordKsymbol           = 17
	recordCallchainDeferred = 22

	// Only simpleperf writes these.
	recordKernelSymbols = 32769
	recordFragment      = 32772
	recordFragmentsEnd  = 32773
)

// Values of a record's misc field.
const (
	miscUser      = 2
	miscSwitchOut = 1 << 13
)

// contextDeferred in a call chain is followed by a cookie, which a later record with the user frames repeats.
const contextDeferred uint64 = 1<<64 - 640

// kernelText is where the kernel's code starts.
const kernelText uint64 = 0xffffffff81000000

func mapKernel(r *perftest.Recording) {
	r.Mmap(0, -1, kernelText, 0x1000, kernelText, "[kernel.kallsyms]_text")
}

// addRecord adds a record whose body is given in full.
func addRecord(r *perftest.Recording, kind uint32, misc uint16, body ...any) {
	r.Records = append(r.Records, perftest.Record(kind, misc, body...))
}

// addDeferredChain adds the user frames that belong to the samples of process 1 with the cookie.
func addDeferredChain(r *perftest.Recording, time int, cookie uint64, chain ...uint64) {
	const pid, eventID = int32(1), 1
	addRecord(r, recordCallchainDeferred, miscUser, cookie, len(chain), chain, pid, pid, time, eventID)
}
