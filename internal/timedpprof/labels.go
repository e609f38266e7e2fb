// Package timedpprof defines what a pprof file with times holds beyond profile.proto, so that it opens as the profile
// that it was written from: labels on each sample, and one comment for all the rest. Other readers need neither.
package timedpprof

// The keys of the labels. Those that would hold 0, or the stop reason "complete", are left out.
const (
	Time     = "time"
	Stop     = "stop" // as text
	Inferred = "inferred"
	Asleep   = "asleep"

	Flags   = "stackloom:flags"   // all of profile.Flags; left out if the count of samples and Asleep tell them
	CPU     = "stackloom:cpu"     // plus one
	Repeats = "stackloom:repeats" // of a derived sample, whose count of samples is 0
	Thread  = "stackloom:thread"  // an index into the threads of the Facts, plus one
	Event   = "stackloom:event"   // the column of a sample that has no weight
)
